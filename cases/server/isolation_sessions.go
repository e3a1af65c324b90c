package server

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

const olderSessionTopic = "an older session goes on"

// reportSingleUse ends the case with what discovery has found, if that is this case's finding.
func reportSingleUse(t *harness.T, caseID string) {
	found := t.Server().SingleUse()
	if found.Case != caseID {
		return
	}
	for _, line := range found.Transcript {
		t.Transcribe(verdict.Direction(line.Direction), line.Text)
	}
	t.Sent("%s", found.Sent)
	expectNoFaults(t, []string{found.Observed})
}

func servesSecondRequest(t *harness.T) {
	reportSingleUse(t, asclient.SecondRequestCase)
	t.Sent("one request after another")
	t.Expect(t.Open().Sync()).To(BeServed())
}

func servesSecondSession(t *harness.T) {
	reportSingleUse(t, asclient.SecondSessionCase)
	s := t.Server().Connect()
	t.Sent("initialize from a second client, then a request")
	hello := s.Handshake()
	if asclient.AtCapacity(hello) {
		t.Skip("the server has no room for a second session: %s", hello)
	}
	t.Expect(hello).To(BeServed(), "another client had a session")
	t.Expect(s.Sync()).To(BeServed(), "another client had a session")
	t.Observe("both were served")
}

// hasSession reports whether the server can tell this client from others.
func hasSession(t *harness.T, s *asclient.Session) bool {
	return s.ID != "" || !t.Transport().PerRequest()
}

// stillServed ends all sessions if this one is broken, so that the probe after the case does not wait for it again.
func stillServed(t *harness.T, s *asclient.Session) (reply message.Reply, served bool) {
	reply = s.Sync()
	if asclient.AtCapacity(reply) {
		t.Skip("the server is too busy for several clients: %s", reply)
	}
	if served = reply.Outcome == message.Served; !served {
		t.Server().Close()
	}
	return reply, served
}

func keepsOlderSession(t *harness.T) {
	if !t.Modern() {
		reportSingleUse(t, asclient.OlderSessionCase)
	}
	oldest := t.Open()
	if !hasSession(t, oldest) {
		t.Skip("the server keeps no sessions at this revision")
	}
	goesOn := func(s *asclient.Session, since string) bool {
		reply, served := stillServed(t, s)
		asclient.Remember(t.Server(), olderSessionTopic, func() bool { return served })
		if reply.Status == http.StatusNotFound && sharesToken(t) {
			return t.Prefer(served).To(BeTrue(), "a session was ended once %s; both had the same token", since)
		}
		return t.Expect(served).To(BeTrue(), "a session that had been served got %s once %s", reply, since)
	}
	t.Sent("a second session, then a request in the first")
	middle := openClient(t, object{})
	if !goesOn(oldest, "another had begun") {
		return
	}
	t.Sent("three sessions, the end of the second, then a request in each of the others")
	newest := openClient(t, object{})
	if !goesOn(oldest, "two others had begun") {
		return
	}
	if middle.ID != "" {
		middle.Do(middle.Bodiless(http.MethodDelete))
	}
	middle.Close()
	t.Pause(t.Quiet() / 4) // A server learns of a closed connection in the background.
	if goesOn(oldest, "another had ended") && goesOn(newest, "another had ended") {
		t.Observe("the others went on")
	}
}
