package server

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	iconSourceSyntax = lazy.Regexp(`(?i)^(https?://|data:[^,]*;base64,).`)
	iconSizeSyntax   = lazy.Regexp(`(?i)^(any|[0-9]+x[0-9]+)$`)
)

var iconCases = []harness.Case{
	{
		ID:    "icons/well-formed",
		Title: "Every icon has a web or data URI, and sizes that a client can read",
		Clause: clauseAt(should, "basic/index#icons",
			"An icon's source is an HTTP or HTTPS URL or a Base64 data URI, and a size is like 48x48 or any."),
		Fix:   "serve the icon over HTTPS or embed it: clients refuse other schemes",
		Needs: needs{Since: legacy, Listed: true},
		Run: func(t *harness.T) {
			var icons []message.JSON
			for _, holder := range describedThings(t) {
				icons = append(icons, holder.Get("icons").Items()...)
			}
			if len(icons) == 0 {
				t.Skip("the server has no icons")
			}
			each(t, icons, func(icon message.JSON) {
				t.Expect(icon.Get("src")).
					To(Pass(func(src message.JSON) bool { return iconSourceSyntax().MatchString(src.Text()) }))
				each(t, icon.Get("sizes").Items(), func(size message.JSON) {
					t.Expect(size).To(Pass(func(size message.JSON) bool {
						return iconSizeSyntax().MatchString(strings.TrimSpace(size.Text()))
					}))
				})
			})
			t.Observe("%d well-formed icon(s)", len(icons))
		},
	},
}
