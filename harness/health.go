package harness

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// exitWait is how long a process gets to finish exiting once its connection has closed.
const exitWait = 2 * time.Second

// Health is the result of a health probe.
type Health struct {
	Aftermath reports.Aftermath
	// Detail says what is wrong.
	Detail string
}

var healthy = Health{Aftermath: reports.Healthy}

// Damaged reports whether the target has stopped serving.
func (h Health) Damaged() bool {
	return h.Aftermath == reports.Exited || h.Aftermath == reports.Unresponsive
}

// Checkup probes the target in the middle of a case. Damage fails the case, which may go on:
// the next Open restarts a launched target.
func (t *T) Checkup() Health {
	health := t.health
	if !t.lane.damaged {
		health = t.bench.part.probe(t)
	}
	t.stopIfCutShort()
	if health.Aftermath == reports.Healthy {
		return health
	}
	if !t.health.Damaged() {
		t.health = health
		if health.Aftermath == reports.Exited {
			t.exitStderr = t.lane.unloggedStderr()
		}
	}
	t.primary = nil
	if health.Damaged() {
		t.log.add("note", health.Detail)
		t.lane.logStderr(t)
		t.lane.damaged = true
	}
	return health
}

func (t *T) probe() Health {
	if t.Transport() == wire.Stdio {
		return t.diagnose(t.probeStdio())
	}
	if t.primary == nil {
		return t.diagnose(t.probeAnew())
	}
	old := t.primary.Sync()
	if old.Outcome == Served || old.throttled() {
		return t.diagnose(old)
	}
	health := t.diagnose(t.probeAnew())
	if !health.Damaged() {
		health = Health{reports.ConnectionLost, "the session was lost (" + old.Brief() + "); a new one was served"}
	}
	return health
}

func (t *T) probeAnew() Reply {
	s := t.connect()
	if !t.Modern() {
		if hello := s.Handshake(); hello.Outcome != Served {
			return hello
		}
	}
	return s.Sync()
}

func (t *T) probeStdio() Reply {
	if t.primary != nil {
		return t.primary.Sync()
	}
	// The case left the handshake in some state of its own, so any answer to either request will do.
	s := t.sessions[len(t.sessions)-1]
	probes := []*Exchange{s.Start(suspectRoutine(s.Control()))}
	if !t.Modern() {
		probes = append(probes, s.Start(suspectRoutine(s.Initialize(t.revision))))
	}
	answered := func(x *Exchange) bool { return x.answers > 0 }
	s.waitUntil(probes[0].deadline, func() bool { return s.closed != nil || slices.ContainsFunc(probes, answered) })
	if s.holds(func() bool { return slices.ContainsFunc(probes, answered) }) {
		return Reply{Outcome: Served}
	}
	return probes[0].reply("no response")
}

func suspectRoutine(r *Request) *Request {
	r.Suspect = true
	return routine(r)
}

func (t *T) diagnose(probe Reply) Health {
	process := t.Process()
	switch {
	case probe.Outcome == Served || probe.throttled():
		return healthy
	case process != nil && (process.Ending() != "" || probe.Outcome == Closed && process.ExitsWithin(exitWait)):
		return Health{reports.Exited, process.Ending()}
	}
	return Health{reports.Unresponsive, "the server stopped serving: the next plain request got " + probe.String()}
}
