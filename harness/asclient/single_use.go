package asclient

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// The cases that report a SingleUse.
const (
	SecondRequestCase = "isolation/second-request"
	SecondSessionCase = "isolation/second-session"
	OlderSessionCase  = "isolation/older-session"
)

// SingleUse is the evidence that a server takes only one request or one session. Discovery gathers it, since
// discovery itself may use up such a server, and since nearly every case would stumble over it.
type SingleUse struct {
	// Case reports it. It is empty if the server has no such fault.
	Case           string
	Sent, Observed string
	Transcript     []reports.Line
	// spent is set if the server will serve no case.
	spent bool
}

// firstAnswer is what came of the very first request of the run.
type firstAnswer struct {
	revision   message.Revision
	reply      message.Reply
	transcript []reports.Line
}

// SingleUse returns what discovery has found of that kind.
func (s *Server) SingleUse() SingleUse { return s.discovery.singleUse }

// Obstacle says why a case cannot run on a server that discovery has used up, or returns "".
func (d *Discovery) Obstacle(caseID string) string {
	if !d.singleUse.spent || caseID == d.singleUse.Case {
		return ""
	}
	return "the server takes only one request or session, which discovery has used; see " + d.singleUse.Case
}

// ServesOneAtATime reports whether cases would be in each other's way on one copy of the server.
func (d *Discovery) ServesOneAtATime() bool { return d.singleUse.Case != "" }

func (s *Server) noteFirstAnswer(reply message.Reply) {
	if s.discovery.first == nil {
		s.discovery.first = &firstAnswer{s.revision, reply, s.t.Log.Lines(0)}
	}
}

// servesOneRequest follows a discovery that has failed. It sends the first request again, which a sound server
// answers as it did before, even if that was with an error.
func (d *Discovery) servesOneRequest(peer *Peer) bool {
	first := d.first
	if first == nil || d.Transport != wire.HTTP || !answersProperly(first.reply) {
		return false
	}
	_ = d.step(peer, first.revision, func(s *Server) error {
		var again message.Reply
		for range 2 {
			session := s.Connect()
			if again = session.Do(suspectRoutine(session.Greeting())); !breaksDown(again) {
				session.Adopt(again)
				return nil
			}
		}
		d.singleUse = SingleUse{Case: SecondRequestCase, spent: true, Sent: "the same first request, three times",
			Observed: fmt.Sprintf("the server answers only its first request: that got %s, and the same request then got %s",
				first.reply.Brief(), again),
			Transcript: slices.Concat(first.transcript, s.t.Log.Lines(0))}
		return nil
	})
	if !d.singleUse.spent {
		return false
	}
	revision := first.revision
	if first.reply.Outcome != message.Served && len(d.config.Revisions) == 0 {
		revision = message.V20251125
	}
	d.Revisions = nil
	d.add(revision, &Profile{})
	return true
}

func answersProperly(reply message.Reply) bool {
	return (reply.Outcome == message.Served || reply.Outcome == message.Errored) && !breaksDown(reply) &&
		!reply.Throttled()
}

// breaksDown leaves out the statuses with which a proxy or a busy server turns a request away.
func breaksDown(reply message.Reply) bool {
	return reply.Status == http.StatusInternalServerError ||
		reply.Status == http.StatusOK && reply.Outcome != message.Served && reply.Outcome != message.Errored
}

// trySecondSession finds whether a server turns down a handshake while it has a session, and also after that has ended.
func (s *Server) trySecondSession(first *Session) {
	if s.revision.Modern() || first.ID == "" && s.transport != wire.SSE || s.discovery.singleUse.Case != "" {
		return
	}
	second := s.connect(s.transport)
	defer s.end(second)
	refusal, refused := s.tryHandshake(second)
	if refusal.Outcome == message.Served {
		s.tryOlderSession(first)
	}
	if !refused {
		return
	}
	found := SingleUse{Case: SecondSessionCase, Sent: "initialize from a second client"}
	// A passing failure would not strike again, and a rate limit would not spare the first session.
	refused = s.refusesHandshake()
	switch kept := first.Sync().Outcome; {
	case refused && kept == message.Closed && refusal.Outcome == message.Closed:
		found.spent, found.Observed = true, "the server takes only one session: at a second it stopped serving anyone"
		if s.instance.ExitsSoon() {
			found.Observed = "the server takes only one session: at a second, " + s.instance.Process().Ending()
		}
	case refused && (kept == message.Served || breaksDown(refusal)):
		s.end(first)
		s.t.Pause(s.t.Quiet())
		extent := " at a time"
		if found.spent = s.refusesHandshake(); found.spent {
			extent = ", even after that has ended"
		}
		found.Observed = fmt.Sprintf("the server takes only one session%s: a second initialize got %s", extent, refusal)
		if kept != message.Served {
			found.Observed += ", and broke the first"
		}
	default:
		return
	}
	found.Transcript = s.t.Log.Lines(0)
	s.discovery.singleUse = found
}

// tryOlderSession follows a second handshake. It leaves to the case whatever a rate limit or a token may explain.
func (s *Server) tryOlderSession(first *Session) {
	reply := first.Sync()
	if reply.Outcome == message.Served || AtCapacity(reply) || s.Endpoint().Header.Get("Authorization") != "" &&
		reply.Status >= http.StatusBadRequest {
		return
	}
	// A server that has stopped for all has another fault, and a session that had merely expired is not lost twice.
	older := s.connect(s.transport)
	defer s.end(older)
	if older.Handshake().Outcome == message.Served && s.probeAnew().Outcome == message.Served &&
		older.Sync().Outcome != message.Served {
		s.discovery.singleUse = SingleUse{Case: OlderSessionCase, Sent: "a second session, then a request in the first",
			Observed:   fmt.Sprintf("a session that had been served got %s once another had begun", reply),
			Transcript: s.t.Log.Lines(0)}
	}
}

func (s *Server) refusesHandshake() bool {
	session := s.connect(s.transport)
	defer s.end(session)
	_, refused := s.tryHandshake(session)
	return refused
}

func (s *Server) tryHandshake(session *Session) (reply message.Reply, refused bool) {
	reply = session.Start(suspectRoutine(session.Initialize(s.revision))).AwaitFor(s.t.Timeout())
	if reply.Outcome == message.Served {
		session.Adopt(reply)
		session.Do(routine(session.Notification("notifications/initialized", nil)))
	}
	return reply, reply.Outcome != message.Served && reply.Outcome != message.Silent && !AtCapacity(reply) &&
		!s.turnedAway(reply)
}

// AtCapacity reports a refusal that tells the client to come back later.
func AtCapacity(reply message.Reply) bool {
	return reply.Throttled() || reply.Status == http.StatusServiceUnavailable
}

// skipSecondSession keeps a server that takes one session at a time from getting a finding from each case with two.
func (s *Server) skipSecondSession() {
	if s.discovery.ServesOneAtATime() && s.primary != nil && !s.revision.Modern() {
		s.t.Skip("the server serves one session at a time; see %s", s.discovery.singleUse.Case)
	}
}
