// A server with two tools on the defaults of mark3labs/mcp-go.
// It serves stdio, or Streamable HTTP at http://127.0.0.1:PORT/mcp when given a port.
package main

import (
	"context"
	"log"
	"net"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	peer := server.NewMCPServer("interop-mcp-go", "1.0.0")
	peer.AddTool(mcp.NewTool("echo", mcp.WithDescription("Returns the given text."),
		mcp.WithString("text", mcp.Required())), echo)
	peer.AddTool(mcp.NewTool("test_simple_text", mcp.WithDescription("Returns a fixed text.")), simpleText)
	if len(os.Args) > 1 {
		log.Fatal(server.NewStreamableHTTPServer(peer).Start(net.JoinHostPort("127.0.0.1", os.Args[1])))
	}
	if err := server.ServeStdio(peer); err != nil {
		log.Fatal(err)
	}
}

func echo(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	text, err := request.RequireString("text")
	if err != nil {
		return mcp.NewToolResultError(err.Error()), nil
	}
	return mcp.NewToolResultText(text), nil
}

func simpleText(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText("This is a simple text response for testing."), nil
}
