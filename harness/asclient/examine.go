package asclient

import "github.com/mcp-conform/mcp-conform/harness/verdict"

// Examine probes the server like a checkup, but leaves damage for another case to report. The next Open then restarts
// the server. If that cannot be done, the damage is this case's after all.
func (s *Server) Examine() verdict.Health {
	if !s.instance.Restartable() {
		return s.instance.Checkup()
	}
	health := s.probe()
	if s.t.StopIfCutShort(); health.Damaged() {
		s.Discard()
	}
	return health
}

// Discard ends a launched server that is of no further use, without a probe. The next Open starts another.
func (s *Server) Discard() {
	s.instance.MarkDamaged()
	s.Close()
	s.instance.Replace()
}
