package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/schema"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// ToolHandler runs a tool, with arguments that have passed its input schema. A *protocol.Error fails the request.
// The text of any other error goes to the model, as a result with isError.
type ToolHandler func(ctx context.Context, r *Request, arguments jsontext.Value) (protocol.ToolResult, error)

// Tool is a tool and the code behind it. Without an InputSchema it takes no arguments.
type Tool struct {
	protocol.Tool
	Handler ToolHandler
	// Rate gives each caller a bucket for this tool alone, in place of rate_limits.tool_calls.
	Rate limits.Rate
	// Unguarded exempts the results from the cut at payload.result_bytes.
	Unguarded bool
}

type tool struct {
	Tool
	input, output *schema.Schema
	headers       []paramHeader
	// objectOutput is false for an output schema that the legacy revisions do not allow.
	objectOutput bool
}

// Typed adapts a handler that takes its arguments as a Go value.
func Typed[Arguments any](handler func(context.Context, *Request, Arguments) (protocol.ToolResult, error)) ToolHandler {
	return func(ctx context.Context, r *Request, raw jsontext.Value) (protocol.ToolResult, error) {
		var arguments Arguments
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return protocol.ToolResult{}, errors.New(describeDecodeError(err).Message)
		}
		return handler(ctx, r, arguments)
	}
}

// TextResult returns a result of one text block.
func TextResult(text string) protocol.ToolResult {
	return protocol.ToolResult{Content: []protocol.Content{protocol.Text(text)}}
}

// StructuredResult returns value as structured content, and as JSON text for clients that read only that.
func StructuredResult(value any) (protocol.ToolResult, error) {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	structured := TextResult(string(encoded))
	structured.StructuredContent = encoded
	return structured, err
}

// AddTool adds a tool, or replaces the one of that name. It fails for a name, a schema or an x-mcp-header
// annotation that the specification or the schema rows do not allow.
func (s *Server) AddTool(definition Tool) error {
	added, err := compileTool(definition, s.Limits())
	if err != nil {
		return fmt.Errorf("tool %q: %w", excerpt(definition.Name), err)
	}
	s.tools.put(added.Name, added)
	s.subscribers.announce(toolsChanged, "")
	return nil
}

// RemoveTool reports whether there was a tool of that name.
func (s *Server) RemoveTool(name string) bool {
	return s.announceIf(s.tools.remove(name), toolsChanged)
}

func (s *Server) announceIf(changed bool, list topic) bool {
	if changed {
		s.subscribers.announce(list, "")
	}
	return changed
}

func compileTool(definition Tool, values limits.Values) (*tool, error) {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if name := definition.Name; name == "" || len(name) > 128 || strings.Trim(name, nameCharacters) != "" {
		return nil, errors.New("a name has 1 to 128 letters, digits, underscores, hyphens and dots")
	}
	if definition.Handler == nil {
		return nil, errNoHandler
	}
	t := &tool{Tool: definition}
	if t.InputSchema == nil {
		t.InputSchema = jsontext.Value(`{"type":"object","additionalProperties":false}`)
	}
	var err error
	if t.input, err = schema.Compile(t.InputSchema, values); err == nil {
		t.headers, err = paramHeaders(t.InputSchema)
	}
	if err != nil {
		return nil, fmt.Errorf("input schema: %w", err)
	}
	if t.OutputSchema == nil {
		return t, nil
	}
	if t.OutputSchema.Kind() != '{' {
		return nil, errors.New("output schema: must be an object")
	}
	if t.output, err = schema.Compile(t.OutputSchema, values); err != nil {
		return nil, fmt.Errorf("output schema: %w", err)
	}
	t.objectOutput = string(valueAt(t.OutputSchema, []string{"type"})) == `"object"`
	return t, nil
}

var errNoHandler = errors.New("the handler is missing")

func listTools(r *Request) (result, error) {
	tools, page, err := listPage(r, &r.server.tools, func(t *tool) protocol.Tool {
		described := t.Tool.Tool
		if !t.objectOutput && !r.version.Modern() {
			described.OutputSchema = nil
		}
		if !r.server.hasCoreTasks(r.version) {
			described.Execution = nil
		}
		return described
	})
	return &protocol.ToolList{Page: page, Tools: tools}, err
}
