package reports

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/reports/unseen"
)

const (
	maxLabelBytes   = 200
	maxTextBytes    = 1000
	maxCommandBytes = 8000

	emojiSelector = '\ufe0f'
)

// CI servers obey these markers wherever they stand in a log line or in a test's output.
var ciCommands = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`, "##teamcity[", `##teamcity\x5b`,
	"[[ATTACHMENT|", `[[ATTACHMENT\x7c`)

// Inert returns text as one line that a terminal or a CI log only displays. Line breaks, control and format characters
// (bidi overrides among them), whatever else shows nothing, and bytes that are not UTF-8 are spelled as Go escapes.
func Inert(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) &&
			(!unseen.Blank(r) || r == emojiSelector && !strings.HasPrefix(text[size:], char)) {
			out.WriteString(char)
		} else {
			quoted := strconv.QuoteToASCII(char)
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return ciCommands.Replace(out.String())
}

// clip makes the first limit bytes of text inert, and says how much it left out.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return Inert(text)
	}
	kept := cut(text, limit)
	return fmt.Sprintf("%s… (%s more)", Inert(kept), counted(len(text)-len(kept), "byte"))
}

// cut returns at most limit bytes of text, and splits no character.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

func label[T ~string](text T) string { return clip(string(text), maxLabelBytes) }

func sentence(text string) string { return clip(text, maxTextBytes) }
