// A server with a tool, two prompts and a resource on the defaults of the Go SDK.
// It serves stdio, or Streamable HTTP at http://127.0.0.1:PORT/mcp when given a port, with sessions unless "stateless"
// follows. With PLANT_BUGS set it makes three mistakes of an author's.
// older.mod pins an earlier release, for go build -modfile.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var planted = os.Getenv("PLANT_BUGS") != ""

func main() {
	peer := mcp.NewServer(&mcp.Implementation{Name: "interop-go-sdk", Version: "1.0.0"}, nil)
	mcp.AddTool(peer, &mcp.Tool{Name: "echo", Description: "Returns the given text."}, echo)
	peer.AddPrompt(&mcp.Prompt{Name: "greet", Description: "Asks for a greeting."}, greet)
	peer.AddPrompt(&mcp.Prompt{Name: "welcome", Description: "Asks for a welcome.",
		Arguments: []*mcp.PromptArgument{{Name: "guest", Required: true}}}, welcome)
	peer.AddResource(&mcp.Resource{Name: "note", URI: "interop://note", MIMEType: "text/plain"}, note)
	if planted {
		fmt.Println("Server started")
	}
	if len(os.Args) > 1 {
		options := &mcp.StreamableHTTPOptions{Stateless: slices.Contains(os.Args, "stateless")}
		http.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return peer }, options))
		log.Fatal(http.ListenAndServe(net.JoinHostPort("127.0.0.1", os.Args[1]), nil))
	}
	if err := peer.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

type echoInput struct {
	Text string `json:"text"`
}

func echo(_ context.Context, _ *mcp.CallToolRequest, input echoInput) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: input.Text}}}, nil, nil
}

func greet(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: "Say hello."}}
	if planted {
		message.Role = "system"
	}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, nil
}

func welcome(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	text := &mcp.TextContent{Text: "Welcome " + request.Params.Arguments["guest"]}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text}}}, nil
}

func note(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	if planted {
		os.Exit(1)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: request.Params.URI, Text: "A note."}}}, nil
}
