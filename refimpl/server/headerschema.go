package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"
)

const headerKeyword = "x-mcp-header"

// paramHeaders collects the x-mcp-header annotations of an input schema, and refuses those that a client would.
func paramHeaders(inputSchema jsontext.Value) ([]paramHeader, error) {
	var finder headerFinder
	var root any
	if err := json.Unmarshal(inputSchema, &root); err != nil {
		return nil, err
	}
	if object, _ := root.(map[string]any); object["type"] != "object" {
		return nil, errors.New(`type must be "object"`)
	}
	finder.visit(root, nil, true)
	return finder.found, finder.err
}

type headerFinder struct {
	found []paramHeader
	err   error
}

func (f *headerFinder) visit(node any, path []string, reachable bool) {
	if list, ok := node.([]any); ok {
		for _, item := range list {
			f.visit(item, nil, false)
		}
	}
	object, _ := node.(map[string]any)
	for keyword, value := range object {
		switch keyword {
		case headerKeyword:
			f.add(value, object["type"], path, reachable)
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			named, _ := value.(map[string]any)
			for name, subschema := range named {
				f.visit(subschema, append(slices.Clip(path), name), reachable && keyword == "properties")
			}
		case "const", "default", "enum", "examples":
		default:
			f.visit(value, nil, false)
		}
	}
}

func (f *headerFinder) add(annotation, valueType any, path []string, reachable bool) {
	suffix, _ := annotation.(string)
	name := "Mcp-Param-" + suffix
	switch {
	case !httpguts.ValidHeaderFieldName(suffix):
		f.err = fmt.Errorf("%s must be an HTTP token", headerKeyword)
	case !reachable || len(path) == 0:
		f.err = fmt.Errorf("%s must be on a property that is reached through properties alone", headerKeyword)
	case !isPrimitive(valueType):
		f.err = fmt.Errorf("%s must be on a string, an integer or a boolean", headerKeyword)
	case slices.ContainsFunc(f.found, func(other paramHeader) bool { return strings.EqualFold(other.name, name) }):
		f.err = fmt.Errorf("%s %q is used twice", headerKeyword, excerpt(suffix))
	default:
		f.found = append(f.found, paramHeader{name, path})
	}
}

func isPrimitive(valueType any) bool {
	if union, ok := valueType.([]any); ok && len(union) == 2 {
		return union[0] == "null" && isPrimitive(union[1]) || union[1] == "null" && isPrimitive(union[0])
	}
	return valueType == "string" || valueType == "integer" || valueType == "boolean"
}
