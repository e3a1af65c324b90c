package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
)

// exampleServer serves the reference's fixtures on loopback.
func exampleServer() *httptest.Server {
	srv := server.New(server.Options{Info: protocol.Implementation{Name: "example", Version: "1.0.0"}})
	if err := fixtures.Install(srv); err != nil {
		panic(err)
	}
	return httptest.NewServer(streamhttp.Handler(srv, streamhttp.Options{Path: "/mcp"}))
}

func Example() {
	peer := exampleServer()
	defer peer.Close()

	ctx := context.Background()
	c, err := client.Dial(ctx, peer.URL+"/mcp", client.Options{})
	if err != nil {
		panic(err)
	}
	defer c.Close()

	result, err := c.CallTool(ctx, "greet", map[string]string{"name": "Ada"})
	if err != nil {
		panic(err)
	}
	fmt.Println(c.Server().Version, *result.Content[0].Text)
	// Output: 2026-07-28 Hello, Ada!
}

// One function answers forms in both eras, and the call returns only the final result.
func ExampleOptions_elicit() {
	peer := exampleServer()
	defer peer.Close()

	ctx := context.Background()
	c, err := client.Dial(ctx, peer.URL+"/mcp", client.Options{
		Elicit: func(_ context.Context, form protocol.ElicitParams) (protocol.ElicitResult, error) {
			fmt.Println("asked for a", form.Mode)
			return protocol.ElicitResult{Action: "accept", Content: jsontext.Value(`{"ok":true}`)}, nil
		},
	})
	if err != nil {
		panic(err)
	}
	defer c.Close()

	result, err := c.CallTool(ctx, "conform_ask", map[string]int{"order": 7})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.StructuredContent)
	// Output:
	// asked for a form
	// {"order":7}
}

func ExampleClient_Request() {
	peer := exampleServer()
	defer peer.Close()

	ctx := context.Background()
	c, err := client.Dial(ctx, peer.URL+"/mcp",
		client.Options{Limits: limits.Values{}.WithInt(limits.HTTPMaxResponseBytes, 4096)})
	if err != nil {
		panic(err)
	}
	defer c.Close()

	_, err = c.Request(ctx, "tools/call", jsontext.Value(`{"name":"conform_emit","arguments":{"bytes":5000}}`))
	fmt.Println(errors.Is(err, client.ErrTooLarge))

	_, err = c.Request(ctx, "no/such/method", nil)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		fmt.Println(refusal.Code)
	}
	// Output:
	// true
	// -32601
}

func ExampleClient_Listen() {
	peer := exampleServer()
	defer peer.Close()

	ctx := context.Background()
	c, err := client.Dial(ctx, peer.URL+"/mcp", client.Options{})
	if err != nil {
		panic(err)
	}
	defer c.Close()

	listening, stop := context.WithCancel(ctx)
	defer stop()
	subscription, err := c.Listen(listening, protocol.Filter{ToolsListChanged: true}, func(change client.Notification) {
		fmt.Println(change.Method)
		stop()
	})
	if err != nil {
		panic(err)
	}
	if _, err := c.CallTool(ctx, "test_trigger_tool_change", nil); err != nil {
		panic(err)
	}
	fmt.Println(subscription.Wait())
	// Output:
	// notifications/tools/list_changed
	// context canceled
}
