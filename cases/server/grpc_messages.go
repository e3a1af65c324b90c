package server

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

const (
	// jsonRPCField holds the JSON in a message of the tunnel.
	jsonRPCField = 1
	// unknownField is in no message of the bindings, so a decoder skips it.
	unknownField = 1000
)

// fieldHead is the tag and the length of a field that holds bytes or a message.
func fieldHead(number protowire.Number, length int) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.BytesType), uint64(length)))
}

func protoField(number protowire.Number, content string) string {
	return fieldHead(number, len(content)) + content
}

func lengthPrefix(length uint32) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, length))
}

func prefixed(message string) string { return lengthPrefix(uint32(len(message))) + message }

var typedListRPCs = map[string]string{"tools/list": "ListTools", "prompts/list": "ListPrompts",
	"resources/list": "ListResources"}

// rawCall sends bytes in place of the gRPC message of a control request.
func rawCall(t *harness.T, control *asclient.Request, bytes wire.Payload) *asclient.Request {
	if control.Raw = true; t.Transport() == wire.GRPCTyped {
		control.Path = mcppb.TypedPrefix + typedListRPCs[control.Method]
	}
	return control.Replace(bytes)
}
