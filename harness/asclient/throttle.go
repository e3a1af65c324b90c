package asclient

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// throttle is how a session slows down for a rate limit. It is guarded by the session's lock.
type throttle struct {
	// held are the exchanges that wait to be sent, in order, once until has come.
	held  []*Exchange
	until time.Time
	// waited is the time spent so since the server last admitted anything.
	waited time.Duration
	// redial is set if it was the opening of a shared channel that the server turned down.
	redial bool
}

// backOff reports whether the session now waits for the limit that a refusal speaks of. The lock must be held.
func (s *Session) backOff(refusal message.Reply, method string) bool {
	if len(s.throttle.held) > 0 {
		return true
	}
	spent := &s.server.discovery.spent
	_, inVain := spent.Load(method)
	wait := s.t.BackOff(refusal, s.throttle.waited, inVain)
	if wait == 0 {
		if !s.t.Flooding() {
			spent.Store(method, nil)
		}
		return false
	}
	s.throttle.waited, s.throttle.until = s.throttle.waited+wait, time.Now().Add(wait)
	s.later(wait, s.release)
	return true
}

// later has the goroutine of the present case run a task after a wait, unless the session has been closed by then.
func (s *Session) later(wait time.Duration, task func()) {
	loop := s.t.Loop
	time.AfterFunc(wait, func() {
		loop.Post(func() {
			if !s.left {
				task()
			}
		})
	})
}

// holdBack reports whether the exchange will be sent again after that answer. The lock must be held.
func (s *Session) holdBack(x *Exchange, answer message.Reply) bool {
	if !answer.AsksToWait() {
		// An error may yet follow a status of success, and say otherwise.
		if answer.IsResponse() || answer.Status != http.StatusOK {
			s.throttle.waited = 0
			s.server.discovery.spent.Delete(x.method)
		}
		return false
	}
	if !x.patient || x.givenUp || x.retired || x.step && !keptOut(answer) || !s.backOff(answer, x.method) {
		return false
	}
	s.setAside(x, cmp.Or(answer.Status, x.status))
	if answer.IsResponse() {
		x.idSpent, x.resumption = true, resumption{}
	}
	if !x.resumption.begun() {
		x.attempt = attempt{}
	}
	s.throttle.held = append(s.throttle.held, x)
	return true
}

// setAside leaves what may still come of the exchange's present attempt to a stand-in, where only the monitor sees it.
func (s *Session) setAside(x *Exchange, status int) {
	s.exchanges[x.number] = &Exchange{session: s, number: x.number, request: x.request, method: x.method, id: x.id,
		suspect: x.suspect, private: x.private, givenUp: true, attempt: attempt{status: status}}
}

// holdBackOpening reports whether a shared channel will be opened again after that answer. The lock must be held.
func (s *Session) holdBackOpening(answer message.Reply) bool {
	if !answer.AsksToWait() {
		return false
	}
	waiting := slices.SortedFunc(maps.Values(s.exchanges), func(a, b *Exchange) int { return a.number - b.number })
	if len(waiting) == 0 || !waiting[0].patient || !s.backOff(answer, waiting[0].method) {
		return false
	}
	s.dials++
	s.throttle.held, s.throttle.redial = waiting, true
	return true
}

// release sends what has been held back.
func (s *Session) release() {
	s.mu.Lock()
	held, redial := s.throttle.held, s.throttle.redial
	s.throttle.held, s.throttle.redial = nil, false
	s.mu.Unlock()
	if redial {
		s.conn.Close()
		s.dial()
	}
	for _, x := range held {
		s.conn.Abort(x.number)
		if s.holds(func() bool { return !x.givenUp }) {
			s.t.Log.Add(verdict.Note, "sending it again")
			s.transmit(x)
		}
	}
}

// renewID gives a request that has been answered a new id, since before 2026-07-28 none may be used twice in a session.
// It runs on the goroutine of the case, with the lock held.
func (s *Session) renewID(x *Exchange) {
	r := x.request
	if s.revision.Modern() || r.id == "" || r.Body.Write != nil || r.members["id"] != "" {
		return
	}
	s.lastID++
	if r.id, x.id = strconv.Itoa(s.lastID), strconv.Itoa(s.lastID); !x.perRequest() {
		s.byID[message.IDKey(x.id)] = []*Exchange{x}
	}
}
