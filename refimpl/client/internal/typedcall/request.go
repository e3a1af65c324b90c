// Package typedcall converts a client's requests to the messages of the typed gRPC service, and their responses back.
package typedcall

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-conform/mcp-conform/internal/mcppb"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/typed"
)

// Call is one RPC, with an empty response to decode into.
type Call struct {
	Path              string
	Routing           http.Header
	Request, Response proto.Message
}

var rpcNames = map[string]string{
	"resources/list": "ListResources", "resources/read": "ReadResource",
	"resources/templates/list": "ListResourceTemplates",
	"prompts/list":             "ListPrompts", "prompts/get": "GetPrompt",
	"tools/list": "ListTools", "tools/call": "CallTool",
	"completion/complete": "Complete",
}

type object = map[string]any

// New fails with errors.ErrUnsupported for a method that has no RPC, and otherwise for params that it cannot hold.
func New(method string, params map[string]jsontext.Value) (Call, error) {
	rpc, ok := typed.Lookup(rpcNames[method])
	if !ok {
		return Call{}, errors.ErrUnsupported
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		return Call{}, err
	}
	fields, err := typed.DecodeResult(encoded)
	if err != nil {
		return Call{}, err
	}
	call := Call{mcppb.TypedPrefix + rpcNames[method], http.Header{}, rpc.Request, rpc.Response}
	target := subject(fields)
	if reference, ok := fields["ref"].(object); ok {
		target = subject(reference)
	}
	// Routing metadata is optional, and has no encoded form.
	if rpc.RoutingKey != "" && target != "" &&
		!strings.ContainsFunc(target, func(c rune) bool { return c <= ' ' || c > '~' }) {
		call.Routing.Set(rpc.RoutingKey, target)
	}
	if encoded, err = json.Marshal(reshapeParams(method, fields)); err != nil {
		return Call{}, err
	}
	return call, protojson.Unmarshal(encoded, call.Request)
}

// reshapeParams gives params the form in which protojson reads the request. That refuses what has no field.
func reshapeParams(method string, params object) object {
	common := object{"metadata": take(params, "_meta"), "requestState": take(params, "requestState")}
	if answers, ok := take(params, "inputResponses").(object); ok {
		for key, answer := range answers {
			fields, _ := answer.(object)
			answers[key] = reshapeAnswer(fields)
		}
		common["inputResponses"] = answers
	}
	if method == "tools/call" {
		params = object{"request": params}
	}
	if reference, ok := take(params, "ref").(object); ok {
		if take(reference, "type") == "ref/prompt" {
			params["promptReference"] = reference
		} else {
			params["resourceReference"] = reference
		}
	}
	params["common"] = common
	return params
}

func reshapeAnswer(answer object) object {
	switch {
	case answer["action"] != nil:
		answer["type"] = enumName("ELICIT_TYPE_", take(answer, "action"))
		return object{"elicitResult": answer}
	case answer["role"] == nil:
		return object{"rootListResult": answer}
	}
	content := take(answer, "content")
	if blocks, ok := content.([]any); ok && len(blocks) == 1 {
		content = blocks[0]
	}
	block, _ := content.(object)
	if data, ok := block["data"].(string); ok {
		block["data"] = []byte(data) // The field holds the Base64 text.
	}
	if meta := take(block, "_meta"); meta != nil {
		block["metadata"] = meta
	}
	if annotations, ok := block["annotations"].(object); ok {
		audience, _ := annotations["audience"].([]any)
		for i, role := range audience {
			audience[i] = enumName("ROLE_", role)
		}
	}
	answer["message"] = object{"role": enumName("ROLE_", take(answer, "role")), fmt.Sprint(take(block, "type")): block}
	return object{"samplingCreateMessageResult": answer}
}

func enumName(prefix string, value any) string { return prefix + strings.ToUpper(fmt.Sprint(value)) }

func take(from object, name string) any {
	value := from[name]
	delete(from, name)
	return value
}

func subject(fields object) string {
	name, _ := fields["name"].(string)
	uri, _ := fields["uri"].(string)
	return cmp.Or(name, uri)
}
