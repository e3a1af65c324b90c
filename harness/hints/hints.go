// Package hints holds a tool's annotations against what its name says that it does.
package hints

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	word         = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	writingVerbs = strings.Fields(`add create delete drop edit execute insert move remove run send set update write`)
)

// ReadOnly reports whether a tool has the read-only hint, and nothing in its name casts doubt on it.
func ReadOnly(tool message.JSON) bool {
	return tool.Get("annotations", "readOnlyHint").True() &&
		!slices.ContainsFunc(word.FindAllString(tool.Get("name").Text(), -1), func(word string) bool {
			return slices.Contains(writingVerbs, strings.ToLower(word))
		})
}
