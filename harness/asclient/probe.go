package asclient

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// probe finds the state that the case has left the server in. Unless that is healthy, the next Open starts anew.
func (s *Server) probe() (health verdict.Health) {
	switch {
	case s.discovery.singleUse.spent || s.Offline:
		health = verdict.Healthy() // No case has touched it.
	case s.discovery.LockedOut != nil:
		health = s.probeLocked()
	case s.transport == wire.Stdio:
		health = s.instance.Diagnose(s.probeStdio())
	case s.primary == nil:
		health = s.instance.Diagnose(s.probeAnew())
	default:
		health = s.probeSession()
	}
	if health.Aftermath != reports.Healthy {
		s.primary = nil
	}
	return health
}

func (s *Server) probeSession() verdict.Health {
	old := s.primary.Sync()
	if old.Outcome == message.Served || old.Throttled() {
		return verdict.Healthy()
	}
	if health := s.instance.Diagnose(s.probeAnew()); health.Damaged() {
		return health
	}
	detail := "the session was lost (" + old.Brief() + "); a new one was served"
	return verdict.Health{Aftermath: reports.ConnectionLost, Detail: detail}
}

func (s *Server) probeAnew() message.Reply {
	session := s.connect(s.transport)
	if !s.revision.Modern() {
		if hello := session.Handshake(); hello.Outcome != message.Served {
			return hello
		}
	}
	return session.Sync()
}

func (s *Server) probeStdio() message.Reply {
	if s.primary != nil {
		return s.primary.Sync()
	}
	// The case left the handshake in some state of its own, so any answer to either request will do.
	last := s.sessions[len(s.sessions)-1]
	probes := []*Exchange{last.Start(suspectRoutine(last.Control()))}
	if !s.revision.Modern() {
		probes = append(probes, last.Start(suspectRoutine(last.Initialize(s.revision))))
	}
	answered := func() bool { return slices.ContainsFunc(probes, func(x *Exchange) bool { return x.answers > 0 }) }
	last.waitUntil(probes[0].deadline, func() bool { return last.closed != nil || answered() })
	if last.holds(answered) {
		return message.Reply{Outcome: message.Served}
	}
	return probes[0].reply("no response")
}
