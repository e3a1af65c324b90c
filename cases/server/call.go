package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

const urlElicitationRequired = -32042

// generatedCallCases begins with the crashes, so that those of a server which cannot be restarted fall to that case.
func generatedCallCases() []harness.Case {
	return slices.Concat(callSurvivalCases, callResultCases, invalidCallCases)
}

var callResultCases = []harness.Case{
	{
		ID:    "call/succeeds",
		Title: "An allowed tool succeeds with some arguments",
		Fix:   "call the tool with these arguments, read its error, and mend the handler or the arguments",
		Needs: needs{Called: true, Once: true},
		Run: func(t *harness.T) {
			tools := allCalls(t)
			// The first fault gives the cause, and call/structured-content names that of an output schema anyway.
			badOutput := func(tool *triedTool) bool { return tool.plain.faults[breaksOutputSchema] != "" }
			ordered := append(slices.DeleteFunc(slices.Clone(tools), badOutput), keep(tools, badOutput)...)
			judgeTools(t, ordered, "was called", func(tool *triedTool) bool { return tool.expectSuccess(t) })
			skipIfUnproven(t, tools)
			if obstacles := allowanceOf(t).obstacles; len(tools) < len(t.Server().Called()) {
				t.Skip("%s", strings.Join(slices.Concat(allowanceOf(t).mistakes, obstacles), "; "))
			}
		},
	},
	{
		ID:    "call/valid-arguments",
		Title: "An allowed tool answers arguments that fit its schema, with well-formed content",
		Clause: clauseAt(must, "server/tools#tool-result",
			"A call is answered, and binary data in its result is Base64 beside a media type."),
		Fix:   "answer every call, if need be with isError, and use standard Base64",
		Needs: needs{Called: true},
		Run:   answersValidArguments,
	},
	{
		ID:     "call/tool-errors",
		Title:  "An allowed tool that fails gives a result with isError, and no JSON-RPC error",
		Clause: failureIsResult,
		Fix:    "catch what the handler throws, and answer with isError and a text",
		Needs:  needs{Called: true},
		Run: func(t *harness.T) {
			judgeTools(t, firstCalls(t), "answered arguments that are known to fit its schema",
				func(tool *triedTool) bool { return tool.failsAsResult(t) })
		},
	},
	{
		ID:    "call/internal-errors",
		Title: "A valid argument draws no internal error from an allowed tool",
		Fix:   "handle this value in the tool, and answer what it cannot use with isError and words that a model can act on",
		Needs: needs{Called: true, Once: true},
		Run: func(t *harness.T) {
			calls := shrinkCalls
			judgeTools(t, allCalls(t), "succeeded", func(tool *triedTool) bool {
				// What the plain arguments draw as well is a finding of call/tool-errors or call/succeeds.
				if tool.succeeded() || tool.plain.faults[escapedError] == "" && tool.plain.ownFault() == "" {
					tool.preferNoResultFault(t, &calls, brokenCode, escapedError)
				}
				return tool.succeeded()
			})
		},
	},
	{
		ID:    "call/content-blocks",
		Title: "Each block of an allowed tool's result is what its type says",
		Fix:   "return only the block types of the protocol, and give an image or a sound its data and its true media type",
		Needs: needs{Called: true, Once: true},
		Run: func(t *harness.T) {
			calls := shrinkCalls
			judgeTools(t, allCalls(t), "succeeded", func(tool *triedTool) bool {
				// A tool whose blocks are always refused is a finding of call/succeeds.
				if tool.succeeded() || tool.plain.faults[badBlock] == "" {
					tool.preferNoResultFault(t, &calls, badBlock)
				}
				return tool.succeeded()
			})
		},
	},
	{
		ID:     "call/structured-content",
		Title:  "An allowed tool's result fits its output schema",
		Clause: outputFits,
		Fix:    "make structuredContent fit outputSchema on every path through the tool, or correct the schema",
		Needs:  needs{Called: true, Since: message.V20250618},
		Run: func(t *harness.T) {
			tools, calls := allCalls(t), shrinkCalls
			hasSchema := func(tool *triedTool) bool { return tool.definition.Get("outputSchema").Type() == "object" }
			judgeTools(t, tools, "succeeded, with an outputSchema that the harness can evaluate", func(tool *triedTool) bool {
				tool.expectNoResultFault(t, &calls, breaksOutputSchema)
				return hasSchema(tool) && tool.succeeded() && toolschema.Usable(tool.definition.Get("outputSchema"))
			})
			skipIfUnproven(t, keep(tools, hasSchema))
		},
	},
	{
		ID:     "call/structured-as-text",
		Title:  "An allowed tool's structured content comes as text too",
		Clause: structuredAsText,
		Fix:    fixRepeatAsText,
		Needs:  needs{Called: true, Since: message.V20250618},
		Run: func(t *harness.T) {
			judgeTools(t, firstCalls(t), "gave structured content", func(tool *triedTool) bool {
				return repeatsAsText(t, tool.name, tool.plainReply(t))
			})
		},
	},
}

// expectSuccess holds an error against a tool only if there is reason to think that the arguments were good.
func (tool *triedTool) expectSuccess(t *harness.T) bool {
	plain, never := tool.plain, !tool.succeeded()
	if never {
		plain.recall(t)
	}
	broken := t.Expect(never && plain.ownFault() != "")
	if plain.faults[breaksOutputSchema] != "" {
		broken = broken.Showing(reports.BadOutput)
	}
	broken.To(BeFalse(), "%.80q never succeeded: with %s it gave %s", tool.name,
		plain.input.Change, plain.ownFault())
	// What a tool has written in an earlier call may rightly make it refuse the same again.
	fresh := !tool.calledBefore || tool.inputs(t).ReadOnly()
	refused := never && tool.given && fresh && plain.answered() && !plain.outage && !plain.unmarked
	t.Prefer(refused).Showing(reports.Refusal).To(BeFalse(),
		"%.80q never succeeded: the arguments that you gave as good ones got %s; if they are not, %s", tool.name,
		plain.said, giveArguments)
	return true
}

// failsAsResult reports whether the first call showed anything. One that got no answer is left to call/valid-arguments.
func (tool *triedTool) failsAsResult(t *harness.T) (judged bool) {
	plain := tool.plain
	if !plain.answered() || plain.ownFault() != "" || tool.inputs(t).Check(plain.input.Arguments) != nil {
		return false
	}
	reply := tool.plainReply(t)
	if !common.Holds(BeAnswered(), reply) {
		return false
	}
	if reply.Outcome != message.Served {
		plain.recall(t)
	}
	t.Expect(reply).To(BeServed(),
		"the arguments fit the schema of %.80q, and a tool that fails says so with isError, also when a service is down",
		tool.name)
	return true
}

func answersValidArguments(t *harness.T) {
	tools, calls := allCalls(t), shrinkCalls
	mistakes := allowanceOf(t).mistakes
	if len(mistakes) > 0 && len(tools) == 0 {
		t.Block("%s", strings.Join(mistakes, "; "))
	}
	judgeTools(t, tools, "was called", func(tool *triedTool) bool {
		plain := tool.plain
		if plain.answered() && plain.ownFault() == "" && plain.outcome != message.Served {
			t.Expect(tool.plainReply(t)).To(BeAnswered(), "this was a call of %.80q", tool.name)
		}
		tool.expectNoResultFault(t, &calls, badEncoding)
		return true
	})
	if len(mistakes) > 0 {
		t.Block("%s", strings.Join(mistakes, "; "))
	}
	skipIfUnproven(t, tools)
}
