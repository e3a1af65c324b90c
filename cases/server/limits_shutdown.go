package server

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const stillRunning = "the process was still running"

func shutsDownWhileBusy(t *harness.T) {
	declared, wait := limit.Time(t, limits.ShutdownGrace)
	s := t.Open()
	early := limit.Insist(t, func() message.Reply {
		x := s.Start(rawHTTP(s, hidden(s.Control().HTTPHead()+"{", "half a request")))
		x.AwaitWritten(t.Timeout())
		// These waits let the server read that head, or the connection would count as idle.
		// A server with one worker does not get to the later request.
		later := s.Start(s.Control())
		defer later.Abort()
		later.AwaitFor(5 * t.Quiet())
		return x.AwaitFor(t.Quiet())
	})
	if early.Outcome != message.Silent {
		t.Skip("half a request got %s, so no connection was busy", early.Brief())
	}
	t.Sent("SIGTERM, while a request's body was incomplete")
	elapsed, exited := terminate(t, wait)
	limit.JudgeTime(t, limits.ShutdownGrace, declared, elapsed, exited, stillRunning, "exited")
}

func shutsDownWhileIdle(t *harness.T) {
	const row = limits.ShutdownGrace
	// A long grace keeps a slow exit apart from one that waited the grace out.
	t.ApplyLimits(limits.Values{}.WithDuration(row, 2*t.Timeout()))
	declared, wait := t.Limits().Has(row), t.Timeout()
	if !declared {
		wait = t.Patience()
	}
	holdServed(t, t.Open()).AwaitEnd(t.Timeout())
	t.Sent("SIGTERM, while a keep-alive connection was idle")
	elapsed, exited := terminate(t, wait)
	if !declared && !exited {
		limit.NotStruck(t, row, wait, stillRunning)
		return
	}
	t.Prefer(exited).To(BeTrue(), "%s after %s", stillRunning, wait)
	t.Observe("exited after %s", limit.Roughly(elapsed))
}

func terminate(t *harness.T, wait time.Duration) (elapsed time.Duration, exited bool) {
	running, started := t.Instance(), time.Now()
	if err := running.Process().Terminate(); err != nil {
		t.Skip("this system cannot send SIGTERM: %v", err)
	}
	running.AllowExit()
	t.WillWait(wait)
	exited = running.AwaitExit(wait)
	return time.Since(started), exited
}
