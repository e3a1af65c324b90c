package server

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var twoQuestions = serverRequest{capability: "sampling", method: samplingRequest.method, tool: "conform_ask_twice"}

var serverRequestLifetimeCases = []harness.Case{
	{
		ID:    "cancellation/own-requests",
		Title: "A server that withdraws a request names one of its own that is still open",
		Clause: clauseAt(must, "basic/utilities/cancellation#behavior-requirements",
			"A cancellation names only a request that its sender has made, and believes to be under way."),
		Fix:   "cancel under the id of the server's own request, and stop its timer when the response comes",
		Needs: twoQuestions.needs(),
		Run: func(t *harness.T) {
			asked, received, reply := answerOnlyFirst(t)
			cancellations := keep(received, hasMethod("notifications/cancelled"))
			if len(cancellations) == 0 {
				t.Skip("the server cancelled nothing, which is optional")
			}
			each(t, cancellations, func(cancellation message.Message) {
				id := cancellation.Params.Get("requestId")
				named := slices.IndexFunc(asked, func(m message.Message) bool { return m.ID.Canonical() == id.Canonical() })
				t.Expect(named).NotTo(Equal(-1), "the server cancelled the id %s, and made no such request", id.Shown(message.Short))
				// Only its result shows that the server had the answer in time.
				t.Expect(named == 0 && mentions(answerMark)(reply.Result)).To(BeFalse(),
					"the server cancelled the request whose answer it used")
			})
			t.Observe("only the open request was cancelled")
		},
	},
	{
		ID:    "progress/own-tokens",
		Title: "Two requests of the server that are open at once have progress tokens of their own",
		Clause: clauseAt(must, "basic/utilities/progress#progress-flow",
			"A progress token is a string or an integer, and no two open requests have the same."),
		Fix:   "take each token from a counter, or use the request's id",
		Needs: twoQuestions.needs(),
		Run: func(t *harness.T) {
			s := twoQuestions.open(t, twoQuestions.declared())
			s.Ignores = hasMethod(twoQuestions.method)
			s.Do(s.Tool(twoQuestions.tool, object{"ms": t.Quiet().Milliseconds()}))
			// A request that has been withdrawn is no longer open.
			received := s.Received()
			if end := slices.IndexFunc(received, hasMethod("notifications/cancelled")); end >= 0 {
				received = received[:end]
			}
			var tokens []message.JSON
			for _, request := range keep(received, hasMethod(twoQuestions.method)) {
				tokens = append(tokens, request.Params.Get("_meta", "progressToken"))
			}
			if tokens = keep(tokens, message.JSON.Exists); len(tokens) < 2 {
				t.Skip("the fixture %s did not ask for progress on two requests; see docs/fixtures.md", twoQuestions.tool)
			}
			each(t, tokens, func(token message.JSON) {
				t.Expect(token.Type() == "string" || token.IsInt()).To(BeTrue(), "%s, which is no string or integer", token)
			})
			t.Expect(tokens[1]).NotTo(BeJSON(tokens[0]), "so is that of the request before it")
			t.Observe("two different tokens")
		},
	},
}

// answerOnlyFirst returns the fixture's requests, all that the server has sent, and the end of the call.
func answerOnlyFirst(t *harness.T) (asked, received []message.Message, reply message.Reply) {
	s, answered := twoQuestions.open(t, twoQuestions.declared()), false
	s.Ignores = func(m message.Message) bool { return answered && m.Method == twoQuestions.method }
	s.Answer = func(message.Message) object {
		answered = true
		return samplingRequest.answer
	}
	reply = s.Do(s.Tool(twoQuestions.tool, object{"ms": 2 * t.Quiet().Milliseconds()}))
	// On HTTP a cancellation may take another stream than the response.
	s.WaitFor(t.Quiet(), func(message.Message) bool { return false })
	received = s.Received()
	return twoQuestions.requireAsked(t, keep(received, hasMethod(twoQuestions.method))), received, reply
}
