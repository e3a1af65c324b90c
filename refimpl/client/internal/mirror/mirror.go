// Package mirror copies parts of a request into its headers, as revision 2026-07-28 requires.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#request-metadata.
package mirror

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"
)

const annotation = "x-mcp-header"

// Param is a tool argument that is mirrored.
type Param struct {
	header string
	path   []string
}

// subjects names the member that Mcp-Name repeats.
var subjects = map[string]string{
	"tools/call": "name", "prompts/get": "name", "resources/read": "uri",
	"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId",
}

// Headers returns Mcp-Method, Mcp-Name and the Mcp-Param fields for a request.
func Headers(method string, params map[string]jsontext.Value, mirrored []Param) (http.Header, error) {
	if encode(method) != method {
		return nil, errors.New("the method cannot be written in a header")
	}
	header := http.Header{"Mcp-Method": {method}}
	if subject, ok := subjects[method]; ok {
		if name, err := jsontext.AppendUnquote(nil, params[subject]); err == nil {
			header.Set("Mcp-Name", encode(string(name)))
		}
	}
	var arguments any
	if len(mirrored) == 0 || json.Unmarshal(params["arguments"], &arguments) != nil {
		return header, nil
	}
	for _, param := range mirrored {
		value := arguments
		for _, name := range param.path {
			object, _ := value.(map[string]any)
			value = object[name]
		}
		switch value := value.(type) {
		case string:
			header.Set(param.header, encode(value))
		case bool:
			header.Set(param.header, strconv.FormatBool(value))
		case float64:
			if math.Abs(value) >= 1<<53 {
				return nil, fmt.Errorf("the number for %s is outside the safe range of integers", param.header)
			}
			header.Set(param.header, strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
	return header, nil
}

func encode(value string) string {
	const opening, closing = "=?base64?", "?="
	plain := strings.Trim(value, " ") == value &&
		!strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' })
	if plain && (!strings.HasPrefix(value, opening) || !strings.HasSuffix(value, closing)) {
		return value
	}
	return opening + base64.StdEncoding.EncodeToString([]byte(value)) + closing
}

// Params finds the annotations in an input schema, or says why its tool must be rejected. The reason quotes nothing.
func Params(inputSchema jsontext.Value) ([]Param, error) {
	var root any
	if json.Unmarshal(inputSchema, &root) != nil {
		// A number beyond float64 is legal in a schema, and matters only if there is something to find.
		if bytes.Contains(inputSchema, []byte(annotation)) {
			return nil, errors.New("the input schema cannot be read")
		}
		return nil, nil
	}
	found := map[string]Param{}
	if err := collect(root, []string{}, found); err != nil {
		return nil, fmt.Errorf("%s %w", annotation, err)
	}
	return slices.Collect(maps.Values(found)), nil
}

// collect walks a subschema. path is nil once the walk has left the chain of properties keywords.
func collect(node any, path []string, found map[string]Param) (err error) {
	if list, ok := node.([]any); ok {
		for _, item := range list {
			err = cmp.Or(err, collect(item, nil, found))
		}
	}
	keywords, _ := node.(map[string]any)
	for keyword, value := range keywords {
		switch keyword {
		case annotation:
			err = cmp.Or(err, record(value, keywords["type"], path, found))
		case "const", "default", "enum", "examples": // These hold instances, not schemas.
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			subschemas, _ := value.(map[string]any)
			for name, subschema := range subschemas {
				var below []string
				if keyword == "properties" && path != nil {
					below = slices.Concat(path, []string{name})
				}
				err = cmp.Or(err, collect(subschema, below, found))
			}
		default:
			err = cmp.Or(err, collect(value, nil, found))
		}
	}
	return err
}

func record(value, declaredType any, path []string, found map[string]Param) error {
	name, _ := value.(string)
	_, taken := found[strings.ToLower(name)]
	types, isUnion := declaredType.([]any)
	if !isUnion {
		types = []any{declaredType}
	}
	types = slices.DeleteFunc(slices.Clone(types), func(t any) bool { return t == "null" })
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("is not an HTTP token")
	case taken:
		return errors.New("is not unique")
	case len(path) == 0:
		return errors.New("is not on a chain of properties")
	case len(types) == 0 || slices.ContainsFunc(types,
		func(t any) bool { return t != "string" && t != "integer" && t != "boolean" }):
		return errors.New("is not on a string, an integer or a boolean")
	}
	found[strings.ToLower(name)] = Param{"Mcp-Param-" + name, path}
	return nil
}
