package server

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// answerMark is in each answer of the harness, so that a fixture's result shows whether the answer arrived.
const answerMark = "conform-answer"

// serverRequest is a fixture that asks the client something in a legacy session.
type serverRequest struct {
	capability, method, tool string
	since                    message.Revision
	arguments, answer        object
}

func (q serverRequest) needs() needs {
	return needs{Since: q.since, Until: legacy, Tools: []string{q.tool}}
}

func (q serverRequest) declared() object { return object{q.capability: object{}} }

func (q serverRequest) open(t *harness.T, capabilities object) *asclient.Session {
	if !t.Modern() && t.Transport() == wire.HTTP && !t.Server().Profile().Sessions {
		t.Skip("the server gives out no session in which to ask the client")
	}
	var s *asclient.Session
	if len(capabilities) > 0 {
		s = t.Server().OpenWith(capabilities)
	} else {
		s = t.Open()
	}
	hearEverything(t, s)
	return s
}

// call runs the fixture and returns what it asked. A nil answer is an error.
func (q serverRequest) call(t *harness.T, capabilities, answer object) (asked []message.Message, reply message.Reply) {
	return q.converse(t, capabilities, func(message.Message) object { return answer })
}

// converse is call with an answer for each question. From 2026-07-28 those are inside results.
func (q serverRequest) converse(
	t *harness.T, capabilities object, answer func(message.Message) object,
) (asked []message.Message, reply message.Reply) {
	s := q.open(t, capabilities)
	s.Answer = func(request message.Message) object {
		if request.Method != q.method {
			return nil
		}
		return answer(request)
	}
	r := toolRound(s, q.tool, q.arguments)
	asked = s.Received()
	for rounds := 0; r.asks() && rounds < maxRounds; rounds++ {
		answers := object{}
		for _, key := range r.questions().Names() {
			question := message.Message{Method: r.questions().Get(key, "method").Text(), Params: r.questions().Get(key, "params")}
			asked, answers[key] = append(asked, question), s.Answer(question)
		}
		r = r.retry(object{"inputResponses": answers})
	}
	return keep(asked, hasMethod(q.method)), r.Reply
}

func (q serverRequest) requireAsked(t *harness.T, asked []message.Message) []message.Message {
	if !slices.ContainsFunc(asked, hasMethod(q.method)) {
		t.Skip("the fixture %s sent no %s; see docs/fixtures.md", q.tool, q.method)
	}
	return asked
}

// requireProgress skips a case about what must not be asked, if the call may not have come that far, or if the
// fixture does not ask even a client that can answer.
func (q serverRequest) requireProgress(t *harness.T, asked []message.Message, reply message.Reply) {
	if len(asked) == 0 && !common.Holds(BeAnswered(), reply) {
		t.Skip("the call of %s got %s, so it does not show what the tool would ask", q.tool, reply)
	}
	if len(asked) == 0 {
		t.Aside(func() { asked, _ = q.call(t, q.declared(), q.answer) })
		q.requireAsked(t, asked)
	}
}

func (q serverRequest) roundTripCase(where string) harness.Case {
	return harness.Case{
		ID:     q.capability + "/round-trip",
		Title:  "A tool can send " + q.method + ", and goes on with the answer",
		Clause: clauseAt(must, where, "The client's response answers the server's request of the same id."),
		Fix:    "keep reading while a tool waits, and hand it the response with its request's id",
		Needs:  q.needs(),
		Run: func(t *harness.T) {
			asked, reply := q.call(t, q.declared(), q.answer)
			q.requireAsked(t, asked)
			t.Expect(reply).To(BeToolSuccess())
			t.Prefer(reply.Result.Get("content")).To(Pass(mentions(answerMark)), "the fixture repeats the answer")
		},
	}
}

func (q serverRequest) undeclaredCase() harness.Case {
	applies := q.needs()
	// Earlier revisions make this a SHOULD.
	applies.Since = message.V20250618
	return harness.Case{
		ID:       q.capability + "/undeclared",
		Title:    "A client that has not declared " + q.capability + " is sent no " + q.method,
		Clause:   clauseAt(must, "basic/lifecycle#operation", "Each side uses only the capabilities that were negotiated."),
		Fix:      "check the client's capabilities before asking, and end the call with an error",
		Needs:    applies,
		Provokes: monitor.Capabilities,
		Run: func(t *harness.T) {
			asked, reply := q.call(t, nil, nil)
			t.Expect(asked).To(BeEmpty(), "the server sent %s", q.method)
			q.requireProgress(t, asked, reply)
			t.Observe("no such request")
		},
	}
}
