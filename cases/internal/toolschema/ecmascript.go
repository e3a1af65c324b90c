package toolschema

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	// piece is what a pattern is read by: a surrogate pair, an escape, or one character.
	piece = lazy.Regexp(`(?s)\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|` +
		`\\(?:[pP]\{[\w=]+\}|u\{[[:xdigit:]]+\}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|c[A-Za-z]|0\d|.)|.`)
	// foreignEscape is no escape of ECMAScript, and has a meaning in other dialects, as \A, \pL and \x{41} do.
	foreignEscape = lazy.Regexp(`^\\([aceg-jlmo-qux-zACE-RT-VXYZ]|0\d)$`)
	// foreignStart is the same for a group or a count, such as (?i) and {,5}.
	foreignStart  = lazy.Regexp(`^(\(\?[^:=!<]|\{,)`)
	backreference = lazy.Regexp(`\\[1-9k]`)
	repeatedGroup = lazy.Regexp(`\)[*+{]`)
	propertyKind  = lazy.Regexp(`\{(General_Category|gc|Script|sc)=`)
)

// outsideClass has what regexp2 reads otherwise: its dot takes U+2028 and U+2029, and its words have all letters.
var outsideClass = map[string]string{
	`.`:  `[^\n\r\u2028\u2029]`,
	`\b`: `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))`,
	`\B`: `(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`,
}

// insideClass does the same for a class, where regexp2 subtracts with -[ and lets no range have \- as an end.
var insideClass = map[string]string{`[`: `\[`, `\-`: `\x2D`}

var nesting = map[string]int{"(": 1, ")": -1}

// forEngine rewrites a pattern so that regexp2 gives it the meaning that it has in ECMAScript under the u flag.
// It fails for a pattern of another dialect, whose meaning would be a guess.
func forEngine(pattern string) (rewritten string, ok bool) {
	// ECMAScript forgets a group's text at each repetition, and regexp2 does not.
	if backreference().MatchString(pattern) && repeatedGroup().MatchString(pattern) {
		return "", false
	}
	var out strings.Builder
	inClass, depth := false, 0
	for _, at := range piece().FindAllStringIndex(pattern, -1) {
		text, replacements := pattern[at[0]:at[1]], outsideClass
		if inClass {
			replacements = insideClass
		}
		if !inClass {
			depth += nesting[text]
		}
		switch {
		case depth < 0, foreignEscape().MatchString(text),
			!inClass && (text == "]" || foreignStart().MatchString(pattern[at[0]:])):
			return "", false
		case inClass && strings.HasPrefix(text, `\P`) && strings.Count(strings.ToLower(pattern), `\p`) > 1:
			// regexp2 lets a negated property hide those after it in a class.
			return "", false
		case replacements[text] != "":
			text = replacements[text]
		case text == "[" && !strings.HasPrefix(pattern[at[1]:], "^"):
			// Without a property, regexp2 negates [\Da] before it has read the a. No text has a surrogate.
			inClass, text = true, `[\p{Cs}`
		case text == "[" || text == "]":
			inClass = text == "["
		case strings.Count(text, `\u`) == 2:
			text = fmt.Sprintf(`\u{%x}`, utf16.DecodeRune(codeUnit(text[2:6]), codeUnit(text[8:])))
		default:
			text = propertyKind().ReplaceAllString(text, "{")
		}
		out.WriteString(text)
	}
	// regexp2's own search for a place to start can pass over a match.
	return `^[^]*?(?:` + out.String() + `)`, true
}

func codeUnit(digits string) rune {
	unit, _ := strconv.ParseUint(digits, 16, 16) // They were matched as four hexadecimal digits.
	return rune(unit)
}
