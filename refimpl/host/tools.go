package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	maxNameBytes = 64
	digestBytes  = 6
	// maxResultBytes is how much of one result the model is shown.
	maxResultBytes = 50_000
)

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// tool is one of a server, as the model is offered it.
type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"input_schema"`

	client   *client.Client
	original string
}

func offer(connections []connection) (tools []tool) {
	for _, c := range connections {
		for _, listed := range c.tools {
			tools = append(tools, tool{modelName(c.name + "__" + listed.Name), listed.Description, listed.InputSchema,
				c.client, listed.Name})
		}
	}
	return tools
}

// modelName adds a digest to a name that the API would not take, so that no two become one.
func modelName(name string) string {
	fit := unfitForName.ReplaceAllString(name, "_")
	if fit == name && len(name) <= maxNameBytes {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.*s_%x", maxNameBytes-1-2*digestBytes, fit, digest[:digestBytes])
}

func (t tool) call(ctx context.Context, arguments jsontext.Value) (text string, failed bool) {
	result, err := t.client.CallTool(ctx, t.original, arguments)
	if err != nil {
		return err.Error(), true
	}
	var parts []string
	for _, block := range result.Content {
		parts = append(parts, describe(block))
	}
	if structured := string(result.StructuredContent); structured != "" {
		parts = append(parts, structured)
	}
	if text = strings.Join(parts, "\n"); len(text) > maxResultBytes {
		text = fmt.Sprintf("%s\n[%d bytes truncated]", strings.ToValidUTF8(text[:maxResultBytes], ""),
			len(text)-maxResultBytes)
	}
	return text, result.IsError
}

func describe(block protocol.Content) string {
	switch {
	case block.Text != nil:
		return *block.Text
	case block.Resource != nil && block.Resource.Text != nil:
		return *block.Resource.Text
	case block.URI != "":
		return fmt.Sprintf("[%s: %s]", block.Name, block.URI)
	}
	return fmt.Sprintf("[%s that cannot be shown]", block.Type)
}
