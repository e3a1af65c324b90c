package server

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func hasMethod(method string) func(message.Message) bool {
	return func(m message.Message) bool { return m.Method == method }
}

// openGetStream opens the stream on which a legacy HTTP server sends what belongs to no request.
// It returns nil if the server refuses.
func openGetStream(t *harness.T, s *asclient.Session) *asclient.Exchange {
	x := s.Start(s.Bodiless(http.MethodGet))
	t.Cleanup(x.Abort)
	// Some frameworks hold the head back until the first event.
	x.WaitFor(min(5*t.Quiet(), t.Timeout()), func(trace asclient.Trace) bool { return len(trace.Statuses) > 0 })
	if reply := x.AwaitFor(0); reply.Outcome != message.Silent {
		return nil
	}
	return x
}

// hearEverything reports whether the session now gets all that the server may send by itself in the legacy era.
func hearEverything(t *harness.T, s *asclient.Session) bool {
	return t.Modern() || t.Transport() != wire.HTTP || openGetStream(t, s) != nil
}

// hearingSession skips the case where a server has no way to send a notification by itself.
func hearingSession(t *harness.T) *asclient.Session {
	s := t.Open()
	if t.Transport() == wire.HTTP && s.ID == "" || !hearEverything(t, s) {
		t.Skip("the server offers no session with a GET stream, so it cannot notify")
	}
	return s
}
