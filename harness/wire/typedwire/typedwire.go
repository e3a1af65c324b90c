// Package typedwire is the client side of the typed gRPC service. Unlike the other transports it has to translate:
// a JSON-RPC request becomes a protobuf message, and the reply becomes a response under the request's id.
// What the service cannot express ends as an Unfit event.
//
// A Raw message goes to the RPC in its Path as it is.
package typedwire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/internal/rpc"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

// procedures gives the RPC of each method, and the metadata that names its subject.
var procedures = map[string]struct{ name, routingKey string }{
	"tools/list":               {"ListTools", ""},
	"tools/call":               {"CallTool", "mcp_tool"},
	"prompts/list":             {"ListPrompts", ""},
	"prompts/get":              {"GetPrompt", "mcp_prompt"},
	"resources/list":           {"ListResources", ""},
	"resources/templates/list": {"ListResourceTemplates", ""},
	"resources/read":           {"ReadResource", "mcp_resource"},
	"completion/complete":      {"Complete", ""},
}

type request struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  members        `json:"params"`
}

type response struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  object         `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// New returns a Conn that makes one unary call for each request.
func New(endpoint wire.Endpoint, sink wire.Sink) wire.Conn {
	return rpc.New(endpoint, sink, func(ctx context.Context, message wire.Message) (rpc.Call, error) {
		if message.Raw {
			return newCall(message, mcppb.TypedRPC(message.Path), jsontext.Value("null")), nil
		}
		call, err := translate(ctx, message)
		if err != nil {
			err = fmt.Errorf("the typed gRPC service cannot carry this: %w", err)
		}
		return call, err
	})
}

func translate(ctx context.Context, message wire.Message) (rpc.Call, error) {
	if message.Body.Size < 0 {
		return rpc.Call{}, errors.New("the message has no end")
	}
	var text bytes.Buffer
	out := bufio.NewWriter(&text)
	if err := cmp.Or(message.Body.Write(ctx, out), out.Flush()); err != nil {
		return rpc.Call{}, err
	}
	var r request
	if json.Unmarshal(text.Bytes(), &r, json.RejectUnknownMembers(true)) != nil || r.Version != "2.0" || r.ID == nil {
		return rpc.Call{}, errors.New("it takes only well-formed requests")
	}
	procedure, ok := procedures[r.Method]
	if !ok {
		return rpc.Call{}, fmt.Errorf("it has no RPC for %.60q", r.Method)
	}
	method := mcppb.TypedRPC(procedure.name)
	data, err := encodeParams(r.Method, r.Params, mcppb.New(method.Input()))
	if err != nil {
		return rpc.Call{}, err
	}
	if name := message.Header.Get("Mcp-Name"); name != "" && procedure.routingKey != "" &&
		!strings.HasPrefix(name, "=?base64?") {
		message.Header.Add(procedure.routingKey, name)
	}
	message.Header.Del("Mcp-Name")
	message.Header.Del("Mcp-Method")
	message.Path = cmp.Or(message.Path, mcppb.TypedPrefix+procedure.name)
	message.Body = wire.Text(string(rpc.Prefix(len(data))) + string(data))
	return newCall(message, method, r.ID), nil
}

func newCall(message wire.Message, method protoreflect.MethodDescriptor, id jsontext.Value) rpc.Call {
	return rpc.Call{
		Message: message,
		Decode: func(data []byte) ([]byte, error) {
			if method == nil {
				return nil, errors.New("the service has no such RPC")
			}
			reply := mcppb.New(method.Output())
			if err := proto.Unmarshal(data, reply); err != nil {
				return nil, err
			}
			return json.Marshal(response{Version: "2.0", ID: id, Result: result(reply.ProtoReflect())},
				json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		},
		Explain: func(status int, trailer http.Header) []byte {
			failure := errorOf(status, trailer)
			if failure == nil {
				return nil
			}
			text, _ := json.Marshal(response{Version: "2.0", ID: id, Error: failure}) // Both values have been parsed.
			return text
		},
	}
}

var codeOfStatus = map[codes.Code]int{codes.InvalidArgument: -32602, codes.Unimplemented: -32601, codes.Internal: -32603}

// errorOf takes the most exact of the binding's three forms of an error. Other statuses stay what they are.
func errorOf(status int, trailer http.Header) jsontext.Value {
	var whole response
	if json.Unmarshal(rpc.ErrorResponse(status, trailer), &whole) == nil && whole.Error != nil {
		return whole.Error
	}
	code, err := strconv.Atoi(trailer.Get("Mcp-Error-Code"))
	if err != nil {
		if code = codeOfStatus[codes.Code(status)]; code == 0 {
			return nil
		}
	}
	text, _ := json.Marshal(object{"code": code, "message": strings.ToValidUTF8(trailer.Get("Grpc-Message"), "")},
		json.Deterministic(true))
	return text
}
