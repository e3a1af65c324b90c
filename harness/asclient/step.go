package asclient

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// step is the request that the user has written for this case, in a calls file.
type step struct{ method, name, label string }

// echoes finds what the outline of a message shows, and what may yet repeat an argument of a step.
var echoes = lazy.Regexp(`("(?:message|uri)":)"(?:[^"\\]|\\.?)*"?`)

// AllowStep lets this case, and no other, make a request that the user has written. A read has no name.
// Reports show the label in the place of the request, and the answer counts as real content.
func (s *Server) AllowStep(method, name, label string) { s.step.Store(&step{method, name, label}) }

func (s *Server) isStep(r *Request) bool {
	name, _ := r.Params["name"].(string)
	allowed := s.step.Load()
	return allowed != nil && r.Method == allowed.method && name == allowed.name
}

// shownAnswer returns a message from the server as reports show it. The exchange that it answers may be nil, or a step
// that an earlier case has given up.
func (s *Server) shownAnswer(m message.JSON, answered *Exchange, limit int) string {
	if s.step.Load() == nil && (answered == nil || !answered.step) {
		return m.Shown(limit)
	}
	return echoes().ReplaceAllString(m.Shown(limit), `$1"(withheld)"`)
}

// keptOut tells a limit at the server's door from a failure that may have come after the request took effect.
func keptOut(answer message.Reply) bool {
	return answer.Limited || answer.Status == http.StatusTooManyRequests || answer.Code() == message.RateLimited
}

// KeepSession leaves the case's session, if it is sound, for the next case on this copy.
func (s *Server) KeepSession() {
	if s.primary != nil && s.transport != wire.Stdio {
		s.kept = s.primary
		s.sessions = slices.DeleteFunc(s.sessions, func(session *Session) bool { return session == s.kept })
	}
}

// inheritSession takes over what the last case has kept, and ends it with this one.
func (s *Server) inheritSession() {
	if s.inherited, s.kept = s.kept, nil; s.inherited != nil {
		s.inherited.handOver(s)
		s.sessions = append(s.sessions, s.inherited)
	}
}

func (p *Peer) dropKept() {
	if p.kept != nil {
		p.kept.Close()
		p.kept = nil
	}
}
