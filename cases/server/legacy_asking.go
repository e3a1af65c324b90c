package server

import (
	"net/http"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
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

var (
	samplingRequest = serverRequest{capability: "sampling", method: "sampling/createMessage", tool: "test_sampling",
		arguments: object{"prompt": "Say hello."},
		answer:    object{"role": "assistant", "model": "none", "content": object{"type": "text", "text": answerMark}}}
	elicitationRequest = serverRequest{capability: "elicitation", method: "elicitation/create", tool: "test_elicitation", since: message.V20250618,
		arguments: object{"message": "Who are you?"},
		answer:    object{"action": "accept", "content": object{"username": answerMark, "email": "someone@example.invalid"}}}
	rootsRequest = serverRequest{capability: "roots", method: "roots/list", tool: "test_input_required_result_list_roots",
		answer: object{"roots": []any{object{"uri": "file:///" + answerMark}}}}
)

var legacyAskingCases = []harness.Case{
	samplingRequest.roundTripCase("client/sampling#creating-messages"),
	elicitationRequest.roundTripCase("client/elicitation#protocol-messages"),
	rootsRequest.roundTripCase("client/roots#listing-roots"),
	samplingRequest.undeclaredCase(),
	elicitationRequest.undeclaredCase(),
	rootsRequest.undeclaredCase(),
	{
		ID:     "sampling/tools-undeclared",
		Title:  "A client that has not declared sampling.tools is offered no tools in sampling",
		Clause: clauseAt(must, "client/sampling#tools-in-sampling", "A sampling request has tools only if the client has declared sampling.tools."),
		Fix:    "leave tools and toolChoice out unless the client declares sampling.tools",
		Needs:  needs{Since: legacy, Transports: common.OnJSON, Tools: []string{samplingRequest.tool}},
		Run: func(t *harness.T) {
			asked, reply := samplingRequest.call(t, samplingRequest.declared(), samplingRequest.answer)
			// From 2026-07-28 the request is inside the result.
			inResult := reply.Result.Get("inputRequests")
			for _, key := range inResult.Names() {
				asked = append(asked, message.Message{Method: inResult.Get(key, "method").Text(), Params: inResult.Get(key, "params")})
			}
			for _, request := range samplingRequest.requireAsked(t, asked) {
				t.Expect(request.Params.Get("tools").At(0)).NotTo(Exist())
				t.Prefer(request.Params.Get("includeContext")).NotTo(BeJSON("thisServer", "allServers"), "the client did not declare sampling.context")
			}
			t.Observe("no tools")
		},
	},
	{
		ID:     "elicitation/undeclared-mode",
		Title:  "A client that offers only URL mode is sent no form",
		Clause: clauseAt(must, "client/elicitation#capabilities", "A server uses only the elicitation modes that the client has declared."),
		Fix:    "check elicitation.form before sending a form; only an empty object implies it",
		Needs:  needs{Since: legacy, Until: legacy, Tools: []string{elicitationRequest.tool}},
		Run: func(t *harness.T) {
			asked, reply := elicitationRequest.call(t, object{"elicitation": object{"url": object{}}}, nil)
			forms := keep(asked, func(m message.Message) bool { return m.Params.Get("mode").Text() != "url" })
			t.Expect(forms).To(BeEmpty(), "%s; the client declared only url", common.FirstOf(forms).Params.Get("mode"))
			elicitationRequest.requireProgress(t, asked, reply)
			t.Observe("no form")
		},
	},
	{
		ID:     "elicitation/declined",
		Title:  "A call still ends when the user declines or cancels, or the client answers with an error",
		Clause: clauseAt(should, "client/elicitation#response-actions", "A server handles each of the three actions."),
		Fix:    "look at action before content, and end the call on an error",
		Needs:  elicitationRequest.needs(),
		Run: func(t *harness.T) {
			s := elicitationRequest.open(t, elicitationRequest.declared())
			for _, answer := range []object{{"action": "decline"}, {"action": "cancel"}, nil} {
				s.Answer = func(message.Message) object { return answer }
				reply := s.Do(s.Tool(elicitationRequest.tool, elicitationRequest.arguments))
				elicitationRequest.requireAsked(t, keep(s.Received(), hasMethod(elicitationRequest.method)))
				t.Expect(reply).To(BeAnswered(), "the client's answer was %v", answer)
			}
		},
	},
	formFixtureCase("defaults", "The defaults of a form reach the client", "test_elicitation_sep1034_defaults", func(t *harness.T, fields message.JSON) {
		for _, field := range [][2]string{{"name", "string"}, {"age", "number"}, {"score", "number"}, {"status", "string"}, {"verified", "boolean"}} {
			t.Prefer(fields.Get(field[0], "default")).To(HaveType(field[1]), "the fixture has a %s there", field[1])
		}
		t.Prefer(fields.Get("status", "enum")).To(Pass(mentions(string(fields.Get("status", "default").Raw))), "the default is not in it")
	}),
	formFixtureCase("enums", "The five kinds of choice in a form reach the client", "test_elicitation_sep1330_enums", func(t *harness.T, fields message.JSON) {
		for _, titled := range []message.JSON{fields.Get("titledSingle", "oneOf").At(0), fields.Get("titledMulti", "items", "anyOf").At(0)} {
			t.Prefer(titled.Get("const")).To(HaveType("string"))
			t.Prefer(titled.Get("title")).To(HaveType("string"))
		}
		for _, values := range []message.JSON{fields.Get("untitledSingle", "enum"), fields.Get("legacyEnum", "enum"),
			fields.Get("legacyEnum", "enumNames"), fields.Get("untitledMulti", "items", "enum")} {
			t.Prefer(values.At(0)).To(HaveType("string"))
		}
	}),
	{
		ID:     "ids/server-requests",
		Title:  "The server gives each of its requests in a session a new id",
		Clause: clauseAt(must, "basic/index#requests", "A sender uses a request id only once in a session."),
		Fix:    "number requests for each session, not for each call",
		Needs:  samplingRequest.needs(),
		Run: func(t *harness.T) {
			s := samplingRequest.open(t, samplingRequest.declared())
			s.Answer = func(message.Message) object { return samplingRequest.answer }
			for range 2 {
				s.Do(s.Tool(samplingRequest.tool, samplingRequest.arguments))
			}
			seen := map[string]bool{}
			for _, request := range samplingRequest.requireAsked(t, keep(s.Received(), message.Message.IsRequest)) {
				t.Expect(seen[request.ID.Canonical()]).To(BeFalse(), "two requests came in which %s", request.ID)
				seen[request.ID.Canonical()] = true
			}
			t.Observe("no id twice")
		},
	},
	{
		ID:     "http/response-accepted",
		Title:  "The client's response to a request of the server gets 202 with no body",
		Clause: clauseAt(must, postedMessages, "A response that the server accepts gets status 202 and no body."),
		Fix:    "answer a POST that holds a response with 202",
		Needs:  streamsWith(samplingRequest.tool),
		Run: func(t *harness.T) {
			s := samplingRequest.open(t, samplingRequest.declared())
			var posted message.Reply
			// The session posts this answer a second time, which the server is free to refuse.
			s.Answer = func(request message.Message) object {
				r := s.Response(request, "result", samplingRequest.answer)
				r.Label = "the response to " + samplingRequest.method
				posted = s.Do(r)
				return samplingRequest.answer
			}
			s.Do(s.Tool(samplingRequest.tool, samplingRequest.arguments))
			samplingRequest.requireAsked(t, keep(s.Received(), message.Message.IsRequest))
			if posted.Status >= http.StatusBadRequest {
				t.Skip("the server did not accept the response; see sampling/round-trip")
			}
			t.Expect(posted).To(And(HaveStatus(http.StatusAccepted), BeIgnored()))
			t.Expect(posted.Body).To(BeEmpty(), "the 202 has a body")
		},
	},
	{
		ID:     "lifecycle/no-early-requests",
		Title:  "Before notifications/initialized, the server asks nothing but ping",
		Clause: clauseAt(should, "basic/lifecycle#initialization", "A server holds back its requests, other than ping, until the client says that it is ready."),
		Fix:    "ask for roots and the like only after notifications/initialized",
		Needs:  needs{Until: legacy, Transports: common.OnSharedChannel},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			s.Capabilities = object{"roots": object{"listChanged": true}, "sampling": object{}}
			s.Adopt(t.Given(s.Do(s.Initialize(t.Revision()))))
			early, came := s.WaitFor(t.Quiet(), func(m message.Message) bool { return m.IsRequest() && m.Method != "ping" })
			s.Do(s.Notification("notifications/initialized", nil))
			t.Sent("initialize, and no notifications/initialized")
			t.Expect(came).To(BeFalse(), "the server sent %.80q", early.Method)
			t.Observe("no request")
		},
	},
}

func (q serverRequest) needs() needs {
	return needs{Since: q.since, Until: legacy, Tools: []string{q.tool}}
}

func (q serverRequest) declared() object { return object{q.capability: object{}} }

func (q serverRequest) open(t *harness.T, capabilities object) *asclient.Session {
	if !t.Modern() && t.Transport() == wire.HTTP && !t.Server().Profile().Sessions {
		t.Skip("the server gives out no session in which to ask the client")
	}
	s := t.Open()
	if len(capabilities) > 0 {
		s = t.Server().OpenWith(capabilities)
	}
	hearEverything(t, s)
	return s
}

// call runs the fixture and returns what it asked. A nil answer is an error.
func (q serverRequest) call(t *harness.T, capabilities, answer object) (asked []message.Message, reply message.Reply) {
	s := q.open(t, capabilities)
	s.Answer = func(request message.Message) object {
		if request.Method != q.method {
			return nil
		}
		return answer
	}
	reply = s.Do(s.Tool(q.tool, q.arguments))
	return keep(s.Received(), hasMethod(q.method)), reply
}

func (q serverRequest) requireAsked(t *harness.T, asked []message.Message) []message.Message {
	if !slices.ContainsFunc(asked, hasMethod(q.method)) {
		t.Skip("the fixture %s sent no %s; see docs/fixtures.md", q.tool, q.method)
	}
	return asked
}

// requireProgress skips a case about what must not be asked, if the call may not have come that far.
func (q serverRequest) requireProgress(t *harness.T, asked []message.Message, reply message.Reply) {
	if len(asked) == 0 && !common.Holds(BeAnswered(), reply) {
		t.Skip("the call of %s got %s, so it does not show what the tool would ask", q.tool, reply)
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
		ID:     q.capability + "/undeclared",
		Title:  "A client that has not declared " + q.capability + " is sent no " + q.method,
		Clause: clauseAt(must, "basic/lifecycle#operation", "Each side uses only the capabilities that were negotiated."),
		Fix:    "check the client's capabilities before asking, and end the call with an error",
		Needs:  applies,
		Run: func(t *harness.T) {
			asked, reply := q.call(t, nil, nil)
			t.Expect(asked).To(BeEmpty(), "the server sent %s", q.method)
			q.requireProgress(t, asked, reply)
			t.Observe("no such request")
		},
	}
}

func formFixtureCase(name, title, tool string, check func(t *harness.T, fields message.JSON)) harness.Case {
	q := serverRequest{capability: "elicitation", method: elicitationRequest.method, tool: tool, since: legacy}
	return harness.Case{
		ID:    "elicitation/" + name,
		Title: title,
		Fix:   "pass a form's schema on with every keyword that 2025-11-25 allows",
		Needs: q.needs(),
		Run: func(t *harness.T) {
			asked, _ := q.call(t, q.declared(), object{"action": "decline"})
			check(t, q.requireAsked(t, asked)[0].Params.Get("requestedSchema", "properties"))
			t.Observe("every keyword")
		},
	}
}
