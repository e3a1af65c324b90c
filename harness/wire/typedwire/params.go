package typedwire

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// members is a JSON object on its way from MCP's shape to that of protojson. A value that does not have the
// expected shape is left as it is, for protojson to refuse.
type members map[string]jsontext.Value

func membersOf(value jsontext.Value) members {
	var m members
	if json.Unmarshal(value, &m) != nil {
		return nil
	}
	return m
}

func (m members) value() jsontext.Value {
	text, _ := json.Marshal(m) // Its values have been parsed.
	return text
}

func (m members) take(name string) jsontext.Value {
	value := m[name]
	delete(m, name)
	return value
}

func (m members) takeText(name string) (text string) {
	_ = json.Unmarshal(m.take(name), &text) // Any other value is no known name.
	return text
}

func (m members) put(name string, value jsontext.Value) {
	if value != nil {
		m[name] = value
	}
}

// nest moves members into an object of their own.
func (m members) nest(under string, names ...string) {
	inner := members{}
	for _, name := range names {
		inner.put(name, m.take(name))
	}
	m[under] = inner.value()
}

func enumValue(prefix, name string) jsontext.Value {
	return jsontext.Value(strconv.Quote(prefix + strings.ToUpper(name)))
}

func encodeParams(method string, params members, message proto.Message) ([]byte, error) {
	if params == nil {
		params = members{}
	}
	params.put("metadata", params.take("_meta"))
	if answers := membersOf(params["inputResponses"]); answers != nil {
		for key, answer := range answers {
			answers[key] = inputResponse(answer)
		}
		params["inputResponses"] = answers.value()
	}
	params.nest("common", "metadata", "inputResponses", "requestState")
	switch ref := membersOf(params["ref"]); {
	case method == "tools/call":
		params.nest("request", "name", "arguments")
	case ref != nil:
		delete(params, "ref")
		params[strings.TrimPrefix(ref.takeText("type"), "ref/")+"Reference"] = ref.value()
	}
	text := params.value()
	if !fitsDoubles(text) {
		return nil, errors.New("its numbers are doubles")
	}
	if protojson.Unmarshal(text, message) != nil {
		return nil, errors.New("its messages have no room for these params")
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

func fitsDoubles(text jsontext.Value) bool {
	const exactDigits = 15
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return true
		}
		if token.Kind() != '0' {
			continue
		}
		number := token.String()
		if double, _ := strconv.ParseFloat(number, 64); len(number) > exactDigits &&
			!strings.ContainsAny(number, ".eE") && strconv.FormatFloat(double, 'f', 0, 64) != number {
			return false
		}
	}
}

func inputResponse(value jsontext.Value) jsontext.Value {
	answer := membersOf(value)
	switch {
	case answer["action"] != nil:
		answer["type"] = enumValue("ELICIT_TYPE_", answer.takeText("action"))
		return members{"elicitResult": answer.value()}.value()
	case answer["roots"] != nil:
		return members{"rootListResult": value}.value()
	case membersOf(answer["content"]) != nil:
		content := membersOf(answer.take("content"))
		kind := content.takeText("type")
		if content["data"] != nil {
			// The field holds the base64 text itself, which protojson takes in base64 again.
			content["data"], _ = json.Marshal([]byte(content.takeText("data")))
		}
		answer["message"] = members{"role": enumValue("ROLE_", answer.takeText("role")), kind: content.value()}.value()
		return members{"samplingCreateMessageResult": answer.value()}.value()
	}
	return value
}
