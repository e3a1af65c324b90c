// Command bench-peer offers what internal/bench/subject does, on the defaults of a Go SDK: tools that return 1 MiB.
// Usage: bench-peer go-sdk|mcp-go TOOLS [PORT]
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const line = "A line of a \"log\", with a tab\tand a café in it.\n"

var (
	text   = strings.Repeat(line, 1<<20/len(line)+1)
	schema = json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"What to look for"},"limit":{"type":"integer"}}}`)
)

func main() {
	count, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	serveStdio, handler := map[string]func(int) (func() error, http.Handler){"go-sdk": onGoSDK, "mcp-go": onMCPGo}[os.Args[1]](count)
	if len(os.Args) > 3 {
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[3], handler))
	}
	log.Fatal(serveStdio())
}

func describe(i int) (name, description string) {
	return fmt.Sprint("find_", i), fmt.Sprint("Finds the records of table ", i, " that match a query.")
}

func onGoSDK(count int) (func() error, http.Handler) {
	peer := mcp.NewServer(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	for i := range count {
		name, description := describe(i)
		peer.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: schema},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
			})
	}
	return func() error { return peer.Run(context.Background(), &mcp.StdioTransport{}) },
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return peer }, &mcp.StreamableHTTPOptions{Stateless: true})
}

func onMCPGo(count int) (func() error, http.Handler) {
	peer := server.NewMCPServer("bench", "1")
	for i := range count {
		name, description := describe(i)
		peer.AddTool(mcpgo.NewToolWithRawSchema(name, description, schema),
			func(context.Context, mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
				return mcpgo.NewToolResultText(text), nil
			})
	}
	return func() error { return server.ServeStdio(peer) }, server.NewStreamableHTTPServer(peer)
}
