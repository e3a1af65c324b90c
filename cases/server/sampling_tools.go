package server

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var toolSampling = serverRequest{capability: "sampling", method: samplingRequest.method, tool: "conform_sample_tools"}

var samplingToolCases = []harness.Case{
	{
		ID:    "sampling/tool-results",
		Title: "Each use of a tool by the model is followed by a message of its results and nothing else",
		Clause: clauseAt(must, "client/sampling#tool-use-and-result-balance", "After a message in which the model uses "+
			"tools comes a message from the user that holds a result for each use, and only results."),
		Fix:   "answer all the uses of one message in one message of tool_result blocks, each with its toolUseId",
		Needs: needs{Since: legacy, Transports: common.OnJSON, Tools: []string{toolSampling.tool}},
		Run: func(t *harness.T) {
			used := false
			asked, _ := toolSampling.converse(t, object{"sampling": object{"tools": object{}}}, func(request message.Message) object {
				name := request.Params.Get("tools").At(0).Get("name")
				if used || !name.Exists() {
					return samplingRequest.answer
				}
				used = true
				use := func(id string) object { return object{"type": "tool_use", "id": id, "name": name, "input": object{}} }
				return object{"role": "assistant", "model": "none", "stopReason": "toolUse",
					"content": []object{{"type": "text", "text": "Let me look."}, use("use-1"), use("use-2")}}
			})
			t.Sent("an answer in which the model uses a tool twice")
			if !used || len(asked) < 2 {
				t.Skip("the fixture %s offered no tool, or did not sample again; see docs/fixtures.md", toolSampling.tool)
			}
			each(t, asked[1:], func(request message.Message) { expectBalanced(t, request.Params.Get("messages")) })
			t.Observe("a result for each use, and nothing else")
		},
	},
}

// idsOfBlocks returns a member of each block of one type in a message, and whether it has blocks of no other.
func idsOfBlocks(m message.JSON, kind, member string) (ids []string, only bool) {
	blocks := m.Get("content").Items()
	if m.Get("content").Type() == "object" {
		blocks = []message.JSON{m.Get("content")}
	}
	for _, block := range blocks {
		if block.Get("type").Text() == kind {
			ids = append(ids, block.Get(member).Text())
		}
	}
	return slices.Sorted(slices.Values(ids)), len(ids) == len(blocks)
}

func expectBalanced(t *harness.T, messages message.JSON) {
	var open []string
	for i := range len(messages.Items()) + 1 {
		m := messages.At(i)
		results, only := idsOfBlocks(m, "tool_result", "toolUseId")
		t.Expect(slices.Equal(results, open)).To(BeTrue(),
			"messages[%d] has results for %.100q, and the message before it uses %.100q", i, results, open)
		if len(results) > 0 {
			t.Expect(only).To(BeTrue(), "messages[%d] has other content beside its results", i)
			t.Expect(m.Get("role").Text()).To(Equal("user"), "messages[%d] has results, and is not from the user", i)
		}
		open, _ = idsOfBlocks(m, "tool_use", "id")
	}
}
