package listen

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

type object = map[string]any

// typedMethods gives the MCP method of each RPC.
var typedMethods = map[protoreflect.Name]string{
	"ListTools": "tools/list", "CallTool": "tools/call", "ListPrompts": "prompts/list", "GetPrompt": "prompts/get",
	"ListResources": "resources/list", "ListResourceTemplates": "resources/templates/list",
	"ReadResource": "resources/read",
	"Complete":     "completion/complete",
}

// take removes a member and returns it, or the zero value if it has another type.
func take[Value any](from object, name string) Value {
	value, _ := from[name].(Value)
	delete(from, name)
	return value
}

// decodeTyped gives a request of the typed service the shape of JSON-RPC, under the id of its stream.
func decodeTyped(path string, stream uint32, data []byte) (text []byte, known bool) {
	procedure := mcppb.TypedRPC(path)
	if procedure == nil {
		return nil, false
	}
	message, params := mcppb.New(procedure.Input()), object{}
	if proto.Unmarshal(data, message) != nil {
		return data, true
	}
	text, err := protojson.Marshal(message)
	if err != nil || json.Unmarshal(text, &params) != nil {
		return data, true
	}
	maps.Copy(params, take[object](params, "common"))
	maps.Copy(params, take[object](params, "request"))
	// The binding has the server supply these two.
	meta := object{"io.modelcontextprotocol/protocolVersion": "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": object{}}
	maps.Copy(meta, take[object](params, "metadata"))
	params["_meta"] = meta
	for _, kind := range []string{"prompt", "resource"} {
		if reference := take[object](params, kind+"Reference"); reference != nil {
			reference["type"], params["ref"] = "ref/"+kind, reference
		}
	}
	if argument, ok := params["argument"].(object); ok && argument["value"] == nil {
		argument["value"] = ""
	}
	answers, _ := params["inputResponses"].(object)
	for key, answer := range answers {
		answers[key] = inputResponse(answer.(object))
	}
	text, _ = json.Marshal(object{"jsonrpc": "2.0", "id": stream, "method": typedMethods[procedure.Name()],
		"params": params}, json.Deterministic(true))
	return text, true
}

func inputResponse(answer object) object {
	word := func(value, prefix string) string { return strings.ToLower(strings.TrimPrefix(value, prefix)) }
	if elicited := take[object](answer, "elicitResult"); elicited != nil {
		elicited["action"] = word(take[string](elicited, "type"), "ELICIT_TYPE_")
		return elicited
	}
	if roots := take[object](answer, "rootListResult"); roots != nil {
		return object{"roots": take[[]any](roots, "roots")}
	}
	sampled := take[object](answer, "samplingCreateMessageResult")
	if sampled == nil {
		return answer
	}
	message := take[object](sampled, "message")
	sampled["role"] = word(take[string](message, "role"), "ROLE_")
	for kind, value := range message {
		block := value.(object)
		if kind == "text" {
			block["text"] = take[string](block, "text")
		} else {
			text, _ := base64.StdEncoding.DecodeString(take[string](block, "data")) // protojson wrote it.
			block["data"] = strings.ToValidUTF8(string(text), "")
		}
		block["type"], sampled["content"] = kind, block
	}
	return sampled
}
