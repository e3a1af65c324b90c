package toolschema

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Word is the text that stands wherever any will do.
const Word = "conform"

var formatted = map[string]string{
	"date": "2026-01-02", "date-time": "2026-01-02T03:04:05Z", "time": "03:04:05Z", "duration": "PT1S",
	"email": "someone@example.invalid", "hostname": "example.invalid", "ipv4": "127.0.0.1", "ipv6": "::1",
	// No resolver knows this name, so a tool that fetches it reaches nobody.
	"uri": "https://example.invalid/", "url": "https://example.invalid/", "uuid": "00000000-0000-4000-8000-000000000000",
}

// Formatted returns a text of a format, or "" for one that is not known.
func Formatted(format string) string { return formatted[format] }

var (
	lookaround  = lazy.Regexp(`\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|\([^()]*\)|[^()\\])*\)`)
	codeUnitRef = lazy.Regexp(`\\u\{?([[:xdigit:]]{4})\}?`)
)

// Text makes up a string for the node, and another one for each turn.
func (n Node) Text(turn int) string {
	least, most := bounded(n.Get("minLength")), maxLength
	if limit := n.Get("maxLength"); limit.Exists() {
		most = bounded(limit)
	}
	sample, known := formatted[n.Get("format").Text()]
	if !known {
		sample = Word + strings.Repeat("x", max(least-len(Word), 0)+turn)
		sample = sample[:min(most, len(sample))]
	}
	source := n.Get("pattern").Text()
	if source == "" || len(source) > maxPatternBytes {
		return sample
	}
	compiled, _ := newPatterns(newBudget()).add(source) // That never fails.
	for _, candidate := range append([]string{sample}, matching(source, least, turn)...) {
		if length := utf8.RuneCountInString(candidate); length >= least && length <= most && compiled.MatchString(candidate) {
			return candidate
		}
	}
	return sample
}

// matching returns texts that are likely to match a pattern. It leaves out what the pattern looks ahead or behind for,
// which texts of mixed characters often meet.
func matching(source string, least, turn int) (texts []string) {
	tree, err := syntax.Parse(codeUnitRef().ReplaceAllString(lookaround().ReplaceAllString(source, ""), `\x{$1}`), syntax.Perl)
	if err != nil {
		return nil
	}
	for _, mixed := range []bool{false, true} {
		for _, repeats := range []int{1, 0, 4, least / 2, least, 12} {
			w := speller{repeats: repeats, mixed: mixed, turn: turn}
			w.spell(tree)
			texts = append(texts, string(w.text), string(w.text)+strings.Repeat("x", max(least-len(w.text), 0)))
		}
	}
	return slices.Compact(texts)
}

// speller writes one text for a pattern.
type speller struct {
	repeats, turn, steps int
	mixed                bool
	text                 []rune
}

func (w *speller) spell(node *syntax.Regexp) {
	if w.steps++; w.steps > 10*maxLength || len(w.text) > maxLength {
		return
	}
	times := 1
	switch node.Op {
	case syntax.OpLiteral:
		w.text = append(w.text, node.Rune...)
	case syntax.OpCharClass:
		w.pick(node.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.pick([]rune{'!', '~'})
	case syntax.OpAlternate:
		w.spell(node.Sub[0])
		return
	case syntax.OpQuest:
		times = min(w.repeats/2, 1)
	case syntax.OpStar:
		times = w.repeats
	case syntax.OpPlus:
		times = max(w.repeats, 1)
	case syntax.OpRepeat:
		if times = max(w.repeats, node.Min); node.Max >= 0 {
			times = min(times, node.Max)
		}
	}
	for range times {
		for _, part := range node.Sub {
			w.spell(part)
		}
	}
}

// pick takes a plain character from pairs of first and last ones.
func (w *speller) pick(ranges []rune) {
	var allowed []rune
	for _, character := range "aA1!bB2_cC3-" {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= character && character <= pair[1] {
				allowed = append(allowed, character)
			}
		}
	}
	if len(allowed) == 0 {
		w.text = append(w.text, ranges[:min(len(ranges), 1)]...)
		return
	}
	at := w.turn
	if w.mixed {
		at += len(w.text)
	}
	w.text = append(w.text, allowed[at%len(allowed)])
}
