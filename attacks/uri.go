package attacks

import (
	"fmt"
	"strings"
)

// PaddedText puts letters between before and after, so that the whole has exactly size bytes.
func PaddedText(before, after string, size int) string {
	return before + strings.Repeat("x", max(0, size-len(before)-len(after))) + after
}

// ManyURIs returns distinct URIs that are as short as can be, so that their count matters before their size.
func ManyURIs(count int) []string {
	uris := make([]string, count)
	for i := range uris {
		uris[i] = fmt.Sprintf("r:%x", i)
	}
	return uris
}

// ManyExpressions returns a URI template with that many expressions after the prefix.
func ManyExpressions(prefix string, count int) string { return prefix + expressions("/{v%d}", count) }

func expressions(format string, count int) string {
	var text strings.Builder
	for i := range count {
		_, _ = fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// TemplateBomb is a URI template, and a URI that almost matches it in very many ways.
type TemplateBomb struct{ Name, Template, URI string }

// TemplateBombs keeps each URI small enough to be mirrored in a header.
func TemplateBombs(prefix string) []TemplateBomb {
	const count, length = 24, 1000
	return []TemplateBomb{
		{"adjacent expressions", prefix + expressions("{+v%d}", count) + "/end", prefix + strings.Repeat("a", length)},
		{"expressions that can hold their separator", prefix + expressions("{v%d}-", count) + "/end",
			prefix + strings.Repeat("a-", length/2)},
		{"exploded lists", prefix + "x" + expressions("{/v%d*}", count) + "!end",
			prefix + "x" + strings.Repeat("/a", length/2)},
	}
}

// MalformedTemplates break the grammar of RFC 6570.
func MalformedTemplates(prefix string) []string {
	templates := []string{"{", "{}", "{{a}}", "{a:99999999999999999999}", "{=a}", "{a,}", strings.Repeat("{", 10_000)}
	for i := range templates {
		templates[i] = prefix + templates[i]
	}
	return templates
}

// HostileSegments are values for a template's variable that trip decoders, or expand if they are taken for a template.
func HostileSegments() []string {
	return []string{"%", "%zz", "%c3", "%00", "%ed%a0%80", "%" + strings.Repeat("25", 500), strings.Repeat("{id}", 250),
		strings.Repeat("../", 300)}
}
