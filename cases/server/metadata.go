package server

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/metakey"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	iconSourceSyntax  = regexp.MustCompile(`(?i)^(https?://|data:[^,]*;base64,).`)
	traceParentSyntax = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}($|-)`)
	iconSizeSyntax    = regexp.MustCompile(`(?i)^(any|[0-9]+x[0-9]+)$`)
)

var metadataCases = []harness.Case{
	{
		ID:     "results/type",
		Title:  "The result of server/discover and of each list is marked as complete",
		Clause: clauseAt(must, "basic/index#resulttype", "A final result has the resultType complete, and these methods have no other."),
		Fix:    `set resultType to "complete"`,
		Needs:  needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			methods := []string{"server/discover"}
			for _, l := range declaredLists(t) {
				methods = append(methods, l.method)
			}
			for _, method := range methods {
				// One that is absent is the finding of traffic/shapes.
				kind := t.Open().Call(method, nil).Result.Get("resultType")
				t.Expect(kind).To(Or(BeJSON("complete"), Not(HaveType("string"))))
			}
		},
	},
	{
		ID:     "meta/key-names",
		Title:  "The keys in the server's _meta are well formed",
		Clause: clauseAt(must, "basic/index#_meta", "A _meta key is an optional prefix of dotted labels and a slash, then a name that begins and ends with a letter or digit."),
		Fix:    "use a key such as com.example/name",
		Needs:  needs{Since: message.V20250618},
		Run: func(t *harness.T) {
			each(t, append(describedThings(t), t.Server().Profile().Hello), func(holder message.JSON) {
				expectNoFaults(t, malformedNames(holder.Get("_meta").Names(), metakey.Key, "a _meta has the key %.80q"))
			})
			t.Observe("no malformed key")
		},
	},
	{
		ID:     "meta/trace-context",
		Title:  "A request with trace context is served, and a traceparent in the result is well formed",
		Clause: clauseAt(must, "basic/index#_meta", "The _meta keys traceparent, tracestate and baggage are reserved for trace context in the W3C's formats."),
		Fix:    "accept these keys though they have no prefix, and write a traceparent as W3C Trace Context defines it",
		Needs:  needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			maps.Copy(r.Meta, object{"traceparent": "00-0123456789abcdef0123456789abcdef-0123456789abcdef-00", "tracestate": "conform=1", "baggage": "conform=1"})
			reply := s.Do(r)
			t.Expect(reply).To(BeServed())
			if parent := reply.Result.Get("_meta", "traceparent"); parent.Exists() {
				t.Expect(traceParentSyntax.MatchString(parent.Text())).To(BeTrue(), "%s", parent)
			}
		},
	},
	{
		ID:     "capabilities/extension-ids",
		Title:  "Every extension has an identifier with a prefix",
		Clause: clauseAt(must, "basic/versioning#extension-negotiation", "An extension's identifier is formed like a _meta key, and has a prefix."),
		Fix:    "use an identifier such as com.example/name",
		Needs:  needs{Since: modern, Capability: []string{"extensions"}, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			t.Sent("server/discover")
			ids := t.Server().Profile().Hello.Get("capabilities", "extensions").Names()
			expectNoFaults(t, malformedNames(ids, metakey.Extension, "an extension is named %.80q"))
			t.Observe("%d well-formed identifier(s)", len(ids))
		},
	},
	{
		ID:     "icons/well-formed",
		Title:  "Every icon has a web or data URI, and sizes that a client can read",
		Clause: clauseAt(should, "basic/index#icons", "An icon's source is an HTTP or HTTPS URL or a Base64 data URI, and a size is like 48x48 or any."),
		Fix:    "serve the icon over HTTPS or embed it: clients refuse other schemes",
		Needs:  needs{Since: legacy},
		Run: func(t *harness.T) {
			var icons []message.JSON
			for _, holder := range describedThings(t) {
				icons = append(icons, holder.Get("icons").Items()...)
			}
			if len(icons) == 0 {
				t.Skip("the server has no icons")
			}
			each(t, icons, func(icon message.JSON) {
				t.Expect(icon.Get("src")).To(Pass(func(src message.JSON) bool { return iconSourceSyntax.MatchString(src.Text()) }))
				for _, size := range icon.Get("sizes").Items() {
					t.Expect(size).To(Pass(func(size message.JSON) bool { return iconSizeSyntax.MatchString(strings.TrimSpace(size.Text())) }))
				}
			})
			t.Observe("%d well-formed icon(s)", len(icons))
		},
	},
}

// malformedNames words a fault for each name that breaks the syntax. The format takes the name.
func malformedNames(names []string, syntax *regexp.Regexp, format string) (faults []string) {
	for _, name := range names {
		if !syntax.MatchString(name) {
			faults = append(faults, fmt.Sprintf(format, name))
		}
	}
	return faults
}

// describedThings returns the server's description of itself and of all that it lists.
func describedThings(t *harness.T) []message.JSON {
	p := t.Server().Profile()
	things := slices.Concat([]message.JSON{p.Hello.Get("serverInfo"), p.Hello.Get("_meta", "io.modelcontextprotocol/serverInfo")},
		t.Server().Listed("tools"), t.Server().Listed("prompts"), t.Server().Listed("resources"))
	if p.Declares("resources") {
		things = append(things, t.Open().List(templateList.method, templateList.member).Items...)
	}
	t.Sent("the first request and each list")
	return things
}
