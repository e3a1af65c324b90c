package client

import (
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var inputCases = []harness.Case{
	{
		ID:    "input/undeclared",
		Title: "A question for a capability that the client lacks ends in an error",
		Fix:   "answer a legacy server with -32601; in the modern era, fail the call",
		Run: func(t *harness.T) {
			t.Sent("a sampling request, to a client with no model")
			got := ask(t, t.Client(), sampleMethod, object{"messages": []object{question}, "maxTokens": 10})
			t.Require(got.result.Type()).To(Equal("absent"), "the client made up an answer")
			got.preferEnded(t)
			t.Observe("it was refused")
		},
	},
}

// answer is what came of a question to the client.
type answer struct {
	// result is absent unless the client answered with one, and errorCode unless it answered with an error.
	result, errorCode message.JSON
	// outcome says what the client did, for a finding.
	outcome string
	// asked is set if the question reached the application, and ended if the client answered or failed the call.
	asked, ended bool
	// unseen is set under the official contract, where the application is not the harness's to script.
	unseen       bool
	capabilities message.JSON
}

// ask puts a question to the client during a call, in the way of the era.
func ask(t *harness.T, s *contract.Client, method string, params object) (a answer) {
	before := len(s.Events("input"))
	command, in := hold(t, s, nil)
	if t.Modern() {
		a.capabilities = in.Params.Get("_meta", message.MetaCapabilities)
		onFirstCall(s, func(retry *inbound) {
			a.result = retry.Params.Get("inputResponses", "q")
			s.Serve(retry)
		})
		in.Reply(inputRequired(object{"inputRequests": object{"q": object{"method": method, "params": params}}}))
		outcome := command.Await()
		a.outcome, a.ended = outcome.String(), outcome.Concluded()
	} else {
		a.capabilities = declaredBy(t, s)
		response := answerTo(s, in.Ask(fmt.Sprintf(`"q%d"`, len(s.Seen())), method, params))
		a.result, a.errorCode = response.Result, response.Error.Get("code")
		a.outcome, a.ended = describeAnswer(response), response.Whole.Exists()
		s.Serve(in)
		command.Await()
	}
	a.asked, a.unseen = len(s.Events("input")) > before, command.AwaitFor(0).Unseen
	return a
}

// declaredBy returns the capabilities of a legacy client's last handshake. An earlier one may only have been a probe.
func declaredBy(t *harness.T, s *contract.Client) message.JSON {
	return await(t, s, "initialize", max(1, len(s.Seen("initialize")))).Params.Get("capabilities")
}

// needAsked skips the case for a client that keeps even this valid question from its application.
func needAsked(t *harness.T, options object, method string, params object) {
	if got := ask(t, t.Driver().ConnectedWith(options), method, params); !got.asked {
		t.Skip("a valid %s does not reach the application either: %s", method, got.outcome)
	}
}

func (a answer) preferEnded(t *harness.T) { t.Prefer(a.ended).To(BeTrue(), "%s", a.outcome) }

// expect ends the case unless the capability was declared and the result has these members.
func (a answer) expect(t *harness.T, capability string, members object) {
	t.Expect(a.capabilities.Names()).To(ContainElement(capability), "the client did not declare %s", capability)
	t.Expect(a.result.Type()).NotTo(Equal("absent"), "the server got no result: %s", a.outcome)
	for name, value := range inOrder(members) {
		t.Expect(a.result.Get(name)).To(BeJSON(value))
	}
	t.Observe("the server got the answer")
}
