package server_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/stdio"
)

func Example() {
	type addends struct {
		A float64 `json:"a"`
		B float64 `json:"b"`
	}
	srv := server.New(server.Options{Info: protocol.Implementation{Name: "calculator", Version: "1.0.0"}})
	err := srv.AddTool(server.Tool{
		Tool: protocol.Tool{
			Name:        "add",
			Description: "Adds two numbers.",
			InputSchema: jsontext.Value(
				`{"type":"object","properties":{"a":{"type":"number"},"b":{"type":"number"}},"required":["a","b"]}`),
		},
		Handler: server.Typed(func(_ context.Context, _ *server.Request, in addends) (protocol.ToolResult, error) {
			return server.StructuredResult(map[string]float64{"sum": in.A + in.B})
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	// A program would now call stdio.Serve(ctx, srv, os.Stdin, os.Stdout).
	show(srv, "tools/call", `"name":"add","arguments":{"a":2,"b":3}`, "structuredContent")
	// Output: {"sum":5}
}

func ExampleServer_AddResourceTemplate() {
	srv := server.New(server.Options{})
	err := srv.AddResourceTemplate(server.ResourceTemplate{
		ResourceTemplate: protocol.ResourceTemplate{URITemplate: "shout://{word}", Name: "shout"},
		Handler: func(_ context.Context, _ *server.Request, uri string,
			variables map[string]string) (protocol.ResourceResult, error) {
			loud := strings.ToUpper(variables["word"])
			return protocol.ResourceResult{Contents: []protocol.ResourceContents{{URI: uri, Text: &loud}}}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	show(srv, "resources/read", `"uri":"shout://hello"`, "contents")
	// Output: [{"uri":"shout://hello","text":"HELLO"}]
}

func ExampleRequest_Ask() {
	srv := server.New(server.Options{})
	err := srv.AddTool(server.Tool{
		Tool: protocol.Tool{Name: "count_roots"},
		Handler: func(ctx context.Context, r *server.Request, _ jsontext.Value) (protocol.ToolResult, error) {
			answers, err := r.Ask(ctx, server.Questions{"where": protocol.RootsParams{}})
			if err != nil {
				return protocol.ToolResult{}, err
			}
			return server.TextResult(fmt.Sprint(len(answers["where"].Roots.Roots))), nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	show(srv, "tools/call", `"name":"count_roots"`, "inputRequests")
	show(srv, "tools/call", `"name":"count_roots","inputResponses":{"where":{"roots":[{"uri":"file:///src"}]}}`, "content")
	// Output:
	// {"where":{"method":"roots/list","params":{}}}
	// [{"type":"text","text":"1"}]
}

// show serves one request on stdio, and prints a member of its result.
func show(srv *server.Server, method, params, member string) {
	var out strings.Builder
	if err := stdio.Serve(context.Background(), srv, strings.NewReader(modern(1, method, params)), &out); err != nil {
		log.Fatal(err)
	}
	var response struct {
		Result map[string]jsontext.Value `json:"result"`
	}
	if err := json.Unmarshal([]byte(out.String()), &response); err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Result[member])
}
