package hostconfig

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	tomlLine = lazy.Regexp(`(?m)^[ \t]*(#|\[\[?[ \t]*["']?[A-Za-z_]|[\w."'-]+[ \t]*=)`)
	// quotedCharacter is where the parser's words show a piece of the file.
	quotedCharacter = lazy.Regexp(`(?s)( but got|:)? U\+[0-9A-F]+( '.')?`)
)

// isTOML looks past the first line, so that a broken file is still reported in the terms of its own syntax.
func isTOML(data []byte) bool {
	rest := bytes.TrimSpace(data)
	for length := commentLength(rest); length > 0; length = commentLength(rest) {
		rest = bytes.TrimSpace(rest[length:])
	}
	return !bytes.HasPrefix(rest, []byte("{")) && tomlLine().Match(rest)
}

// parseTOML returns the servers of Codex as JSON, each on the line that it has in the file, and drops all else.
// It drives the library's parser, because the library's decoder takes quadratic time and gives no lines or order.
func parseTOML(data []byte) (node, error) {
	if err := checkTOMLBounds(data); err != nil {
		return node{}, err
	}
	var parser unstable.Parser
	tree := tomlTree{data: data, root: &tomlValue{}}
	table := tree.root
	for parser.Reset(data); tree.err == nil && parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			tree.assign(table, expression)
		} else {
			table = tree.open(expression)
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		return node{}, fmt.Errorf("%s: not valid TOML: %s; look for a missing quote, comma or bracket, a curly "+
			"quote, a backslash that is not doubled, a no-break space or a ``` fence",
			place(data, int(parser.Range(syntax.Highlight).Offset)),
			quotedCharacter().ReplaceAllString(syntax.Message, ""))
	}
	if tree.err != nil {
		return node{}, tree.err
	}
	tree.write(tree.root)
	return node{line: 1, raw: tree.json, rawLine: 1}, nil
}

// tomlValue is a table, an array or, if it has text, a scalar.
type tomlValue struct {
	name          string
	offset, depth int
	text          jsontext.Value
	array         bool
	// headed is set once a table has had its header.
	headed bool
	// children keeps a name that is given twice, which the reading of the JSON then reports.
	children []*tomlValue
	// tables holds the children that a later line may add to.
	tables map[string]*tomlValue
}

type tomlTree struct {
	data   []byte
	root   *tomlValue
	values int
	err    error

	json []byte
	// written is the offset in data up to which json has the line breaks.
	written int
}

// add returns nil for what is dropped, as do the methods that call it.
func (t *tomlTree) add(parent *tomlValue, name []byte, offset int) *tomlValue {
	if parent == nil || t.err != nil || parent == t.root && !bytes.EqualFold(name, []byte(codexKey)) {
		return nil
	}
	if t.values++; t.values > maxValues {
		t.err = tooManyValues(place(t.data, offset), strconv.Quote(codexKey))
	} else if parent.depth == maxDepth {
		t.err = tooDeep(t.data, offset)
	}
	child := &tomlValue{name: string(name), offset: offset, depth: parent.depth + 1}
	parent.children = append(parent.children, child)
	return child
}

func (t *tomlTree) addTable(parent *tomlValue, key *unstable.Node) *tomlValue {
	child := t.add(parent, key.Data, int(key.Raw.Offset))
	if child != nil {
		if parent.tables == nil {
			parent.tables = map[string]*tomlValue{}
		}
		parent.tables[child.name] = child
	}
	return child
}

// descend follows a dotted key, and returns its last part with the table that has it.
func (t *tomlTree) descend(table *tomlValue, keys unstable.Iterator) (*tomlValue, *unstable.Node) {
	for table != nil && keys.Next() && !keys.IsLast() {
		switch known := table.tables[string(keys.Node().Data)]; {
		case known == nil:
			table = t.addTable(table, keys.Node())
		case known.array:
			table = known.children[len(known.children)-1]
		default:
			table = known
		}
	}
	return table, keys.Node()
}

// open returns the table that a header begins.
func (t *tomlTree) open(header *unstable.Node) *tomlValue {
	parent, key := t.descend(t.root, header.Key())
	if parent == nil {
		return nil
	}
	array, table := header.Kind == unstable.ArrayTable, parent.tables[string(key.Data)]
	if table == nil || table.array != array || table.headed && !array {
		if table = t.addTable(parent, key); table == nil {
			return nil
		}
	}
	if table.headed, table.array = true, array; array {
		return t.add(table, nil, int(key.Raw.Offset))
	}
	return table
}

func (t *tomlTree) assign(table *tomlValue, pair *unstable.Node) {
	if parent, key := t.descend(table, pair.Key()); parent != nil {
		t.fill(t.add(parent, key.Data, int(key.Raw.Offset)), pair.Value())
	}
}

func (t *tomlTree) fill(value *tomlValue, from *unstable.Node) {
	if value == nil {
		return
	}
	switch from.Kind {
	case unstable.InlineTable:
		for pairs := from.Children(); pairs.Next(); {
			t.assign(value, pairs.Node())
		}
	case unstable.Array:
		value.array = true
		for items := from.Children(); items.Next(); {
			t.fill(t.add(value, nil, value.offset), items.Node())
		}
	default:
		value.text = scalarJSON(from)
	}
}

func scalarJSON(from *unstable.Node) jsontext.Value {
	text := string(from.Data)
	switch from.Kind {
	case unstable.Bool:
		return jsontext.Value(text)
	case unstable.Integer:
		if number, err := strconv.ParseInt(text, 0, 64); err == nil {
			return strconv.AppendInt(nil, number, 10)
		}
	case unstable.Float:
		text = strings.ReplaceAll(text, "_", "")
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // The parser has checked the UTF-8.
	return quoted
}

func (t *tomlTree) write(value *tomlValue) {
	if value.text != nil {
		t.json = append(t.json, value.text...)
		return
	}
	brackets := "{}"
	if value.array {
		brackets = "[]"
	}
	t.json = append(t.json, brackets[0])
	for i, child := range value.children {
		if i > 0 {
			t.json = append(t.json, ',')
		}
		// A table inside a server may stand after later servers.
		if child.depth <= 2 && child.offset > t.written {
			t.json = append(t.json, strings.Repeat("\n", countLines(t.data[t.written:child.offset]))...)
			t.written = child.offset
		}
		if !value.array {
			t.json, _ = jsontext.AppendQuote(t.json, child.name)
			t.json = append(t.json, ':')
		}
		t.write(child)
	}
	t.json = append(t.json, brackets[1])
}
