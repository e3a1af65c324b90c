package toolschema

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// maxRead bounds the bytes of subschemas that a reader goes through, as references can lead to one many times.
	maxRead = 16 << 20
	// leastRead is charged for a subschema however small it is.
	leastRead      = 2 << 10
	maxMergedDepth = 8
)

// Node is a subschema, together with what it refers to, all of its allOf and the first of its alternatives.
// It guides the choice of a value, and only Check says whether that fits.
type Node struct {
	keywords map[string]message.JSON
	// Names lists the Properties in the order of the schema.
	Names      []string
	Properties map[string]message.JSON
	Required   []string
	// Alternatives are those that were not taken.
	Alternatives []message.JSON
}

// Get returns the value of a keyword.
func (n Node) Get(keyword string) message.JSON { return n.keywords[keyword] }

// Type returns the first type other than null, or "" if any will do.
func (n Node) Type() string {
	kinds := append(n.Get("type").Texts(), n.Get("type").Text())
	switch i := slices.IndexFunc(kinds, func(kind string) bool { return kind != "" && kind != "null" }); {
	case i >= 0:
		return kinds[i]
	case slices.Contains(kinds, "null"):
		return "null"
	case len(n.Names)+len(n.Required) > 0:
		return "object"
	case n.Get("items").Exists():
		return "array"
	}
	return ""
}

// Item returns the subschema for one element of an array.
func (n Node) Item(index int) message.JSON {
	if tuple := append(n.Get("prefixItems").Items(), n.Get("items").Items()...); index < len(tuple) {
		return tuple[index]
	}
	return n.Get("items")
}

// Examples returns the values that the schema suggests.
func (n Node) Examples() []message.JSON {
	return slices.DeleteFunc(append(n.Get("examples").Items(), n.Get("example"), n.Get("default")),
		func(value message.JSON) bool { return !value.Exists() || value.Type() == "null" })
}

// Reader finds the nodes of one schema. Once its budget is spent they are all empty.
type Reader struct {
	root message.JSON
	read int
	// targets holds what the references seen so far lead to.
	targets map[string]message.JSON
}

// NewReader takes the schema in which references are looked up.
func NewReader(root message.JSON) *Reader {
	return &Reader{root: root, targets: map[string]message.JSON{"#": root}}
}

// Node reads a subschema.
func (r *Reader) Node(schema message.JSON) Node {
	n := Node{keywords: map[string]message.JSON{}, Properties: map[string]message.JSON{}}
	r.merge(&n, schema, 0)
	return n
}

func (r *Reader) merge(n *Node, schema message.JSON, depth int) {
	if r.read += max(len(schema.Raw), leastRead); r.read > maxRead || depth > maxMergedDepth {
		return
	}
	_, keywords := membersOf(schema)
	for keyword, value := range keywords {
		if !n.keywords[keyword].Exists() {
			n.keywords[keyword] = value
		}
	}
	names, properties := membersOf(keywords["properties"])
	for _, name := range names {
		if !n.Properties[name].Exists() {
			n.Names, n.Properties[name] = append(n.Names, name), properties[name]
		}
	}
	n.Required = append(n.Required, keywords["required"].Texts()...)
	parts := keywords["allOf"].Items()
	if reference := keywords["$ref"].Text(); strings.HasPrefix(reference, "#") {
		parts = append(parts, r.target(reference))
	}
	alternatives := slices.DeleteFunc(append(keywords["anyOf"].Items(), keywords["oneOf"].Items()...),
		func(alternative message.JSON) bool { return alternative.Get("type").Text() == "null" })
	if len(alternatives) > 0 {
		parts, n.Alternatives = append(parts, alternatives[0]), append(n.Alternatives, alternatives[1:]...)
	}
	for _, part := range parts {
		r.merge(n, part, depth+1)
	}
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

func (r *Reader) target(reference string) message.JSON {
	target, known := r.targets[reference]
	if known {
		return target
	}
	target = r.root
	for name := range strings.SplitSeq(strings.TrimPrefix(reference, "#/"), "/") {
		// One pass is a small part of what merge charges for as many bytes.
		if r.read += len(target.Raw) / 16; r.read > maxRead || !target.Exists() {
			return message.JSON{}
		}
		if index := (message.JSON{Raw: []byte(name)}); target.Type() == "array" {
			target = target.At(max(index.Int(), 0))
		} else {
			target = target.Get(pointerUnescapes.Replace(name))
		}
	}
	r.targets[reference] = target
	return target
}
