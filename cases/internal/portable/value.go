package portable

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// value is a part of a JSON document that was read in one pass, where message.JSON reads again at each level.
// A nil value is an absent one.
type value struct {
	kind jsontext.Kind
	// text is the content of a string.
	text string
	// parts are the elements or members, in order. Of members with one name there is only the last, as in JavaScript.
	parts  []*value
	byName map[string]int
	// name is the member name or index under the parent.
	name       string
	parent     *value
	start, end int
}

func parse(raw jsontext.Value) (*value, error) {
	return parseValue(jsontext.NewDecoder(bytes.NewBuffer(raw),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

// parseValue recurses no deeper than the decoder lets a document be.
func parseValue(decoder *jsontext.Decoder) (*value, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	v := &value{kind: token.Kind(), start: int(decoder.InputOffset()) - 1}
	if v.kind == '"' {
		v.text = token.String()
	}
	if v.kind != '{' && v.kind != '[' {
		return v, nil
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		name := strconv.Itoa(len(v.parts))
		if v.kind == '{' {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			name = token.String()
		}
		part, err := parseValue(decoder)
		if err != nil {
			return nil, err
		}
		v.add(name, part)
	}
	_, err = decoder.ReadToken()
	v.end = int(decoder.InputOffset())
	return v, err
}

func (v *value) add(name string, part *value) {
	part.name, part.parent = name, v
	if i, repeated := v.byName[name]; repeated {
		v.parts[i] = part
		return
	}
	if v.byName == nil {
		v.byName = map[string]int{}
	}
	v.byName[name], v.parts = len(v.parts), append(v.parts, part)
}

// get returns a member, or the element with that index.
func (v *value) get(name string) *value {
	if v != nil {
		if i, ok := v.byName[name]; ok {
			return v.parts[i]
		}
	}
	return nil
}

func (v *value) is(kind jsontext.Kind) bool { return v != nil && v.kind == kind }
func (v *value) isBoolean() bool            { return v.is('t') || v.is('f') }
func (v *value) isText(text string) bool    { return v.is('"') && v.text == text }

func (v *value) partsOf(kind jsontext.Kind) []*value {
	if !v.is(kind) {
		return nil
	}
	return v.parts
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// pointer returns the JSON Pointer of the value, without the middle of a long one.
func (v *value) pointer() string {
	const maxName, endBytes = 70, 60
	var tokens []string
	for ; v != nil && v.parent != nil; v = v.parent {
		tokens = append(tokens, "/"+pointerEscapes.Replace(message.Excerpt(v.name, maxName)))
	}
	slices.Reverse(tokens)
	var head, tail string
	for ; len(tokens) > 0 && len(head) < endBytes; tokens = tokens[1:] {
		head += tokens[0]
	}
	for ; len(tokens) > 0 && len(tail) < endBytes; tokens = tokens[:len(tokens)-1] {
		tail = tokens[len(tokens)-1] + tail
	}
	if len(tokens) > 0 {
		head += "/…"
	}
	return head + tail
}
