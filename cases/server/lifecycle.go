package server

import (
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const unknownRevision message.Revision = "1999-01-01"

var lifecycleCases = []harness.Case{
	{
		ID:    "lifecycle/ping",
		Title: "A ping gets an empty result",
		Clause: &clause{Level: must, Text: "The receiver of a ping answers promptly with an empty result.",
			Where: "basic/utilities/ping#behavior-requirements"},
		Fix:   "answer ping with {}",
		Needs: needs{Until: legacy},
		Run: func(t *harness.T) {
			reply := t.Open().Call("ping", nil)
			t.Expect(reply).To(BeServed())
			// The schema lets any result carry further members.
			t.Prefer(reply.Result).To(Pass(func(result message.JSON) bool {
				return len(result.Names()) == 0 || len(result.Names()) == 1 && result.Get("_meta").Exists()
			}))
		},
	},
	{
		ID:    "lifecycle/unknown-version",
		Title: "Asked for a revision that does not exist, the server offers one that it then accepts",
		Clause: &clause{Level: must, Where: "basic/lifecycle#version-negotiation",
			Text: "A server answers with the revision asked for if it supports it, and otherwise with one that it " +
				"does support."},
		Fix:   "compare the requested revision with a list, and answer with your newest if it is not there",
		Needs: needs{Until: legacy, Once: true, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			reply := s.Do(s.Initialize(unknownRevision))
			s.Adopt(reply)
			// The same page shows an error for this, so an error is legal too.
			if t.Expect(reply).To(Or(BeServed(), BeError())); reply.Outcome != message.Served {
				return
			}
			offer := reply.Result.Get("protocolVersion")
			t.Expect(offer).To(And(HaveType("string"), Not(BeJSON(unknownRevision))))
			if offered := message.Revision(offer.Text()); offered != t.Revision() {
				s = t.Server().Connect()
				again := s.Do(s.Initialize(offered))
				s.Adopt(again)
				t.Expect(again.Result.Get("protocolVersion")).To(BeJSON(offered),
					"the server itself had offered %s", offered)
			}
			t.Observe("offered %s", offer.Text())
		},
	},
	{
		ID:    "lifecycle/unknown-capabilities",
		Title: "Client capabilities that the server does not know do not stop the handshake",
		Clause: &clause{Level: must,
			Text:  "The set of capabilities is open, and a server answers initialize with its own.",
			Where: "basic/lifecycle#initialization"},
		Fix:   "ignore unknown members of capabilities",
		Needs: needs{Until: legacy, Once: true, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			s.Capabilities = object{"experimental": object{"org.mcp-conform/trial": object{"on": true}},
				"futureFeature": object{}}
			t.Expect(s.Handshake()).To(BeServed())
		},
	},
	{
		ID:    "lifecycle/request-before-initialize",
		Title: "A request before initialize does not spoil the handshake",
		Fix:   "answer the early request with an error, and keep waiting for initialize",
		Needs: needs{Until: legacy, Once: true, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			early := s.Request("tools/list", nil)
			early.Suspect = true
			s.Start(early).AwaitFor(t.Quiet())
			t.Sent("tools/list, then initialize")
			t.Expect(s.Handshake()).To(BeServed())
		},
	},
	{
		ID:    "lifecycle/discover-first",
		Title: "After server/discover for a revision that the server lacks, initialize works",
		Fix:   "answer server/discover with an error and keep the connection; clients of both eras open with it",
		Needs: needs{Until: legacy, Once: true, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			probe := s.Request("server/discover", nil).WithHeader(message.HeaderVersion, "")
			probe.Meta = object{message.MetaVersion: "2099-01-01", message.MetaCapabilities: object{}}
			probe.Suspect = true
			s.Start(probe).AwaitFor(t.Quiet())
			t.Sent("server/discover, then initialize")
			t.Expect(s.Handshake()).To(BeServed())
		},
	},
	{
		ID:    "lifecycle/initialize-twice",
		Title: "A second initialize is answered and does no harm",
		Fix:   "answer it with an error, or with the same result",
		Needs: needs{Until: legacy, Once: true},
		Run: func(t *harness.T) {
			s := t.Open()
			t.Instance().RequireRestart()
			again := s.Initialize(t.Revision()).WithHeader(message.HeaderSession, s.ID)
			reply := s.Try(again)
			t.Prefer(reply).To(BeAnswered())
			if reply.Outcome == message.Served {
				s.Do(s.Notification("notifications/initialized", nil))
			}
			t.Sent("a second initialize")
			t.Observe("%s", reply.Brief())
		},
	},
	{
		ID:    "lifecycle/malformed-initialize",
		Title: "An initialize with malformed params does no harm",
		Fix:   "validate the params, and answer -32602",
		Needs: needs{Until: legacy, Once: true, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			var reply message.Reply
			for _, params := range []string{"", "null", "{}", `{"protocolVersion":1,"capabilities":[],"clientInfo":"x"}`} {
				r := s.Initialize(t.Revision()).Set("params", params)
				r.Suspect = true
				reply = s.Start(r).AwaitFor(t.Quiet())
				s.Adopt(reply)
				if reply.Outcome == message.Closed {
					requireAlive(t, reply)
					return
				}
				if reply.Outcome == message.Served {
					break // A lenient server has taken that for its handshake.
				}
			}
			if reply.Outcome != message.Served {
				reply = s.Handshake()
			}
			t.Expect(reply).To(BeAnswered())
		},
	},
}

var earlyRequestCases = []harness.Case{
	{
		ID:    "lifecycle/no-early-requests",
		Title: "Before notifications/initialized, the server asks nothing but ping",
		Clause: clauseAt(should, "basic/lifecycle#initialization",
			"A server holds back its requests, other than ping, until the client says that it is ready."),
		Fix:   "ask for roots and the like only after notifications/initialized",
		Needs: needs{Until: legacy, Transports: common.OnSharedChannel, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			s.Capabilities = object{"roots": object{"listChanged": true}, "sampling": object{}}
			s.Adopt(t.Given(s.Do(s.Initialize(t.Revision()))))
			isEarly := func(m message.Message) bool { return m.IsRequest() && m.Method != "ping" }
			s.WaitFor(t.Quiet(), isEarly)
			early := keep(s.Received(), isEarly)
			s.Do(s.Notification("notifications/initialized", nil))
			t.Sent("initialize, and no notifications/initialized")
			expectNone(t, early, func(m message.Message) string {
				return fmt.Sprintf("the server sent %.80q", m.Method)
			})
			t.Observe("no request")
		},
	},
}
