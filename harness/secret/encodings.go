package secret

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// maxEncodings is how many encodings may lie on top of each other, as with JSON in JSON in Base64.
const maxEncodings = 3

// escaping is a way to spell single characters.
type escaping struct {
	lead     string
	sequence lazy.Pattern
	decode   func(sequence string) string
}

var escapings = []escaping{
	{`\`, lazy.Regexp(
		`'\\''|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\U[[:xdigit:]]{8}|` +
			`\\x[[:xdigit:]]{2}|\\[0-3][0-7]{2}|\\[[:ascii:]]`), unescape},
	{"%", lazy.Regexp(`%[[:xdigit:]]{2}`), func(sequence string) string { return fromHex(sequence[1:]) }},
	{"&", lazy.Regexp(`&#?\w{2,8};`), html.UnescapeString},
}

func unescape(sequence string) string {
	if sequence == `'\''` {
		return "'"
	}
	if text, err := strconv.Unquote(`"` + sequence + `"`); err == nil {
		return text
	}
	if text, err := jsontext.AppendUnquote(nil, `"`+sequence+`"`); err == nil {
		return string(text)
	}
	return sequence[1:]
}

// packing is a way to spell any bytes. A value may begin anywhere in a run, so each of its phases is tried.
type packing struct {
	run    lazy.Pattern
	phases int
	decode func(run string) string
}

var (
	packings = []packing{
		{lazy.Regexp(`(?:[\w+/-]{40,}\r?\n)*[\w+/-]{4,}=*`), 4, fromBase64},
		{lazy.Regexp(`[[:xdigit:]]{6,}`), 2, fromHex},
		{lazy.Regexp(`[[:xdigit:]]{2}(?:[ :][[:xdigit:]]{2}){2,}`), 1, fromHex},
	}
	toStandard = strings.NewReplacer("-", "+", "_", "/", "=", "")
	unspaced   = strings.NewReplacer(" ", "", ":", "")
)

// Both decoders return what they could read of a run that was cut short.

func fromBase64(run string) string {
	if !strings.ContainsFunc(run, unicode.IsUpper) {
		return ""
	}
	decoded, _ := base64.RawStdEncoding.DecodeString(toStandard.Replace(run))
	return string(decoded)
}

func fromHex(run string) string {
	decoded, _ := hex.DecodeString(unspaced.Replace(run))
	return string(decoded)
}

// findEncoded decodes the text, since no list of a value's spellings could hold all mixtures of encodings.
func (x *index) findEncoded(text string, depth int) []span {
	found := x.find(text)
	if depth == 0 || x.values == nil {
		return found
	}
	for _, e := range escapings {
		if !strings.Contains(text, e.lead) {
			continue
		}
		if decoded, origins := e.undo(text); len(decoded) < len(text) {
			for _, at := range x.findEncoded(decoded, depth-1) {
				found = append(found, span{origins[at.start], origins[at.end], at.scope})
			}
		}
	}
	for _, p := range packings {
		for _, at := range p.run().FindAllStringIndex(text, -1) {
			if x.packedIn(p, text[at[0]:at[1]], strings.HasPrefix(text[at[1]:], ellipsis), depth-1) {
				found = append(found, span{at[0], at[1], anywhere})
			}
		}
	}
	return found
}

// undo returns the decoded text, and for each of its offsets the one in the original.
func (e escaping) undo(text string) (decoded string, origins []int) {
	var out strings.Builder
	done := 0
	keep := func(upTo int) {
		for out.WriteString(text[done:upTo]); done < upTo; done++ {
			origins = append(origins, done)
		}
	}
	for _, at := range e.sequence().FindAllStringIndex(text, -1) {
		keep(at[0])
		written, _ := out.WriteString(e.decode(text[at[0]:at[1]]))
		for done = at[1]; written > 0; written-- {
			origins = append(origins, at[0])
		}
	}
	keep(len(text))
	return out.String(), append(origins, len(text))
}

func (x *index) packedIn(p packing, run string, cutShort bool, depth int) bool {
	for phase := range p.phases {
		decoded, further := p.decode(run[phase:]), depth
		if cutShort {
			decoded += ellipsis
		}
		// Most runs are ordinary words, which decode to noise.
		if len(decoded) < window || !utf8.ValidString(decoded[utf8.UTFMax:len(decoded)-utf8.UTFMax]) {
			further = 0
		}
		if len(x.findEncoded(decoded, further)) > 0 {
			return true
		}
	}
	return false
}
