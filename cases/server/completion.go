package server

import (
	"slices"

	. "github.com/onsi/gomega"
	"github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	maxCompletionValues = 100
	// maxCompletions is how many arguments and variables a case asks about.
	maxCompletions = 24
)

var completionCases = []harness.Case{
	{
		ID:    "completion/served",
		Title: "A server that declares completions completes the arguments of its prompts and templates",
		Clause: clauseAt(must, "server/utilities/completion#completion-results",
			"A server with the capability answers completion/complete, with at most 100 values."),
		Fix:   "answer with an empty list where you have no suggestions, and cut a long one to 100",
		Needs: needsCapability("completions"),
		Run: func(t *harness.T) {
			requests := completionRequests(t)
			if len(requests) == 0 {
				reply := t.Open().Call("completion/complete", completionOf(object{"type": "ref/prompt", "name": absentName}, "a"))
				t.Expect(reply).NotTo(BeError(MethodNotFound), "the capability is declared")
				t.Skip("no prompt or template has an argument")
			}
			hopeless := false
			eachInput(t, requests, func(params object) {
				if hopeless {
					return
				}
				reply := t.Open().Call("completion/complete", params)
				hopeless = cannotComplete(reply)
				expectReply(t, reply, And(BeAnswered(), Not(BeError(MethodNotFound))))
				completion := reply.Result.Get("completion")
				count := len(completion.Get("values").Items())
				// From 2026-07-28 the bound is in the schema, and so the finding of traffic/shapes.
				t.Expect(t.Modern() || count <= maxCompletionValues).To(BeTrue(), "%d values%s", count,
					laterInput(t, reply))
				if total := completion.Get("total"); total.IsInt() {
					t.Prefer(total.Int()).To(BeNumerically(">=", count), "%s, but there are %d values", total, count)
				}
				t.Prefer(reply).To(BeServed(), "the server lists that argument%s", laterInput(t, reply))
			})
		},
	},
	{
		ID:     "completion/unknown-prompt",
		Title:  "Completing an argument of an unknown prompt gets -32602",
		Clause: clauseAt(should, "server/utilities/completion#error-handling", "An invalid prompt name gets -32602."),
		Fix:    "look the prompt up first, and answer -32602",
		Needs:  needs{Capability: []string{"completions"}, Since: message.V20250326},
		Run: func(t *harness.T) {
			reply := t.Open().Call("completion/complete",
				completionOf(object{"type": "ref/prompt", "name": absentName}, "a"))
			if reply.Code() == MethodNotFound {
				t.Skip("the method is not served; see completion/served")
			}
			t.Expect(reply).To(BeError(InvalidParams))
		},
	},
}

func completionOf(ref object, argument string) object {
	return object{"ref": ref, "argument": object{"name": argument, "value": ""}}
}

// cannotComplete reports a reply after which there is no use in asking about another argument.
func cannotComplete(reply message.Reply) bool {
	return reply.Outcome == message.Silent || reply.Code() == MethodNotFound
}

// completionRequests names a sample of the arguments of prompts and the variables of templates.
func completionRequests(t *harness.T) []object {
	var arguments, variables []object
	for _, prompt := range promptsIfAny(t) {
		for _, argument := range prompt.fields {
			arguments = append(arguments, completionOf(prompt.ref, argument.name))
		}
	}
	for _, template := range listedTemplates(t) {
		if parsed, err := uritemplate.New(template); err == nil {
			for _, name := range parsed.Varnames() {
				variables = append(variables, completionOf(object{"type": "ref/resource", "uri": template}, name))
			}
		}
	}
	most := t.Affordable(maxCompletions) / 2
	return slices.Concat(spread(arguments, most), spread(variables, most))
}
