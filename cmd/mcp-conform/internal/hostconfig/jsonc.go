package hostconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxDepth = 1000

// lenient leaves these flaws to the entry that has them, so that the others are still tested.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// node is a stretch of the file. No tree is built, so what the host keeps beside its servers takes no memory.
type node struct {
	// name is that of the member which has this value, and line is where the name stands.
	name string
	line int
	raw  jsontext.Value
	// rawLine is where the value begins.
	rawLine int
}

// parse checks JSON that may have comments and trailing commas. It overwrites those in data.
func parse(data []byte) (node, error) {
	blankExtras(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return node{}, errors.New("it is empty")
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
	for {
		_, err := decoder.ReadToken()
		offset := int(decoder.InputOffset())
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset = int(syntax.ByteOffset)
		}
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return node{}, fmt.Errorf("%s: it ends too early; look for a missing bracket or quote", place(data, offset))
		case err != nil:
			return node{}, notJSON(data, offset)
		case decoder.StackDepth() > maxDepth:
			return node{}, tooDeep(data, offset-1)
		case decoder.StackDepth() > 0:
		case len(bytes.Trim(data[offset:], jsonSpace)) > 0:
			return node{}, notJSON(data, len(data)-len(bytes.TrimLeft(data[offset:], jsonSpace)))
		default:
			return node{line: 1, raw: data, rawLine: 1}, nil
		}
	}
}

const jsonSpace = " \t\r\n"

// notJSON leaves out the decoder's own words, which quote the file.
func notJSON(data []byte, offset int) error {
	return fmt.Errorf("%s: not valid JSON; look for a missing comma, bracket or quote, a curly quote, "+
		"a backslash that is not doubled, a no-break space or a ``` fence", place(data, offset))
}

func tooDeep(data []byte, offset int) error {
	return fmt.Errorf("%s: it is nested more than 1,000 deep", place(data, offset))
}

func place(data []byte, offset int) string {
	before := data[:offset]
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("line %d, column %d", 1+countLines(before), column)
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// blankExtras turns comments and trailing commas into spaces, so that all else keeps its place.
func blankExtras(data []byte) {
	comma, previous := -1, byte(',')
	for i := 0; i < len(data); i++ {
		c := data[i]
		if strings.IndexByte(jsonSpace, c) >= 0 {
			continue
		}
		if length := commentLength(data[i:]); length < 0 {
			return // The decoder reports it.
		} else if length > 0 {
			blank(data[i : i+length])
			continue
		}
		if comma >= 0 && (c == ']' || c == '}') {
			data[comma] = ' '
		}
		comma = -1
		if c == ',' && previous != '[' && previous != '{' && previous != ',' {
			comma = i
		}
		if c == '"' {
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
		previous = c
	}
}

// commentLength is 0 if the text begins with no comment, and -1 if it has no end.
func commentLength(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		line, _, _ := bytes.Cut(text, []byte("\n"))
		return len(line)
	}
	if inside, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		if comment, _, closed := bytes.Cut(inside, []byte("*/")); closed {
			return len(comment) + len("/**/")
		}
		return -1
	}
	return 0
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// members yields nothing for a value that is no object.
func (n node) members() iter.Seq[node] {
	return func(yield func(node) bool) {
		if n.raw.Kind() != '{' {
			return
		}
		// The text has passed parse, so no read fails.
		decoder := jsontext.NewDecoder(bytes.NewBuffer(n.raw), lenient)
		_, _ = decoder.ReadToken()
		line, counted := n.rawLine, 0
		lineAt := func(offset int) int {
			line, counted = line+countLines(n.raw[counted:offset]), offset
			return line
		}
		for decoder.PeekKind() == '"' {
			name, _ := decoder.ReadToken()
			member := node{name: name.String(), line: lineAt(int(decoder.InputOffset()))}
			raw, _ := decoder.ReadValue()
			end := int(decoder.InputOffset())
			member.raw, member.rawLine = n.raw[end-len(raw):end], lineAt(end-len(raw))
			if !yield(member) {
				return
			}
		}
	}
}

// member follows names in any letter case. Where one is missing, the result has no raw.
func (n node) member(names ...string) node {
	if len(names) == 0 {
		return n
	}
	for m := range n.members() {
		if strings.EqualFold(m.name, names[0]) || m.name == filepath.ToSlash(names[0]) {
			return m.member(names[1:]...)
		}
	}
	return node{}
}

// word returns a string in lower case and without spaces around it, and "" for any other value.
func (n node) word() string {
	if n.raw.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, n.raw)
	return strings.ToLower(string(bytes.TrimSpace(text)))
}

// holdsMoreThan counts names and values at every depth.
func (n node) holdsMoreThan(limit int) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(n.raw), lenient)
	for limit >= 0 {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if token.Kind() != '}' && token.Kind() != ']' {
			limit--
		}
	}
	return true
}

// decode words its error without the value, which may be a secret.
func decode(raw []byte, into any) error {
	err := json.Unmarshal(raw, into, json.MatchCaseInsensitiveNames(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("at %.80s: %w", syntax.JSONPointer, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return errors.New(`want an object with a "command" or a "url"`)
		}
		return fmt.Errorf("the value at %.80s has the wrong type", semantic.JSONPointer)
	}
	return err
}
