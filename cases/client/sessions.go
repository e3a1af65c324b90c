package client

import (
	"net/http"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const sessionManagement = legacyTransports + "#session-management"

func inSessions(client contract.Needs) needs {
	return needs{Transports: common.OnHTTP, Until: legacy, Client: client}
}

var sessionCases = []harness.Case{
	{
		ID:    "sessions/id-sent",
		Title: "Every request after initialize carries the session id, unchanged",
		Clause: &clause{Level: must, Text: "A client that was given a session id sends it with all its later requests.",
			Where: sessionManagement, Since: firstStreamable},
		Fix:   "keep the header's value as it is, and send it with every POST, GET and DELETE",
		Needs: connecting(inSessions(oneCallOnWire)),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.SessionID = `A+b/c=%41~"!` + strings.Repeat("x", 100)
			s.MustConnect(nil)
			t.Sent("the session id %s", s.SessionID)
			useEachFeature(t, s)
			expectOfEach(t, established(t, where(s.Seen(), atEndpoint)), HaveSessionID(s.SessionID))
			t.Observe("every request had it")
		},
	},
	{
		ID:    "sessions/optional",
		Title: "The client works with a server that gives out no session id",
		Clause: &clause{Level: must, Text: "A session id is the server's choice, so a client does without one.",
			Where: sessionManagement, Since: firstStreamable},
		Fix:   "send Mcp-Session-Id only if the answer to initialize had it",
		Needs: connecting(inSessions(oneCall)),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.SessionID = ""
			t.Sent("an answer to initialize with no session id")
			t.Expect(s.Connect(nil)).To(BeDelivered())
			t.Expect(s.Call()).To(BeDelivered())
		},
	},
	{
		ID:    "sessions/expired",
		Title: "After a 404 for its session, the client initializes again without the id",
		Clause: &clause{Level: must, Text: "A 404 to a request with a session id makes the client start a new session.",
			Where: sessionManagement, Since: firstStreamable},
		Fix:   "on 404, forget the id and send initialize",
		Needs: connecting(inSessions(conversation)),
		Run:   expireSession,
	},
	{
		ID:    "sessions/deleted",
		Title: "Closing the client ends its session with DELETE",
		Clause: &clause{Level: should, Text: "A client that no longer needs a session sends DELETE with its id.",
			Where: sessionManagement, Since: firstStreamable},
		Fix:   "send DELETE on close, and accept 405 for it",
		Needs: connecting(inSessions(someCalls)),
		Run: func(t *harness.T) {
			s := t.Client()
			given(t, s.Call())
			t.Sent("a command to close")
			closing := s.Command("close", nil)
			closing.Await()
			needExit(t, closing)
			t.Expect(awaitSeen(s, http.MethodDelete)).NotTo(BeEmpty(), "no DELETE came")
			t.Observe("DELETE came")
		},
	},
}

func inSession(s *contract.Client, in *inbound) bool {
	return in.Header.Get(message.HeaderSession) == s.SessionID
}

func expireSession(t *harness.T) {
	s := t.Client()
	old := s.SessionID
	s.SessionID = "renewed"
	refused, opened := 0, len(s.Seen("initialize"))
	for _, method := range []string{"initialize", "tools/list", "tools/call"} {
		s.On(method, func(in *inbound) {
			if in.Header.Get(message.HeaderSession) == old {
				refused++
				respond(in, http.StatusNotFound, "text/plain", "no such session")
			} else {
				s.Serve(in)
			}
		})
	}
	t.Sent("HTTP 404 to each request with the session's id, and commands for two calls")
	// The call that meets the 404 may fail.
	s.Call()
	if refused == 0 {
		t.Skip("the client sends no session id, which client/sessions/id-sent reports")
	}
	outcome, again := s.Call(), s.Seen("initialize")[opened:]
	t.Expect(again).NotTo(ContainElement(HaveSessionID(old)), "the new initialize carried the old session id")
	if len(again) == 0 {
		t.Expect(refused).To(Equal(1), "the client did not initialize, and used the old session id again")
		t.Expect(outcome).To(HaveFailed(), "the client did not initialize, and %s", outcome)
	}
	if t.Prefer(again).NotTo(BeEmpty(), "the client left it to the application to start the new session, which is no "+
		"breach as long as that does so: %s", outcome) {
		t.Expect(outcome).To(BeDelivered())
	}
}
