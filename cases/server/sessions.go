package server

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var withSessions = needs{Transports: common.OnHTTP, Since: firstStreamable, Until: legacy, Session: true}

func sessionManagement(level harness.Level, text string) *clause {
	return &clause{Level: level, Text: text, Where: "basic/transports#session-management"}
}

var sessionCases = []harness.Case{
	{
		ID:     "sessions/id-characters",
		Title:  "A session id holds only visible ASCII",
		Clause: sessionManagement(must, "A session id consists of the characters 0x21 to 0x7E."),
		Fix:    "encode the id in hex or Base64",
		Needs:  withSessions,
		Run: func(t *harness.T) {
			id := t.Open().ID
			t.Sent("initialize")
			t.Expect(strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })).To(BeFalse(),
				"the id is %.80q", id)
			t.Observe("visible ASCII")
		},
	},
	{
		ID:     "sessions/id-unguessable",
		Title:  "Session ids are long and differ in more than a counter",
		Clause: sessionManagement(should, "A session id is globally unique and cryptographically secure."),
		Fix:    "make the id from 128 random bits",
		Needs:  withSessions,
		Run: func(t *harness.T) {
			// Two random ids of 128 bits differ in fewer places than this less than once in 10^12 tries.
			const leastDifference = 8
			first, second := t.Open().ID, t.Server().OpenAnother().ID
			differing := max(len(first), len(second))
			for i := range min(len(first), len(second)) {
				if first[i] == second[i] {
					differing--
				}
			}
			t.Sent("initialize, twice")
			t.Expect(differing).To(BeNumerically(">=", leastDifference), "the two ids differ in %d character(s)", differing)
			t.Observe("two unrelated ids")
		},
	},
	{
		ID:     "sessions/missing-id",
		Title:  "A request with no session id gets 400, or is served",
		Clause: sessionManagement(should, "A server that requires a session id answers a request without one with 400."),
		Fix:    "answer 400 for a missing id, and keep 404 for a session that has ended",
		Needs:  withSessions,
		Run: func(t *harness.T) {
			s := t.Open()
			t.Expect(s.Try(s.Control().WithHeader(message.HeaderSession, ""))).
				To(Or(HaveStatus(http.StatusBadRequest), BeServed()))
		},
	},
	{
		ID:    "sessions/unknown-id",
		Title: "A session id that the server never gave gets 404",
		Fix:   "answer 404, which tells a client to initialize again, as it must after the server restarts",
		Needs: withSessions,
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control().WithHeader(message.HeaderSession, "mcp-conform-no-such-session")
			t.Prefer(s.Try(r)).To(HaveStatus(http.StatusNotFound))
		},
	},
	{
		ID:     "sessions/ended",
		Title:  "After DELETE, the session's id gets 404",
		Clause: sessionManagement(must, "Once a session has ended, a request with its id gets 404."),
		Fix:    "answer 404 for an id that you no longer know",
		Needs:  withSessions,
		Run: func(t *harness.T) {
			s := t.Server().OpenAnother()
			ending := s.Do(s.Bodiless(http.MethodDelete))
			if ending.Status == http.StatusMethodNotAllowed {
				t.Skip("the server does not let clients end sessions")
			}
			if !t.Prefer(ending).To(HaveStatusClass(2), "a server that does not allow DELETE says 405") {
				return
			}
			t.Sent("DELETE, then a request in that session")
			t.Expect(s.Try(s.Control())).To(HaveStatus(http.StatusNotFound))
			t.Observe("HTTP 404")
		},
	},
	{
		ID:    "sessions/overlapping-ids",
		Title: "Two requests under way with one id are refused or each get their own response",
		Fix:   "refuse an id that is in use, or route responses by connection and not by id",
		Needs: needs{Transports: common.OnHTTP},
		Run: func(t *harness.T) {
			s := t.Open()
			t.Sent("a known and an unknown method at once, under one id")
			// With no session these could be two clients. Within one, it is the client that breaks a rule.
			judge := t.Expect
			if s.ID != "" {
				judge = t.Prefer
			}
			for range overlapRounds {
				known := s.Control()
				unknown := s.Request(absentName, nil).Set("id", known.ID())
				known.Suspect, unknown.Suspect = true, true
				pair := startAll(s, known, unknown)
				first, second := pair[0].AwaitFor(5*t.Quiet()), pair[1].AwaitFor(5*t.Quiet())
				judge(second).NotTo(BeServed(), "that is the other request's response")
				judge(first).NotTo(BeError(MethodNotFound), "that is the other request's response")
				if !t.Prefer(pair[0].Await()).To(BeAnswered()) || !t.Prefer(pair[1].Await()).To(BeAnswered()) {
					return
				}
			}
			t.Observe("each was refused or got its own response")
		},
	},
	{
		ID:    "sessions/flood",
		Title: "Sessions that nobody ends are capped",
		Fix:   "cap the number of sessions, and expire idle ones",
		Needs: needs{Transports: common.OnHTTP, Since: firstStreamable, Until: legacy, Session: true, Once: true,
			Load: harness.Flood},
		Run: floodSessions,
	},
}

func floodSessions(t *harness.T) {
	const count = harness.MaxConnections
	t.Instance().RequireRestart()
	t.Sent("initialize %s times, with no DELETE", common.Comma(count))
	var oldest *asclient.Session
	deadline := time.Now().Add(2 * t.Effort())
	for opened := range count {
		if time.Now().After(deadline) {
			t.Skip("only %s sessions could be opened in time, and none was refused; pass a longer --patience",
				common.Comma(opened))
		}
		s := t.Server().Connect()
		reply := s.Do(s.Initialize(t.Revision()))
		s.Adopt(reply)
		t.Expect(reply).To(BeAnswered())
		if reply.Outcome != message.Served {
			t.Observe("session %s was refused with %s", common.Comma(opened+1), reply.Brief())
			return
		}
		oldest = cmp.Or(oldest, s)
	}
	oldest.Do(oldest.Notification("notifications/initialized", nil))
	if oldest.Sync().Outcome == message.Served {
		t.NoBound("all were opened and the oldest was still alive; an expiry longer than this case cannot be seen")
	}
	t.Observe("the oldest of them was ended")
}
