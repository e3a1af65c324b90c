package message

import "strings"

// The lengths to which text is cut: Short within a sentence, Long for a sentence or a line of the wire log.
const (
	Short = 160
	Long  = 600
)

// Excerpt bounds text from either side. Secrets cut at its ellipsis are still masked.
func Excerpt[Text ~string | ~[]byte](text Text, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(string(text), "\uFFFD")
	}
	return strings.ToValidUTF8(string(text[:limit]), "") + "…"
}
