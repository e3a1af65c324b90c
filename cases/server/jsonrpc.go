package server

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	parseFailure        = `"error":{"code":-32700,"message":"Parse error"}`
	fixAnsweredResponse = "drop a message that has a result or an error and no method; two peers that answer " +
		"each other's errors never stop"
)

var (
	noReplyToNotification = &clause{Level: must, Text: "A notification gets no response.",
		Where: "basic/index#notifications"}
	anyJSONSpelling = &clause{Level: must,
		Text:  "A message is JSON, in which spacing, escapes and the order of members carry no meaning.",
		Where: "https://www.rfc-editor.org/rfc/rfc8259#section-2"}
)

var jsonRPCCases = []harness.Case{
	{
		ID:    "jsonrpc/unknown-method",
		Title: "An unknown method gets Method Not Found (-32601)",
		Clause: &clause{Level: must, Text: "The code for a method that does not exist is -32601.",
			Where: jsonRPC + "#error_object"},
		Fix:   "look the method up before validating its params, and answer -32601 if it is unknown",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			t.Expect(t.Open().Call(absentName, nil)).To(BeError(MethodNotFound))
		},
	},
	{
		ID:    "jsonrpc/runtime-names-as-methods",
		Title: "Names that mean something to the runtime are unknown methods like any other",
		Fix:   "dispatch through a map with no inherited entries",
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			methods := []string{"__proto__", "constructor", "toString", "__class__", "rpc.mcp-conform"}
			eachInput(t, methods, func(method string) {
				s := t.Open()
				preferReply(t, requireAlive(t, s.Try(s.Request(method, nil))), BeRefused())
			})
		},
	},
	{
		ID:     "jsonrpc/unknown-notification",
		Title:  "An unknown notification gets no response",
		Clause: noReplyToNotification,
		Fix:    "check for an id before sending any error",
		Needs:  needs{Transports: common.OnSharedChannel, Ignorable: true},
		Run: func(t *harness.T) {
			s := t.Open()
			t.Expect(s.Try(s.Notification("notifications/"+absentName, nil))).To(BeIgnored())
		},
	},
	{
		ID:     "jsonrpc/request-without-id",
		Title:  "A request's method sent with no id gets no result",
		Clause: noReplyToNotification,
		Fix:    "treat a message with no id as a notification, whatever its method",
		Needs:  needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			s := t.Open()
			// The message may also be read as an invalid request, so an error is legal.
			t.Expect(s.Try(s.Control().Set("id", ""))).NotTo(BeServed())
		},
	},
	{
		ID:     "jsonrpc/member-order-and-spacing",
		Title:  "A request is served whatever its spacing and the order of its members",
		Clause: anyJSONSpelling,
		Fix:    "parse messages with a JSON parser, not by matching text",
		Needs:  needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			id := r.ID()
			inner := strings.Trim(s.Control().Set("jsonrpc", "").Set("id", "").JSON(), "{")
			text := " \t{ " + strings.TrimSuffix(inner, "}") + ` , "id" :	` + id + ` , "jsonrpc" : "2.0" } `
			t.Expect(s.Do(r.Replace(wire.Text(text).
				Labelled("a request with spaces and tabs around and inside it, and jsonrpc as its last member")))).
				To(BeServed())
		},
	},
	{
		ID:     "jsonrpc/escaped-names",
		Title:  `A request is served when its names are written with \u escapes`,
		Clause: anyJSONSpelling,
		Fix:    "compare names after unescaping them",
		Needs:  needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			text := strings.NewReplacer(`"method"`, `"\u006dethod"`, "/", `\/`, `"2.0"`, `"\u0032.0"`).Replace(r.JSON())
			t.Expect(s.Do(r.Replace(wire.Text(text)))).To(BeServed())
			each(t, []member{idMember, paramsMember, nameMember, uriMember}, func(m member) { m.expectUnescaped(t) })
			t.Observe("each name was unescaped")
		},
	},
	{
		ID:    "jsonrpc/unknown-member",
		Title: "A request with a further top-level member is answered",
		Fix:   "ignore unknown members, or answer -32600 with the request's id",
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			s := t.Open()
			t.Prefer(s.Try(s.Control().Set("trace", `"a"`))).To(BeAnswered())
		},
	},
	{
		ID:    "jsonrpc/case-of-member-names",
		Title: `A member called "Method" does not stand in for "method"`,
		Clause: &clause{Level: should, Text: "Member names are matched with regard to letter case.",
			Where: jsonRPC + "#conventions"},
		Fix:   "use a parser that matches names exactly; otherwise a gateway and the server can see different requests",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Request(absentName, nil)
			// A header that named the unknown method would hide which of the two the server reads.
			r.Header = s.Control().Header
			smuggled := strings.TrimSuffix(r.JSON(), "}") + `,"Method":"` + t.Server().Profile().Control + `"}`
			r.Label = `an unknown "method" followed by a known "Method"`
			t.Expect(s.Toss(r.Replace(wire.Text(smuggled)))).NotTo(BeServed())
		},
	},
	{
		ID:    "jsonrpc/duplicate-members",
		Title: "A request that repeats a member is answered",
		Fix:   "answer -32600, or take one of the values",
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			r.Label = `a request with "method" twice`
			t.Prefer(s.Try(r.Replace(wire.Text(`{"method":"` + r.Method + `",` + r.JSON()[1:])))).To(BeAnswered())
		},
	},
	{
		ID:    "jsonrpc/stray-response",
		Title: "A response to nothing does no harm and gets no result",
		Fix:   "drop a response whose id is unknown",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			tossInputs(t, Not(BeServed()), responses(`"id":"stray","result":{}`, `"id":null,`+parseFailure,
				`"id":"stray-too","error":"text"`))
		},
	},
	{
		ID:    "jsonrpc/response-unanswered",
		Title: "A result or an error gets no response in turn, whatever its id",
		Fix:   fixAnsweredResponse,
		Needs: needs{Transports: common.OnSharedChannel},
		Run: leavesUnanswered(`"id":"stray-result","result":{}`, `"id":"stray-error",`+parseFailure,
			`"id":null,`+parseFailure, parseFailure),
	},
	{
		ID:    "jsonrpc/malformed-response-unanswered",
		Title: "A malformed result or error gets no response in turn",
		Fix:   fixAnsweredResponse,
		Needs: needs{Transports: common.OnSharedChannel, Once: true},
		Run: leavesUnanswered(`"id":null,"error":"text"`, `"id":null,"error":{"message":"no code"}`,
			`"id":"stray-both","result":{},`+parseFailure, `"id":null,"result":{}`, `"result":{}`),
	},
	{
		ID:    "jsonrpc/lookalike-members",
		Title: "A member whose name only resembles method, id or params does not stand in for it",
		Fix:   fixLookalikes,
		Needs: needs{Transports: common.OnJSON},
		Run:   func(t *harness.T) { ignoresLookalikes(t, methodMember, idMember, paramsMember) },
	},
}

// responses gives a message with each of these runs of members.
func responses(members ...string) (inputs []input) {
	for _, text := range members {
		inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
			return s.Notification("", nil).Replace(wire.Text(`{"jsonrpc":"2.0",` + text + `}`))
		})
	}
	return inputs
}

// leavesUnanswered takes an HTTP error status, which goes back to the sender alone and so starts no exchange.
func leavesUnanswered(members ...string) func(*harness.T) {
	return func(t *harness.T) {
		tossInputs(t, Or(Not(HaveOutcome(message.Served, message.Errored)), HaveStatusClass(4)), responses(members...))
		t.Observe("no response")
	}
}
