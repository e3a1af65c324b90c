package client

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// ListAll follows the cursors of a list method, such as "tools/list", and returns the items of every page.
// With an error, which is ErrTooManyPages beyond max_auto_pages, it returns those that it had by then.
func (c *Client) ListAll(ctx context.Context, method string, options ...CallOption) ([]jsontext.Value, error) {
	return listAll[jsontext.Value](ctx, c, method, nil, options)
}

// ListTools returns every tool, as ListAll does. A tool with a malformed definition is left out and logged.
func (c *Client) ListTools(ctx context.Context, options ...CallOption) ([]protocol.Tool, error) {
	return listAll[protocol.Tool](ctx, c, "tools/list", nil, options)
}

// ListPrompts returns every prompt, as ListAll does.
func (c *Client) ListPrompts(ctx context.Context, options ...CallOption) ([]protocol.Prompt, error) {
	return listAll[protocol.Prompt](ctx, c, "prompts/list", nil, options)
}

// ListResources returns every resource, as ListAll does.
func (c *Client) ListResources(ctx context.Context, options ...CallOption) ([]protocol.Resource, error) {
	return listAll[protocol.Resource](ctx, c, "resources/list", nil, options)
}

// ListResourceTemplates returns every resource template, as ListAll does.
func (c *Client) ListResourceTemplates(ctx context.Context, options ...CallOption) ([]protocol.ResourceTemplate, error) {
	return listAll[protocol.ResourceTemplate](ctx, c, "resources/templates/list", nil, options)
}

// CallTool calls a tool with nil or whatever marshals to a JSON object. If the tool has been listed, its result is
// checked against its output schema. A result with IsError is not a Go error.
func (c *Client) CallTool(
	ctx context.Context, name string, arguments any, options ...CallOption,
) (*protocol.ToolResult, error) {
	params := struct {
		Name      string `json:"name"`
		Arguments any    `json:"arguments,omitzero"`
	}{name, arguments}
	return requestAs[protocol.ToolResult](ctx, c, "tools/call", params, options)
}

// GetPrompt fills in a prompt.
func (c *Client) GetPrompt(
	ctx context.Context, name string, arguments map[string]string, options ...CallOption,
) (*protocol.PromptResult, error) {
	params := struct {
		Name      string            `json:"name"`
		Arguments map[string]string `json:"arguments,omitempty"`
	}{name, arguments}
	return requestAs[protocol.PromptResult](ctx, c, "prompts/get", params, options)
}

// ReadResource reads a resource. The URI is sent as it is given.
func (c *Client) ReadResource(ctx context.Context, uri string, options ...CallOption) (*protocol.ResourceResult, error) {
	return requestAs[protocol.ResourceResult](ctx, c, "resources/read", map[string]string{"uri": uri}, options)
}

// CompletionQuery names an argument of either a prompt or a resource template, and what has been typed of it.
type CompletionQuery struct {
	Prompt, URITemplate string
	Argument, Value     string
	// Known holds the arguments that already have a value.
	Known map[string]string
}

// Complete suggests values for an argument.
func (c *Client) Complete(
	ctx context.Context, query CompletionQuery, options ...CallOption,
) (*protocol.CompleteResult, error) {
	params := map[string]any{
		"ref":      map[string]string{"type": "ref/prompt", "name": query.Prompt},
		"argument": map[string]string{"name": query.Argument, "value": query.Value},
	}
	if query.URITemplate != "" {
		params["ref"] = map[string]string{"type": "ref/resource", "uri": query.URITemplate}
	}
	if len(query.Known) > 0 {
		params["context"] = map[string]any{"arguments": query.Known}
	}
	return requestAs[protocol.CompleteResult](ctx, c, "completion/complete", params, options)
}

// RootsChanged tells a legacy server that Options.Roots has a new answer. A modern one asks whenever it needs them.
func (c *Client) RootsChanged(ctx context.Context) error {
	s, err := c.session(ctx)
	if err != nil || s.version().Modern() || c.options.Roots == nil {
		return err
	}
	return s.notify(ctx, "notifications/roots/list_changed", nil)
}

func requestAs[T any](ctx context.Context, c *Client, method string, params any, options []CallOption) (*T, error) {
	raw, err := c.Request(ctx, method, params, options...)
	if err != nil {
		return nil, err
	}
	return decodeAs[T](raw)
}

func decodeAs[T any](raw jsontext.Value) (*T, error) {
	result := new(T)
	if err := decode(raw, result); err != nil {
		return nil, err
	}
	return result, nil
}
