package server

import (
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var samplingRequest = serverRequest{capability: "sampling", method: "sampling/createMessage", tool: "test_sampling",
	arguments: object{"prompt": "Say hello."},
	answer:    object{"role": "assistant", "model": "none", "content": object{"type": "text", "text": answerMark}}}

var samplingCases = []harness.Case{
	samplingRequest.roundTripCase("client/sampling#creating-messages"),
	samplingRequest.undeclaredCase(),
	{
		ID:    "sampling/tools-undeclared",
		Title: "A client that has not declared sampling.tools is offered no tools in sampling",
		Clause: clauseAt(must, "client/sampling#tools-in-sampling",
			"A sampling request has tools only if the client has declared sampling.tools."),
		Fix:   "leave tools and toolChoice out unless the client declares sampling.tools",
		Needs: needs{Since: legacy, Transports: common.OnJSON, Tools: []string{samplingRequest.tool}},
		Run: func(t *harness.T) {
			asked, _ := samplingRequest.call(t, samplingRequest.declared(), samplingRequest.answer)
			each(t, samplingRequest.requireAsked(t, asked), func(request message.Message) {
				t.Expect(request.Params.Get("tools").At(0)).NotTo(Exist())
				t.Prefer(request.Params.Get("includeContext")).NotTo(BeJSON("thisServer", "allServers"),
					"the client did not declare sampling.context")
			})
			t.Observe("no tools")
		},
	},
}
