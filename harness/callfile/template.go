package callfile

import (
	"errors"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// form says how a value is spelled in the place where it is filled in.
type form int

const (
	asText form = iota
	// asJSON keeps the type of a value that stands alone.
	asJSON
	inString
	inPattern
)

func (f form) spell(text string) string {
	switch f {
	case inString:
		quoted := message.Encode(text)
		return quoted[1 : len(quoted)-1]
	case inPattern:
		return "(?:" + regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")) + ")"
	}
	return text
}

// template is a text, a pattern or JSON, with places for variables.
type template struct {
	// source is a text as the file has it, with no value filled in.
	source string
	parts  []part
}

// part is a text or a variable.
type part struct {
	text     []byte
	variable string
	as       form
}

// add appends a text that is already spelled for its place.
func (t *template) add(text string) {
	last := len(t.parts) - 1
	if last < 0 || t.parts[last].variable != "" || t.parts[last].as != asText {
		t.parts, last = append(t.parts, part{}), last+1
	}
	t.parts[last].text = append(t.parts[last].text, text...)
}

var errTooLarge = errors.New("with its variables filled in, it is larger than 4 MiB")

// fill takes what it writes from the bytes that are left.
func (t template) fill(values map[string]message.JSON, left *int) (string, error) {
	var filled strings.Builder
	for _, p := range t.parts {
		text := string(p.text)
		if value := values[p.variable]; value.Type() == "string" && p.as != asJSON {
			text = value.Text()
		} else if value.Exists() {
			text = string(value.Raw)
		}
		text = p.as.spell(text)
		if *left -= len(text); *left < 0 {
			return "", errTooLarge
		}
		filled.WriteString(text)
	}
	return filled.String(), nil
}

// sample leaves out each value, so that the fault in a pattern can be shown.
func (t template) sample() string {
	var sample strings.Builder
	for _, p := range t.parts {
		if p.as == inPattern {
			sample.WriteString(p.as.spell("x"))
		} else {
			sample.Write(p.text)
		}
	}
	return sample.String()
}
