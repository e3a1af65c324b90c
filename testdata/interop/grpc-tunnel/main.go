// A one-tool server of mark3labs/mcp-go behind a JSON-RPC tunnel on the defaults of grpc-go.
// It listens on 127.0.0.1 at the given port, and its method is /interop.Tunnel/Call.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: grpc-tunnel PORT")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	peer := server.NewMCPServer("interop-grpc-tunnel", "1.0.0")
	peer.AddTool(mcp.NewTool("echo", mcp.WithDescription("Returns the given text."),
		mcp.WithString("text", mcp.Required())), echo)
	tunnel := grpc.NewServer()
	tunnel.RegisterService(&grpc.ServiceDesc{
		ServiceName: "interop.Tunnel",
		HandlerType: (*any)(nil),
		Streams:     []grpc.StreamDesc{{StreamName: "Call", Handler: call, ServerStreams: true}},
	}, peer)
	log.Fatal(tunnel.Serve(listener))
}

// call needs no generated code, since a BytesValue is the same on the wire as the tunnel's message.
func call(peer any, stream grpc.ServerStream) error {
	var request wrapperspb.BytesValue
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	response := peer.(*server.MCPServer).HandleMessage(stream.Context(), request.GetValue())
	if response == nil {
		return nil
	}
	text, err := json.Marshal(response)
	if err != nil {
		return err
	}
	return stream.SendMsg(wrapperspb.Bytes(text))
}

func echo(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	text, err := request.RequireString("text")
	if err != nil {
		return mcp.NewToolResultError(err.Error()), nil
	}
	return mcp.NewToolResultText(text), nil
}
