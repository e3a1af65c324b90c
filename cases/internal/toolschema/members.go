package toolschema

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// membersOf reads an object in one pass, where Get takes one for each name. A name that is given twice is listed
// once, with its last value, or a walk would double at each level.
func membersOf(object message.JSON) (names []string, values map[string]message.JSON) {
	if object.Type() != "object" {
		return nil, nil
	}
	values = map[string]message.JSON{}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object.Raw),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = decoder.ReadToken() // It is the brace that Type saw.
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		name := token.String()
		value, valueErr := decoder.ReadValue()
		if err != nil || valueErr != nil {
			break
		}
		if !values[name].Exists() {
			names = append(names, name)
		}
		end := int(decoder.InputOffset())
		values[name] = message.JSON{Raw: object.Raw[end-len(value) : end : end]}
	}
	return names, values
}
