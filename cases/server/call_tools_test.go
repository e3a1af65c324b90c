package server_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// standIn is a name that the server which serves only the control request lists too.
const standIn = "conform_echo"

const searchSchema = `{"type":"object","required":["key"],"properties":{"key":{"type":"string"},
	"order":{"enum":["new","old","best"]},"tags":{"type":"array","items":{"type":"string"}}}}`

type handler = func(arguments message.JSON) (protocol.ToolResult, error)

func found(message.JSON) (protocol.ToolResult, error) { return server.TextResult("found"), nil }

func failing(text string) handler {
	return func(message.JSON) (protocol.ToolResult, error) { return protocol.ToolResult{}, errors.New(text) }
}

func exiting(message.JSON) (protocol.ToolResult, error) {
	os.Exit(3)
	return protocol.ToolResult{}, nil
}

func sleeping(wait time.Duration) handler {
	return func(arguments message.JSON) (protocol.ToolResult, error) {
		time.Sleep(wait)
		return found(arguments)
	}
}

// only is a tool that works but for arguments whose JSON holds the text.
func only(text string, faulty handler) handler {
	return func(arguments message.JSON) (protocol.ToolResult, error) {
		if strings.Contains(string(arguments.Raw), text) {
			return faulty(arguments)
		}
		return found(arguments)
	}
}

func addTool(srv *server.Server, name, schema string, handle handler) {
	must(srv.AddTool(server.Tool{Tool: protocol.Tool{Name: name, InputSchema: jsontext.Value(schema)},
		Handler: func(_ context.Context, _ *server.Request, arguments jsontext.Value) (protocol.ToolResult, error) {
			return handle(message.JSON{Raw: arguments})
		}}))
}

// markingReadOnly is an Out that gives every tool the read-only hint.
var markingReadOnly = editResult("tools/list", func(result doc) {
	for _, tool := range result["tools"].([]any) {
		tool.(doc)["annotations"] = doc{"readOnlyHint": true}
	}
})

// searching is a server with one allowed tool, which is read-only.
func searching(fault string, handle handler) mutant {
	return mutant{Fault: fault, Options: callingTools(standIn), Out: markingReadOnly,
		Server: func(srv *server.Server) { addTool(srv, standIn, searchSchema, handle) }}
}

// withTools is a server that has only these read-only tools, and allows them all.
func withTools(fault string, add func(*server.Server)) mutant {
	return mutant{Fault: fault, Bare: true, Server: add, Out: markingReadOnly,
		Options: func(options *harness.Options) { options.CallReadOnly = true }}
}

func giving(name, arguments string) func(*harness.Options) {
	return func(options *harness.Options) {
		options.Call, options.Arguments = []string{name}, map[string][]message.JSON{name: {parsed(arguments)}}
	}
}

func (m mutant) with(options func(*harness.Options)) mutant {
	m.Options = options
	return m
}

// unhurried gives a run the time that it needs on a busy machine.
func (m mutant) unhurried() mutant {
	m.Setting = func(options *harness.Options) { options.Timeout, options.Patience = time.Minute, 2*time.Minute }
	return m
}
