package server

import (
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// openClient returns a further client. That a server refuses one is the finding of another case.
func openClient(t *harness.T, capabilities object) *asclient.Session {
	s := t.Server().Connect()
	if s.Capabilities = capabilities; !t.Modern() {
		if hello := s.Handshake(); hello.Outcome != message.Served {
			t.Skip("a further client's initialize got %s; see %s", hello, asclient.SecondSessionCase)
		}
	} else if !t.Transport().PerRequest() {
		if reply := s.Sync(); reply.Outcome != message.Served {
			t.Skip("a further client's first request got %s", reply)
		}
	}
	return s
}

// openClients returns them oldest first, if the server can keep several.
func openClients(t *harness.T, count int, capabilities object) []*asclient.Session {
	if !asclient.Remember(t.Server(), olderSessionTopic, func() bool {
		older := t.Open()
		openClient(t, object{})
		_, served := stillServed(t, older)
		return served
	}) {
		t.Skip("a new session breaks an older one; see %s", asclient.OlderSessionCase)
	}
	clients := make([]*asclient.Session, count)
	for i := range clients {
		clients[i] = openClient(t, capabilities)
	}
	return clients
}

// rareID returns an id that neither a client of the case nor a real user of the server is likely to have in use.
func rareID(t *harness.T) string {
	const least = 1 << 29
	return strconv.Itoa(least + t.Rand().IntN(least))
}

// sharesToken reports whether all clients of the run are one user to the server.
func sharesToken(t *harness.T) bool { return t.Server().Endpoint().Header.Get("Authorization") != "" }

// expectNoLeak only warns where all clients have one token, since a server may show one user's doings to each of
// that user's sessions.
func expectNoLeak(t *harness.T, leaked bool, format string, arguments ...any) {
	note := append([]any{format}, arguments...)
	if sharesToken(t) {
		note[0] = format + "; both had the same token, so check that another user's client is spared"
		t.Prefer(leaked).To(BeFalse(), note...)
	} else {
		t.Expect(leaked).To(BeFalse(), note...)
	}
}

// audience is a client that makes calls, between an older and a newer one that only listen. A server may send
// to the first session, to the last, to the one that spoke last, or to all.
type audience struct {
	t          *harness.T
	caller     *asclient.Session
	bystanders []*asclient.Session
}

func openAudience(t *harness.T, capabilities object) audience {
	clients := openClients(t, 3, capabilities)
	a := audience{t, clients[1], []*asclient.Session{clients[0], clients[2]}}
	for _, s := range append(slices.Clip(a.bystanders), a.caller) {
		listenToAll(t, s)
	}
	return a
}

// listenToAll opens whatever stream the server offers for messages that belong to no request.
func listenToAll(t *harness.T, s *asclient.Session) {
	t.Aside(func() {
		if hearEverything(t, s); t.Modern() {
			startListening(t, s, listenRequest(s, everyListChange)).opened(t.Quiet())
		}
	})
}

// perform makes the call, while the bystanders make requests of their own. It waits until the call is answered, or
// a bystander has got a message that passes the test.
func (a audience) perform(r *asclient.Request, leaks func(message.Message) bool) {
	x := a.caller.Start(r.Set("id", rareID(a.t)))
	x.AwaitWritten(a.t.Timeout())
	chatter := a.chatter()
	for deadline := time.Now().Add(a.t.Timeout()); len(a.overheard(leaks)) == 0 && time.Now().Before(deadline); {
		if x.AwaitFor(pollInterval).Outcome != message.Silent || x.AwaitEnd(0) {
			break
		}
	}
	// Even after a leak the call gets its time, so that the end of the case does not cut it short.
	a.t.Cleanup(func() { a.t.Aside(func() { x.AwaitFor(a.t.Quiet()) }) })
	for _, request := range chatter {
		request.AwaitFor(a.t.Quiet())
	}
}

func (a audience) chatter() (requests []*asclient.Exchange) {
	for _, s := range a.bystanders {
		r := s.Control()
		if a.t.Modern() {
			r.Meta[logLevelKey] = "debug"
		}
		requests = append(requests, s.Start(r))
	}
	return requests
}

// settle gives what is on another stream than the answer the time to arrive.
func (a audience) settle() { a.t.Pause(a.t.Quiet() / 2) }

func (a audience) overheard(test func(message.Message) bool) (heard []message.Message) {
	for _, s := range a.bystanders {
		heard = append(heard, keep(s.Received(), test)...)
	}
	return heard
}

// since narrows a test to the messages that arrive from now on.
func since(test func(message.Message) bool) func(message.Message) bool {
	start := time.Now()
	return func(m message.Message) bool { return m.At.After(start) && test(m) }
}
