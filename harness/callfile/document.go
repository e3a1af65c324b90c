package callfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Error is a fault in the file, with its place from 1:1.
type Error struct {
	Line, Column int
	Cause        string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Cause) }

func errorAt(node *yaml.Node, format string, arguments ...any) error {
	return &Error{node.Line, node.Column, fmt.Sprintf(format, arguments...)}
}

// readDocument returns the file's one value, once that is known to be small enough to walk.
func readDocument(data []byte) (root *yaml.Node, err error) {
	// Not all JSON is YAML to the library, which refuses the surrogate pairs that Python writes.
	if jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
		root, err = jsonNode(jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true)), newCursor(data))
	} else {
		root, err = yamlNode(data)
	}
	if err != nil {
		return nil, err
	}
	left := maxExpandedBytes
	return root, vet(root, nil, 0, &left)
}

func yamlNode(data []byte) (*yaml.Node, error) {
	var only *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && only == nil:
			return nil, &Error{1, 1, `the file is empty; it begins with "steps:", and a step with "- tool: NAME"`}
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, syntaxError(decoder, data, err)
		case isNull(document.Content[0]):
		case only != nil:
			return nil, errorAt(&document, "a second YAML document begins; a calls file is one")
		default:
			only = document.Content[0]
		}
	}
}

var libraryPrefix = lazy.Regexp(`^yaml: (line \d+: )?`)

// syntaxError takes the place from the library's parser, as its message has no column and often an earlier line.
func syntaxError(decoder *yaml.Decoder, data []byte, err error) error {
	field := func(path ...string) int {
		value := reflect.ValueOf(decoder)
		for _, name := range append([]string{"parser"}, path...) {
			if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
				return 0
			}
			value = value.FieldByName(name)
		}
		if !value.CanInt() {
			return 0
		}
		return int(value.Int())
	}
	found := &Error{field("parser", "problem_mark", "line") + 1, field("parser", "problem_mark", "column") + 1,
		libraryPrefix().ReplaceAllString(err.Error(), "")}
	line, column := field("parser", "context_mark", "line")+1, field("parser", "context_mark", "column")+1
	const noError, readerError = 0, 2
	switch field("parser", "error") {
	case noError: // An alias with no anchor.
		found.Line, found.Column = field("event", "start_mark", "line")+1, field("event", "start_mark", "column")+1
		found.Cause += "; put a text that begins with * in quotes"
	case readerError:
		found.Line, found.Column = newCursor(data).moveTo(field("parser", "problem_offset"))
		found.Cause += "; save the file as UTF-8 text"
	default:
		if line > 1 && line != found.Line {
			found.Cause += fmt.Sprintf(", in what begins at %d:%d", line, column)
		}
		found.Cause += "; look for a text that needs 'single quotes', a wrong indent, a tab, a no-break space, " +
			"a // comment or a ``` fence"
	}
	return found
}

// cursor turns rising offsets into places.
type cursor struct {
	data                 []byte
	offset, line, column int
}

func newCursor(data []byte) *cursor { return &cursor{data: data, line: 1, column: 1} }

func (c *cursor) moveTo(offset int) (line, column int) {
	for ; c.offset < min(offset, len(c.data)); c.offset++ {
		if c.data[c.offset] == '\n' {
			c.line, c.column = c.line+1, 1
		} else if utf8.RuneStart(c.data[c.offset]) {
			c.column++
		}
	}
	return c.line, c.column
}

func jsonNode(decoder *jsontext.Decoder, at *cursor) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	node.Line, node.Column = at.moveTo(len(at.data) - len(bytes.TrimLeft(at.data[decoder.InputOffset():], " \t\r\n,:")))
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, errorAt(node, "%v", err)
	}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	case '"':
		node.Style = yaml.DoubleQuotedStyle
		fallthrough
	default:
		node.Value = token.String()
		return node, nil
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		child, err := jsonNode(decoder, at)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = decoder.ReadToken()
	return node, err
}

const noBreakSpace = "\u00a0"

// vet refuses a document that is too large or deep with its aliases written out, for which it blames the outermost
// alias, and one in which a pasted space would turn a key into a text.
func vet(node, alias *yaml.Node, depth int, left *int) error {
	blamed := node
	if alias != nil {
		blamed = alias
	}
	if *left -= len(node.Value) + 2; *left < 0 {
		return errorAt(blamed, "aliases make the file larger than 4 MiB")
	}
	if depth > maxDepth {
		return errorAt(blamed, "this is nested more than %d deep, or is an alias within its own anchor", maxDepth)
	}
	if node.Kind == yaml.ScalarNode && node.Style == 0 &&
		(strings.HasPrefix(node.Value, noBreakSpace) || strings.Contains(node.Value, ":"+noBreakSpace)) {
		return errorAt(node, "this has a no-break space where YAML needs a plain one; replace it, or use quotes")
	}
	if node.Kind == yaml.AliasNode {
		return vet(node.Alias, blamed, depth+1, left)
	}
	for _, child := range node.Content {
		if err := vet(child, alias, depth+1, left); err != nil {
			return err
		}
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0 &&
		slices.Contains([]string{"", "~", "null", "Null", "NULL"}, node.Value)
}

// member is an entry of a mapping. Its name is the key in the form in which keys are compared.
type member struct {
	name       string
	key, value *yaml.Node
}

// membersOf returns the entries of a mapping, and then those that a << merges into it.
func membersOf(mapping *yaml.Node, normal func(string) string) ([]member, error) {
	var members, merged []member
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := resolved(pair[0]), resolved(pair[1])
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(pair[0], "a key must be a text; put it in quotes")
		}
		// YAML reads {id:7} and the end of {text: milk, eggs} as keys with no value.
		if mapping.Style&yaml.FlowStyle != 0 && isNull(value) && value.Value == "" {
			return nil, errorAt(pair[0], `this key has no value; write "key: value", with quotes around a text that has a comma`)
		}
		name := normal(key.Value)
		if line, given := lines[name]; given {
			return nil, errorAt(pair[0], "the key %.60q is already given on line %d", key.Value, line)
		}
		if lines[name] = key.Line; key.Tag != "!!merge" {
			members = append(members, member{name, key, value})
			continue
		}
		for _, source := range itemsOf(value) {
			if source.Kind != yaml.MappingNode {
				return nil, errorAt(pair[1], `<< takes "key: value" pairs, or an alias of them`)
			}
			more, err := membersOf(source, normal)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		}
	}
	for _, m := range merged {
		if _, given := lines[m.name]; !given {
			members, lines[m.name] = append(members, m), m.key.Line
		}
	}
	return members, nil
}

// itemsOf takes what is no list for a list of one.
func itemsOf(node *yaml.Node) (items []*yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	for _, item := range node.Content {
		items = append(items, resolved(item))
	}
	return items
}
