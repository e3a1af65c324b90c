package cases

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
)

// useFixture calls a tool that the case builds on.
func useFixture(t *harness.T, s *harness.Session, name string, arguments object) harness.Reply {
	reply := t.Given(s.Do(s.Tool(name, arguments)))
	if reply.ToolFailed() {
		t.Block("the fixture %s failed: %.200s", name, resultText(reply.Result))
	}
	return reply
}

// resultText joins the text blocks of a tool's result.
func resultText(result harness.JSON) string {
	var texts []string
	for _, block := range result.Get("content").Items() {
		texts = append(texts, block.Get("text").Text())
	}
	return strings.Join(texts, "\n")
}

// structured returns the JSON that a fixture gave. Revisions without structuredContent have it as text.
func structured(reply harness.Reply) harness.JSON {
	if content := reply.Result.Get("structuredContent"); content.Exists() {
		return content
	}
	return harness.JSON{Raw: []byte(reply.Result.Get("content").At(0).Get("text").Text())}
}

func toolSucceeded(reply harness.Reply) bool {
	return reply.Outcome == harness.Served && !reply.ToolFailed()
}
