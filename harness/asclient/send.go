package asclient

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// Call sends a request and waits for its answer.
func (s *Session) Call(method string, params message.Object) message.Reply {
	return s.Do(s.Request(method, params))
}

// Tool prepares a call of a tool.
func (s *Session) Tool(name string, arguments message.Object) *Request {
	if arguments == nil {
		arguments = message.Object{}
	}
	return s.Request("tools/call", message.Object{"name": name, "arguments": arguments})
}

// Do sends a message that must be answered, and waits for the answer until the timeout.
func (s *Session) Do(r *Request) message.Reply { return s.ask(r, (*Exchange).Await) }

// DoSlowly is Do for a message with pauses in it, which on a busy machine can outlast the timeout by themselves.
func (s *Session) DoSlowly(r *Request) message.Reply {
	return s.ask(r, func(x *Exchange) message.Reply {
		s.waitFor(s.t.Effort(), func() bool { return x.concluded() || !x.written.IsZero() })
		return x.Await()
	})
}

// Try sends suspect input, and waits only as long as it takes to tell an answer from silence.
func (s *Session) Try(r *Request) message.Reply {
	r.Suspect = true
	return s.ask(r, (*Exchange).Settle)
}

// Toss sends suspect input where silence is no finding, and waits only for the next request to be answered.
func (s *Session) Toss(r *Request) message.Reply {
	r.Suspect = true
	return s.ask(r, (*Exchange).awaitNextReply)
}

// Start sends a message without waiting. In a case that floods, a rate limit's refusal of it stands.
func (s *Session) Start(r *Request) *Exchange { return s.start(r, r.routine || !s.t.Flooding()) }

func (s *Session) start(r *Request, patient bool) *Exchange {
	s.server.checkToolCall(r)
	shown := s.server.shown(r)
	x := &Exchange{session: s, request: new(*r), method: r.Method, id: r.id, sent: shown.describe(), started: time.Now(),
		suspect: r.Suspect, routine: r.routine, batch: len(r.BatchIDs) > 0, patient: patient,
		private: s.elsewhere || s.server.asksForContent(r)}
	if x.step = s.server.isStep(r); x.step {
		x.sent = s.server.step.Load().label
	}
	s.server.guardContent(r)
	s.mu.Lock()
	s.tell(r)
	if !s.transport.PerRequest() {
		s.expect(x, r.BatchIDs)
	}
	// What follows a message that is held back must not overtake it.
	held := len(s.throttle.held) > 0 && (patient || s.throttle.redial)
	if held {
		s.throttle.held = append(s.throttle.held, x)
	}
	s.mu.Unlock()
	if !held {
		s.transmit(x)
	}
	return x
}

// transmit puts the exchange's request on the wire, or the one that resumes its stream.
func (s *Session) transmit(x *Exchange) {
	s.mu.Lock()
	if x.idSpent {
		s.renewID(x)
	}
	r := x.request
	if x.resumption.begun() {
		r = x.resumingRequest()
	}
	m := r.wireMessage()
	if !x.resumption.begun() {
		x.started, x.size = time.Now(), m.Body.Size
	}
	s.lastNumber++
	x.number, x.idSpent = s.lastNumber, false
	s.exchanges[x.number] = x
	if x.step && r == x.request {
		x.logLine = s.t.Log.Add(verdict.Sent, "("+x.sent+", with the id "+r.id+")")
	} else {
		x.logLine = s.t.Log.Add(verdict.Sent, s.server.describeShown(r, m))
	}
	s.mu.Unlock()
	s.conn.Send(x.number, m)
}

func (s *Session) expect(x *Exchange, batchIDs []string) {
	for _, id := range append(batchIDs, x.id) {
		if id != "" {
			s.byID[message.IDKey(id)] = append(s.byID[message.IDKey(id)], x)
		}
	}
	if x.suspect || x.id != "" {
		s.unanswered = append(s.unanswered, x)
	}
	s.provoked = s.provoked || x.suspect
}
