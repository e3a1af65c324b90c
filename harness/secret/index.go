package secret

import (
	"strings"
	"unicode"
)

const (
	// minLength is that of the shortest value that is looked for. Anything shorter is in every text.
	minLength = 3
	// A value shorter than minInWord counts only as a word of its own.
	minInWord = 6
	// window is the shortest part of a value that is found alone, if it looks random; any part of longPart is.
	window   = 8
	longPart = 16
	// contentPart is the shortest part from the middle of content that is found. Names of tools and methods are shorter.
	contentPart = 40
	// Of a value longer than denseBytes, only every few windows are indexed.
	denseBytes, stride = 128, 4
	maxPerWindow       = 4
	ellipsis           = "…"
)

// scope says where a value is looked for.
type scope bool

const (
	anywhere scope = false
	// inQuotes is for what could be a word of the harness's own sentences. It counts only in the target's text.
	inQuotes scope = true
)

// span is a range of bytes in a text.
type span struct {
	start, end int
	scope      scope
}

type value struct {
	text, folded string
	scope        scope
	// content marks prose or data, which shares words with what is harmless.
	content bool
}

// place is an offset in a value.
type place struct {
	value  *value
	offset int
}

// index finds values, and long parts of them, in time that does not grow with their number.
type index struct {
	values  map[string]*value
	windows map[string][]place
	// starts holds the first bytes of each value, for one that was cut short or is shorter than a window.
	starts map[string]*value
	// triples rules most offsets of a text out without a lookup.
	triples []bool
}

// fold makes equal what differs only in letter case, or in how a form spells a space. It keeps the length.
func fold(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		} else if b == '+' {
			folded[i] = ' '
		}
	}
	return string(folded)
}

func triple(text string) uint16 { return uint16(text[0])*961 + uint16(text[1])*31 + uint16(text[2]) }

func (x *index) has(text string) bool { return x.values[fold(text)] != nil }

func (x *index) add(text string, where scope, content bool) {
	if len(text) < minLength || strings.Trim(text, "* \t\r\n") == "" {
		return
	}
	if x.values == nil {
		*x = index{map[string]*value{}, map[string][]place{}, map[string]*value{}, make([]bool, 1<<16)}
	}
	v := &value{text, fold(text), where, content}
	if known := x.values[v.folded]; known != nil {
		known.scope, known.content = known.scope && where, known.content && content
		return
	}
	x.values[v.folded], x.triples[triple(v.folded)] = v, true
	for n := minLength; n < longPart && n < len(text) && where == anywhere; n++ {
		x.starts[v.folded[:n]] = v
	}
	step := 1
	if len(text) > denseBytes {
		step = stride
	}
	for offset := 0; offset+window <= len(text); offset += step {
		if key := v.folded[offset : offset+window]; offset == 0 || len(x.windows[key]) < maxPerWindow {
			x.windows[key], x.triples[triple(key)] = append(x.windows[key], place{v, offset}), true
		}
	}
}

func (x *index) find(text string) (found []span) {
	if x.values == nil {
		return nil
	}
	folded := fold(text)
	for i := 0; i+minLength <= len(folded); i++ {
		if !x.triples[triple(folded[i:])] {
			continue
		}
		for end := i + minLength; end < i+longPart && end <= len(folded); end++ {
			if v := x.values[folded[i:end]]; v != nil &&
				(end-i >= minInWord && v.scope == anywhere || standsAlone(text, i, end)) {
				found = append(found, span{i, end, v.scope})
			}
			if strings.HasPrefix(text[end:], ellipsis) && x.starts[folded[i:end]] != nil {
				found = append(found, span{i, end, anywhere})
			}
		}
		if i+window > len(folded) {
			continue
		}
		reach := i
		for _, at := range x.windows[folded[i:i+window]] {
			if part, ok := at.extend(folded, i); ok {
				found, reach = append(found, part), max(reach, part.end-window)
			}
		}
		i = reach
	}
	return found
}

// extend grows a window that the text has at i as far as text and value agree, and reports whether that is enough.
func (p place) extend(folded string, i int) (span, bool) {
	v, before, after := p.value, 0, window
	for before < i && before < p.offset && folded[i-before-1] == v.folded[p.offset-before-1] {
		before++
	}
	for i+after < len(folded) && p.offset+after < len(v.folded) && folded[i+after] == v.folded[p.offset+after] {
		after++
	}
	part := span{i - before, i + after, v.scope}
	length := before + after
	if v.content && length < len(v.text) {
		return part, length >= contentPart || length >= longPart && before == p.offset
	}
	if length == len(v.text) || looksRandom(v.text[p.offset-before:p.offset+after]) {
		return part, v.scope == anywhere || length >= longPart ||
			length == len(v.text) && standsAlone(folded, part.start, part.end)
	}
	part.scope = inQuotes
	return part, length >= longPart
}

// standsAlone takes the letter of an escape such as \n for no part of the word that follows it.
func standsAlone(text string, start, end int) bool {
	joins := func(outer, inner int) bool {
		return outer >= 0 && outer < len(text) && isAlphanumeric(text[outer]) && isAlphanumeric(text[inner])
	}
	return (!joins(start-1, start) || start > 1 && text[start-2] == '\\') && !joins(end, end-1)
}

func isAlphanumeric(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func looksRandom(text string) bool { return shifts(text) >= 2 }

// shifts counts the places at which a word would not go on as this text does: to or from a digit, or to a capital.
func shifts(text string) (count int) {
	previous := ' '
	for _, r := range text {
		if unicode.IsDigit(previous) && unicode.IsLetter(r) || unicode.IsLetter(previous) && unicode.IsDigit(r) ||
			unicode.IsLower(previous) && unicode.IsUpper(r) {
			count++
		}
		previous = r
	}
	return count
}
