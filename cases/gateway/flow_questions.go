package gateway

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/shape"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// question is a kind of request from a server to its client.
type question struct {
	method, capability string
	// params and answer hold the members whose values must fit each other.
	params, answer object
}

var (
	elicitation = question{"elicitation/create", "elicitation",
		object{"requestedSchema": object{"type": "object", "required": []string{"city"},
			"properties": object{"city": object{"type": "string", "title": "City"}}}},
		object{"action": "accept", "content": object{"city": "Zürich"}}}
	questions = []question{elicitation,
		{"sampling/createMessage", "sampling", object{"includeContext": nil}, nil},
		{"roots/list", "roots", nil, object{"uri": "file:///conform"}},
	}
	answersAll = object{"elicitation": object{}, "sampling": object{}, "roots": object{}}
)

var questionCases = []harness.Case{
	{
		ID:    "flow/questions",
		Title: "The upstream's requests for input reach the client, and its answers reach the upstream",
		Fix:   "declare the client's capabilities to the upstream, and pass each request for input and its answer on whole",
		Run: func(t *harness.T) {
			client := newClient(t, answersAll)
			attend(t, client)
			t.Sent("calls during which the upstream asks the client for input")
			t.Each(len(questions), func(i int) {
				if params, answer := questions[i].examples(t); params != nil {
					questions[i].pass(t, client, params, answer)
				}
			})
			t.Observe("each request and each answer arrived")
		},
	},
}

// examples keeps to the members of 2025-06-18, since the later ones need further capabilities.
func (q question) examples(t *harness.T) (params, answer object) {
	revision := string(min(t.Gateway().Shared(), message.V20250618))
	all := shape.ParamsExamples(revision, q.method, gateway.Recipe(gateway.Defined, q.params))
	if len(all) == 0 {
		return nil, nil
	}
	return all[0], shape.ResultExamples(revision, q.method, gateway.Recipe(gateway.Defined, q.answer))[0]
}

func (q question) pass(t *harness.T, client *asclient.Session, params, answer object) {
	g := t.Gateway()
	request := note(t, client, q.method)
	call := hold(t, client, request)
	t.Cleanup(func() { answerIfOpen(call) })
	if !t.Prefer(call.Behind.ClientCapabilities().Declares(q.capability)).
		To(BeTrue(), "the upstream was not told that the client has the capability %s", q.capability) {
		t.Aside(func() { finish(call) })
		return
	}
	// A gateway may put the question to the wrong client, which is for gateway/isolation/questions.
	client.Answer = func(message.Message) object { return answer }
	if t.Transport() != wire.Stdio {
		t.Open().Answer = client.Answer
	}
	asked := call.Behind.Ask(q.method, params)
	var arrived message.Message
	g.Soon(client, func() bool {
		if all := received(client, q.method); len(all) > 0 {
			arrived = all[0]
		}
		return arrived.Method != "" || call.Over() || asked.Settled()
	})
	last := call.Exchange
	if t.Modern() && call.Over() {
		reply := call.Await()
		for _, key := range reply.Result.Get("inputRequests").Names() {
			arrived = reply.Message
			arrived.Method = reply.Result.Get("inputRequests", key, "method").Text()
			arrived.Params = reply.Result.Get("inputRequests", key, "params")
			last = retry(t, client, request, reply, object{key: answer}, func(r *gateway.Request) { asked = r.Ask(q.method, params) })
		}
	}
	t.Expect(arrived.Method).To(Equal(q.method), "the upstream sent %s, and it did not arrive", q.method)
	g.Soon(client, func() bool { return asked.Settled() || last.Over() })
	t.Expect(asked.Answer.Exists()).To(BeTrue(), "the client answered %s, and that did not arrive", q.method)
	asked.Request.Serve()
	t.Expect(last.Await()).To(BeToolSuccess(), "the upstream had its answer to %s, and sent a result", q.method)
	changes := compare("the answer to "+q.method, answer, asked.Answer, asked.Request.Message)
	if len(params) > 0 {
		changes = append(compare(q.method, params, arrived.Params, arrived), changes...)
	}
	expectIntact(t, changes)
}

// retry repeats a call with the answers. A gateway with a legacy upstream may make the call anew, which then asks again.
func retry(
	t *harness.T, client *asclient.Session, first *asclient.Request, reply message.Reply, answers object,
	askAgain func(*gateway.Request),
) *asclient.Exchange {
	params := message.With(first.Params, object{"inputResponses": answers})
	if state := reply.Result.Get("requestState"); state.Exists() {
		params["requestState"] = state
	}
	if g := t.Gateway(); !g.Behind.Modern() {
		g.Upstream.On("tools/call", func(r *gateway.Request) {
			if r.Note() == first.Params["arguments"].(object)["note"] {
				askAgain(r)
			} else {
				r.Serve()
			}
		})
	}
	return client.Start(client.Request(first.Method, params))
}
