package contract

import (
	"html"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var jsonEscapes = lazy.Regexp(`(\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+`)

// Shows reports whether what a host or a command has written holds a text, as it is or inside JSON or markup.
func Shows(written, text string) bool {
	outOfJSON := jsonEscapes().ReplaceAllStringFunc(written,
		func(escapes string) string { return message.JSON{Raw: []byte(`"` + escapes + `"`)}.Text() })
	return strings.Contains(written, text) || strings.Contains(outOfJSON, text) ||
		strings.Contains(html.UnescapeString(written), text)
}

// noteResult keeps the parts by which a result of the server can be known again.
func (c *Client) noteResult(result message.Object) {
	sent := message.JSON{Raw: []byte(message.Encode(result))}
	for _, part := range []string{sent.Get("content").At(0).Get("text").Text(), string(sent.Get("structuredContent").Raw)} {
		if part != "" && c.room.Take(len(part)) {
			c.results = append(c.results, part)
		}
	}
}

// readResult gives the outcome of a call from text that has a form of its own: it has succeeded if that shows a result
// which the server has sent since.
func (c *Client) readResult(command *Command, written string) message.ClientOutcome {
	for _, text := range slices.Concat([]string{command.wanted}, c.results[command.resultsBefore:]) {
		if text != "" && Shows(written, text) {
			return message.ClientOutcome{State: message.Succeeded, Result: textResult(text)}
		}
	}
	return message.ClientOutcome{State: message.Failed, Message: strings.TrimSpace(written)}
}

func textResult(text string) message.JSON {
	return message.JSON{Raw: []byte(message.Encode(message.Object{"content": []message.Object{{"text": text}}}))}
}
