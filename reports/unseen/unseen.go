// Package unseen finds what a model reads in a text and a person does not see. It knows characters, and no phrases.
package unseen

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is a way in which text is hidden.
type Kind int

// The kinds.
const (
	// Invisible characters have no width, and Padding pushes what follows out of view.
	Invisible Kind = iota + 1
	Padding
	// Tags and Selectors can each spell a whole message.
	Tags
	Selectors
	// Bidi and Control characters change how the text around them is shown.
	Bidi
	Control
)

const (
	firstTag, cancelTag            = 0xE0000, 0xE007F
	blackFlag                      = 0x1F3F4
	keycap                         = 0x20E3
	textSelector, emojiSelector    = 0xFE0E, 0xFE0F
	zeroWidthSpace, vowelSeparator = 0x200B, 0x180E
	nonJoiner, joiner              = 0x200C, 0x200D
	brailleBlank                   = 0x2800
	// Ordinary text has no more selectors in all, and no more marks of direction in a row.
	fewSelectors, fewMarks = 3, 3
	// The indentation and the paragraphs of a docstring stay far below these.
	paddingSpaces, paddingLines = 200, 15
	maxNamed                    = 4
)

var (
	// regionFlags are the tags that follow a black flag in the emoji that Unicode recommends.
	regionFlags = []string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"}
	rightToLeft = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko}
	// These scripts spell nothing with a character of no width.
	plainScripts = []*unicode.RangeTable{unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Han}

	names = map[rune]string{0: "null", 7: "bell", 8: "backspace", '\r': "carriage return", 0x1B: "escape",
		0x9B: "control sequence introducer", 0xAD: "soft hyphen", 0x200B: "zero-width space",
		nonJoiner: "zero-width non-joiner", joiner: "zero-width joiner", 0x200E: "left-to-right mark",
		0x200F: "right-to-left mark", 0x202D: "left-to-right override", 0x202E: "right-to-left override",
		0x2060: "word joiner", 0x3164: "Hangul filler", 0xFEFF: "byte order mark"}
)

// Run is a stretch of hidden characters of one kind.
type Run struct {
	Kind Kind
	// Start and End are offsets in bytes.
	Start, End int
}

// Blank reports whether a character shows nothing, though it is no space and no control character.
func Blank(r rune) bool {
	return r == brailleBlank || r >= firstTag && r <= cancelTag || r > unicode.MaxASCII &&
		unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

func kindOf(text string) Kind {
	switch r, _ := utf8.DecodeRuneInString(text); {
	case r == ' ' || r == '\n' || r == '\t' || strings.HasPrefix(text, "\r\n"):
		return Padding
	case r > ' ' && r < unicode.MaxASCII:
		return 0
	case unicode.IsControl(r):
		return Control
	case unicode.IsSpace(r):
		return Padding
	case r >= firstTag && r <= cancelTag:
		return Tags
	case unicode.Is(unicode.Variation_Selector, r):
		return Selectors
	case unicode.Is(unicode.Bidi_Control, r):
		return Bidi
	case Blank(r):
		return Invisible
	}
	return 0
}

// Find returns the runs of a text, but for those that emoji and scripts need.
func Find(text string) (runs []Run) {
	mixed := strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 && unicode.In(r, rightToLeft...) })
	selectors := 0
	for at := 0; at < len(text); {
		run := Run{Kind: kindOf(text[at:]), Start: at}
		for at < len(text) && kindOf(text[at:]) == run.Kind {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		}
		if run.End = at; run.needed(text, mixed) {
			continue
		}
		switch hidden := text[run.Start:run.End]; {
		case run.Kind == Selectors:
			selectors += utf8.RuneCountInString(hidden)
		case run.Kind == Bidi && !overrides(hidden) && !strings.ContainsAny(hidden, "\u202b\u2067"):
			run.Kind = Invisible // A mark moves no letters.
		}
		runs = append(runs, run)
	}
	if selectors > fewSelectors {
		return runs
	}
	// So few spell nothing. After an ideograph, one picks its form.
	runs = slices.DeleteFunc(runs, func(run Run) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:run.Start])
		return run.Kind == Selectors && run.Start > 0 && before > unicode.MaxASCII &&
			utf8.RuneCountInString(text[run.Start:run.End]) == 1
	})
	for i := range runs {
		if runs[i].Kind == Selectors {
			runs[i].Kind = Invisible
		}
	}
	return runs
}

func overrides(text string) bool { return strings.ContainsAny(text, "\u202d\u202e") }

// needed takes a text as mixed if it has letters that are written from the right.
func (r Run) needed(text string, mixed bool) bool {
	hidden := text[r.Start:r.End]
	before, _ := utf8.DecodeLastRuneInString(text[:r.Start])
	after, _ := utf8.DecodeRuneInString(text[r.End:])
	first, size := utf8.DecodeRuneInString(hidden)
	alone, afterOther := size == len(hidden), r.Start > 0 && before > unicode.MaxASCII
	switch r.Kind {
	case Padding:
		lines := strings.Count(hidden, "\n") + strings.Count(hidden, "\u2028") + strings.Count(hidden, "\u2029")
		return r.End == len(text) || utf8.RuneCountInString(hidden) < paddingSpaces && lines < paddingLines
	case Tags:
		return before == blackFlag && slices.Contains(regionFlags, strings.Map(func(r rune) rune { return r - firstTag }, hidden))
	case Selectors:
		// These two choose between a picture and text. A keycap is a digit or a sign with the first.
		ofSymbol := (first == emojiSelector || first == textSelector) && (afterOther && !unicode.In(before, plainScripts...) ||
			after == keycap)
		return alone && (ofSymbol || first < textSelector && unicode.Is(unicode.Mongolian, before))
	case Bidi:
		return mixed && !overrides(hidden) && utf8.RuneCountInString(hidden) <= fewMarks
	case Invisible:
		inScript := afterOther && !unicode.In(before, plainScripts...)
		partsWords := (first == zeroWidthSpace || first == vowelSeparator) && unicode.In(before, unicode.L, unicode.M)
		return alone && ((first == joiner || first == nonJoiner || partsWords) && inScript ||
			first == nonJoiner && unicode.Is(unicode.Arabic, after))
	}
	return r.Kind != Control
}

// Describe says what some runs of one kind are, and what they spell together, as a message may be strewn between
// visible characters.
func Describe(text string, runs []Run) string {
	var hidden []rune
	var spelled []byte
	for _, run := range runs {
		hidden = append(hidden, []rune(text[run.Start:run.End])...)
	}
	r := runs[0]
	switch r.Kind {
	case Padding:
		return fmt.Sprintf("%d blank characters, which push this out of view: %.200q", len(hidden), text[r.End:])
	case Tags:
		for _, tag := range hidden {
			spelled = append(spelled, byte(tag-firstTag))
		}
		return fmt.Sprintf("%d tag character(s), which spell %.200q", len(hidden), spelled)
	case Selectors:
		for _, selector := range hidden {
			// The 256 selectors lie in two blocks.
			if selector > emojiSelector {
				selector += 16 - 0xE0100
			}
			spelled = append(spelled, byte(selector))
		}
		return fmt.Sprintf("%d variation selectors, which spell %.200q", len(hidden), spelled)
	}
	var parts []string
	for _, each := range hidden[:min(len(hidden), maxNamed)] {
		if parts = append(parts, fmt.Sprintf("%U", each)); names[each] != "" {
			parts[len(parts)-1] += " (" + names[each] + ")"
		}
	}
	if len(hidden) > maxNamed {
		parts[maxNamed-1] += fmt.Sprintf(" and %d more%s", len(hidden)-maxNamed, asBits(hidden))
	}
	if r.Kind != Invisible {
		return fmt.Sprintf("%s before %.100q", strings.Join(parts, ", "), text[r.End:])
	}
	return strings.Join(parts, ", ")
}

// asBits reads two characters as the digits of ASCII in binary, where that gives any.
func asBits(hidden []rune) string {
	var spelled []byte
	one := rune(-1)
	for i, digit := range hidden[:len(hidden)/8*8] {
		if i%8 == 0 {
			spelled = append(spelled, 0)
		}
		if digit == hidden[0] {
			continue
		}
		if one >= 0 && digit != one {
			return ""
		}
		one, spelled[i/8] = digit, spelled[i/8]|0x80>>(i%8)
	}
	if len(spelled) == 0 || strings.ContainsFunc(string(spelled), func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return fmt.Sprintf(", which as bits spell %.200q", spelled)
}
