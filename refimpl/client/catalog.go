package client

import (
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/mirror"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/schema"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// maxCatalogBytes bounds the tool definitions that are remembered. A forgotten one is listed again when it is needed.
const maxCatalogBytes = 64 << 20

// catalog remembers what tools/list said that bears on tools/call.
type catalog struct {
	mu    sync.Mutex
	tools map[string]knownTool
	bytes int
}

type knownTool struct {
	mirrored []mirror.Param
	// output is nil without an output schema. It compiles on first use, so a listing costs nothing.
	output     func() (*schema.Schema, error)
	runsAsTask bool
	bytes      int
}

// find returns the tool that a request calls, or the zero tool.
func (c *catalog) find(r *request) knownTool {
	if r.method != "tools/call" {
		return knownTool{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools[r.text("name")]
}

func (c *catalog) add(name string, tool knownTool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes += tool.bytes - c.tools[name].bytes; c.tools == nil || c.bytes > maxCatalogBytes {
		c.tools, c.bytes = map[string]knownTool{}, tool.bytes
	}
	c.tools[name] = tool
}

func (c *catalog) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tools, c.bytes = nil, 0
}

func (c *Client) learnTool(item jsontext.Value) error {
	const bookkeepingBytes = 256
	var tool protocol.Tool
	if json.Unmarshal(item, &tool) != nil || member(item, "name").Kind() != '"' || tool.InputSchema.Kind() != '{' {
		return errors.New("the definition is malformed")
	}
	known := knownTool{bytes: len(item) + bookkeepingBytes,
		runsAsTask: tool.Execution != nil && slices.Contains([]string{"optional", "required"}, tool.Execution.TaskSupport)}
	if c.current.Load().mirrors() {
		var err error
		if known.mirrored, err = mirror.Params(tool.InputSchema); err != nil {
			return err
		}
	}
	if tool.OutputSchema.Kind() == '{' {
		known.output = sync.OnceValues(func() (*schema.Schema, error) {
			return schema.Compile(tool.OutputSchema, c.options.Limits)
		})
	}
	c.tools.add(tool.Name, known)
	return nil
}

func (t knownTool) checkOutput(result jsontext.Value) error {
	if t.output == nil || member(result, "isError").Kind() == 't' {
		return nil
	}
	compiled, err := t.output()
	if err != nil {
		return because(ErrInvalidResponse, "the tool's output schema is refused: %w", err)
	}
	structured := member(result, "structuredContent")
	if structured == nil {
		return because(ErrInvalidResponse, "the tool has an output schema, and its result has no structuredContent")
	}
	if err := compiled.Validate(structured); err != nil {
		return because(ErrInvalidResponse, "structuredContent does not fit the output schema: %w", err)
	}
	return nil
}
