package toolschema

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const maxDepth = 32

// Annotation is one x-mcp-header in an input schema.
type Annotation struct {
	// Name is the value of the annotation, and Type that of the property beside it.
	Name, Type message.JSON
	// Path holds the property names that lead to it. It is empty if anything else does.
	Path []string
}

// Annotations finds x-mcp-header wherever a subschema can stand, and not in data such as a default.
func Annotations(schema message.JSON) (found []Annotation) {
	var visit func(schema message.JSON, path []string, reachable bool, depth int)
	visit = func(schema message.JSON, path []string, reachable bool, depth int) {
		if depth > maxDepth {
			return
		}
		keywords, values := membersOf(schema)
		for _, keyword := range keywords {
			switch keyword {
			case "x-mcp-header":
				if !reachable {
					path = nil
				}
				found = append(found, Annotation{values[keyword], values["type"], path})
			case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
				names, members := membersOf(values[keyword])
				for _, name := range names[:min(len(names), maxValues)] {
					visit(members[name], append(slices.Clip(path), name), reachable && keyword == "properties", depth+1)
				}
			case "items", "prefixItems", "contains", "additionalProperties", "unevaluatedItems", "unevaluatedProperties",
				"propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
				value := values[keyword]
				for _, child := range append(value.Items(), value) {
					visit(child, nil, false, depth+1)
				}
			}
		}
	}
	visit(schema, nil, true, 0)
	return found
}
