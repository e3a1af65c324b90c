package survey

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
)

// constraint is a keyword with a value that stands nowhere else in the tool.
type constraint struct {
	of    string
	value any
}

var constraints = map[string]constraint{
	"default": {"string", "preset"}, "pattern": {"string", "^[a-f]+$"}, "format": {"string", "date-time"},
	"const": {"string", "fixed"}, "minLength": {"string", 101}, "maxLength": {"string", 102},
	"minimum": {"integer", 103}, "maximum": {"integer", 104}, "exclusiveMinimum": {"integer", 105},
	"exclusiveMaximum": {"integer", 106}, "minItems": {"array", 107}, "maxItems": {"array", 108},
}

// LostKeywords surveys a tool with an argument for each common constraint. It returns those whose value the model got
// neither in the schema nor in the description.
func LostKeywords(t *harness.T) (sight Sight, lost []string) {
	keywords, properties := slices.Sorted(maps.Keys(constraints)), object{}
	for i, keyword := range keywords {
		schema := object{"type": constraints[keyword].of, keyword: constraints[keyword].value}
		if constraints[keyword].of == "array" {
			schema["items"] = object{"type": "string"}
		}
		properties[string(rune('a'+i))] = schema
	}
	sight = Take(t, Probe{What: "common constraints",
		Tools: []object{{"name": "bounded", "inputSchema": object{"type": "object", "properties": properties}}}})[0]
	if sight.Offered[0] == nil {
		return sight, nil
	}
	return sight, slices.DeleteFunc(keywords, func(keyword string) bool {
		return Mentions(sight.Offered[0], strings.Trim(message.Encode(constraints[keyword].value), `"`))
	})
}

// Mentions reports whether a text stands anywhere in what the model is told of a tool.
func Mentions(tool *model.Tool, text string) bool {
	return strings.Contains(tool.Description+string(tool.Schema.Raw), text)
}
