package server

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// useFixture calls a tool that the case builds on.
func useFixture(t *harness.T, s *asclient.Session, name string, arguments object) message.Reply {
	reply := t.Given(s.Do(s.Tool(name, arguments)))
	if reply.ToolFailed() {
		t.Block("the fixture %s failed: %.200s", name, resultText(reply.Result))
	}
	return reply
}

// resultText joins the text blocks of a tool's result.
func resultText(result message.JSON) string {
	var texts []string
	for _, block := range result.Get("content").Items() {
		texts = append(texts, block.Get("text").Text())
	}
	return strings.Join(texts, "\n")
}

// structured returns the JSON that a fixture gave. Revisions without structuredContent have it as text.
func structured(reply message.Reply) message.JSON {
	if content := reply.Result.Get("structuredContent"); content.Exists() {
		return content
	}
	return message.JSON{Raw: []byte(reply.Result.Get("content").At(0).Get("text").Text())}
}

func toolSucceeded(reply message.Reply) bool {
	return reply.Outcome == message.Served && !reply.ToolFailed()
}
