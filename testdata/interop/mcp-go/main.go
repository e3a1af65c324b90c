// A server with two tools, two prompts and a resource on the defaults of mark3labs/mcp-go.
// It serves stdio, or Streamable HTTP at http://127.0.0.1:PORT/mcp when given a port.
// With PLANT_BUGS set it makes three mistakes of an author's.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

var planted = os.Getenv("PLANT_BUGS") != ""

func main() {
	peer := server.NewMCPServer("interop-mcp-go", "1.0.0", server.WithLogging())
	peer.AddTool(mcp.NewTool("echo", mcp.WithDescription("Returns the given text."),
		mcp.WithString("text", mcp.Required())), echo)
	peer.AddTool(mcp.NewTool("test_simple_text", mcp.WithDescription("Returns a fixed text.")), simpleText)
	peer.AddPrompt(mcp.NewPrompt("greet", mcp.WithPromptDescription("Asks for a greeting.")), greet)
	peer.AddPrompt(mcp.NewPrompt("welcome", mcp.WithPromptDescription("Asks for a welcome."),
		mcp.WithArgument("guest", mcp.RequiredArgument())), welcome)
	peer.AddResource(mcp.NewResource("interop://note", "note", mcp.WithMIMEType("text/plain")), note)
	if planted {
		fmt.Println("Server started")
	}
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

func greet(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent("Say hello."))
	if planted {
		message.Role = "system"
	}
	return mcp.NewGetPromptResult("", []mcp.PromptMessage{message}), nil
}

func welcome(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	text := mcp.NewTextContent("Welcome " + request.Params.Arguments["guest"])
	return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, text)}), nil
}

func note(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	if planted {
		os.Exit(1)
	}
	return []mcp.ResourceContents{
		mcp.TextResourceContents{URI: request.Params.URI, MIMEType: "text/plain", Text: "A note."}}, nil
}
