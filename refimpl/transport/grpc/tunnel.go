package grpc

import (
	"context"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/serving"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/typed"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

func (c *call) tunnel(ctx context.Context, data []byte) status {
	var envelope mcppb.JsonRpcMessage
	if err := typed.Unmarshal(data, &envelope, limits.Values{}); err != nil || envelope.Jsonrpc == nil {
		return status{code: codes.InvalidArgument, message: "The message must hold the field jsonrpc once"}
	}
	frame := c.srv.Parse(envelope.GetJsonrpc())
	switch message := frame.Message(); {
	case frame.Err() != nil:
	case message.IsResponse():
		return refused("", protocol.Errorf(protocol.CodeInvalidRequest, "Invalid request: a client sends no responses"))
	case message.Method == "initialize" && message.IsRequest() && c.r.Header.Get(versionKey) == "":
		return refused(message.ID, noHandshake())
	}

	ending, stop := serving.Ending(c.r)
	defer stop()
	send := func(message []byte) error { return c.send(&mcppb.JsonRpcMessage{Jsonrpc: message}) }
	switch reply := c.exchange(ctx, frame,
		server.Exchange{Send: send, Header: c.r.Header.Values, Closing: ending.Done()}); {
	case reply.Malformed && reply.Err.Code != protocol.CodeInvalidParams:
		return failed(reply.Err, reply.Body)
	case reply.Body == nil && frame.HasRequest(), reply.Body != nil && send(reply.Body) != nil:
		return unanswered(ctx)
	default:
		return status{}
	}
}

func refused(id protocol.ID, failure *protocol.Error) status {
	return failed(failure, protocol.EncodeError(id, failure))
}

func noHandshake() *protocol.Error {
	failure := protocol.Errorf(protocol.CodeUnsupportedVersion, "Unsupported protocol version: gRPC has no initialize")
	// Two known strings always encode.
	failure.Data, _ = json.Marshal(
		protocol.UnsupportedVersionData{Supported: []protocol.Version{protocol.Version20260728}, Requested: "unknown"})
	return failure
}
