package toolinput

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	maxPlaces     = 100
	maxPlaceDepth = 5
)

// place is one value within the arguments, or a member that they could have.
type place struct {
	// label is such as edits[0].text, and path holds the names in it.
	label string
	path  []string
	// schema is the subschema, and node what it comes to.
	schema message.JSON
	node   toolschema.Node
	// value is absent for an optional member that is left out.
	value             message.JSON
	role              role
	member, mandatory bool
	// with returns all the arguments with another value here. An absent one leaves the member out.
	with func(message.JSON) message.JSON
}

// kind is the type of the value, or else the one that the schema asks for.
func (p place) kind() string {
	if p.value.Exists() && p.value.Type() != "null" {
		return p.value.Type()
	}
	if p.node.Type() == "integer" {
		return "number"
	}
	return p.node.Type()
}

func (p place) isChoice() bool { return p.node.Get("enum").Exists() || p.node.Get("const").Exists() }

// isFreeText reports whether a string of any form may stand here.
func (p place) isFreeText() bool {
	return (p.kind() == "string" || p.kind() == "") && !p.isChoice() &&
		toolschema.Formatted(p.node.Get("format").Text()) == ""
}

// places returns the outer ones first. Of an array it takes the first element. It leaves out where a read-only tool
// saves its result, since any other value there would make or replace a file.
func (t *Tool) places(arguments message.JSON) []place {
	found := []place{{node: t.reader.Node(t.schema), value: arguments,
		with: func(value message.JSON) message.JSON { return value }}}
	for i := 0; i < len(found) && len(found) <= maxPlaces; i++ {
		for _, inner := range t.inside(found[i]) {
			inner.node = t.reader.Node(inner.schema)
			if t.effect == readOnly && namesOutput(inner.path, inner.node) {
				continue
			}
			inner.role = roleOf(inner.path, inner.node, inner.value)
			// Where files are about, any text or list of texts may name one.
			if inner.role == plain && t.effect != readOnly && t.usesFiles && (inner.isFreeText() || inner.kind() == "array") {
				inner.role = location
			}
			found = append(found, inner)
		}
	}
	return found[1:min(len(found), maxPlaces+1)]
}

// inside enters only what a tool's safety allows to be filled in, and names only members that the schema or the user
// has named as arguments.
func (t *Tool) inside(outer place) (inner []place) {
	value := outer.value
	if len(outer.path) >= maxPlaceDepth || strings.Count(outer.label, "[") >= maxPlaceDepth {
		return nil
	}
	if t.effect == readOnly && outer.role != address && (!value.Exists() || value.Canonical() == "[]") {
		guide := t.guide(t.values)
		guide.FillsObjects = true
		value = guide.Build(t.reader, outer.path, outer.schema)
	}
	if items := value.Items(); len(items) > 0 {
		return []place{{label: outer.label + "[0]", path: outer.path, schema: outer.node.Item(0), value: items[0],
			mandatory: true, with: func(item message.JSON) message.JSON {
				return outer.with(toolschema.Encode(append([]message.JSON{item}, items[1:]...)))
			}}}
	}
	if value.Type() != "object" {
		return nil
	}
	names := outer.node.Names
	if len(names) == 0 && outer.label == "" {
		names = value.Names()
	}
	for _, name := range names[:min(len(names), maxPlaces)] {
		inner = append(inner, place{label: strings.TrimPrefix(fmt.Sprintf("%s.%.60s", outer.label, name), "."),
			path: append(slices.Clip(outer.path), name), schema: outer.node.Properties[name], value: value.Get(name),
			member: true, mandatory: slices.Contains(outer.node.Required, name),
			with: func(member message.JSON) message.JSON {
				members := Members(value)
				if members[name] = member; !member.Exists() {
					delete(members, name)
				}
				return outer.with(toolschema.Encode(members))
			}})
	}
	return inner
}

// Members returns those of an object, each as it is spelt.
func Members(object message.JSON) message.Object {
	members := message.Object{}
	for _, name := range object.Names() {
		members[name] = object.Get(name)
	}
	return members
}
