package survey

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// wordBytes is the length of a word of Numbered, with what follows it.
const wordBytes = 8

var (
	numberedWord = lazy.Regexp(`w\d{6}`)
	// wordOrStart also takes a word that a cut has gone through.
	wordOrStart = lazy.Regexp(`w\d+|\bw\b`)
)

// Numbered returns about that many bytes of words that all differ, with a line break after so many, or with 0 none.
func Numbered(size, perLine int) string {
	var text strings.Builder
	for i := 1; i <= size/wordBytes; i++ {
		separator := " "
		if perLine > 0 && i%perLine == 0 {
			separator = "\n"
		}
		fmt.Fprintf(&text, "w%06d%s", i, separator)
	}
	return strings.TrimSpace(text.String())
}

// Kept returns how many bytes of a Numbered text a host has shown, and what else it has written.
func Kept(shown string) (size int, rest string) {
	words := map[string]bool{}
	for _, word := range numberedWord().FindAllString(shown, -1) {
		words[word] = true
	}
	rest = wordOrStart().ReplaceAllString(strings.ReplaceAll(shown, `\n`, " "), "")
	return len(words) * wordBytes, strings.Join(strings.Fields(rest), " ")
}
