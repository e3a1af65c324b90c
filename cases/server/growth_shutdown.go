package server

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func shutsDownWhileStreaming(t *harness.T) {
	wait := t.Instance().Target().Supervisor.Grace()
	if t.Limits().Has(limits.ShutdownGrace) {
		wait = max(wait, t.Limits().Duration(limits.ShutdownGrace)+limit.Lateness)
	}
	t.AllowTime(4 * wait)
	ended := holdStreams(t)
	t.Sent("SIGTERM, while a stream was open")
	elapsed, exited := terminate(t, wait)
	// A wrapper may end at once, while the server behind it goes on.
	exited = exited && pollFor(t, wait-elapsed, func() bool { return ended() || holdings(t).Processes == 0 })
	if !exited {
		t.Server().Relaunch()
		t.Open()
		t.Server().Close()
		// The control must be well ahead, or the time that the server needs anyway could decide.
		began := time.Now()
		terminate(t, wait/2)
		if !pollFor(t, wait/2-time.Since(began), func() bool { return holdings(t).Processes == 0 }) {
			t.Skip("the server is slow to exit with no stream too; see limits/shutdown_grace/idle")
		}
	}
	t.Prefer(exited).To(BeTrue(), "%s after %s, when a supervisor would kill it; with no stream open it exits in time",
		stillRunning, wait)
	t.Observe("exited after %s", limit.Roughly(elapsed))
}

// holdStreams opens each kind of stream that the server has, and returns what tells whether all have ended.
func holdStreams(t *harness.T) (ended func() bool) {
	s := t.Open()
	if t.Transport() != wire.HTTP {
		x := s.Start(s.Control())
		x.Await()
		return func() bool { return x.AwaitEnd(0) }
	}
	var streams []*asclient.Exchange
	for _, open := range streamOpeners(t) {
		if x, _ := open(); x.AwaitFor(t.Quiet()/4).Outcome == message.Silent {
			streams = append(streams, x)
		}
	}
	if len(streams) == 0 {
		t.Skip("the server keeps no stream open")
	}
	return func() bool { return len(keep(streams, func(x *asclient.Exchange) bool { return !x.AwaitEnd(0) })) == 0 }
}
