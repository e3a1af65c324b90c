package asclient

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Session is a conversation with the target that reads the same on every transport and in both eras.
// Only the goroutine of the case may use it; Start is the way to have several requests under way.
type Session struct {
	// ID is the Mcp-Session-Id that the target gave, if any.
	ID string
	// Capabilities are those that the harness declares as a client.
	Capabilities message.Object
	// Answer gives the result for a request from the target, or nil to refuse it. Pings are always answered.
	Answer func(request message.Message) message.Object
	// Ignores, if set, picks the requests from the target that get no response at all.
	Ignores func(request message.Message) bool

	transport wire.Transport
	conn      wire.Conn
	endpoint  wire.Endpoint
	lastID    int
	// renewsToken is set unless the case has chosen the session's credentials.
	renewsToken bool
	// elsewhere is set if the session speaks to another path than the endpoint's, whose answers may hold anything.
	elsewhere bool
	// stuck words the silence while a plain request has just gone unanswered for all its time.
	stuck string
	// reading is held to keep the transport from reading.
	reading sync.RWMutex
	// left is set once the harness has closed the session.
	left bool

	mu sync.Mutex
	// server and t are those of the present case.
	server     *Server
	t          *trial.Trial
	revision   message.Revision
	exchanges  map[int]*Exchange
	lastNumber int
	byID       map[string][]*Exchange
	// unanswered holds the present case's exchanges, oldest first, that may take a response with no known id.
	unanswered  []*Exchange
	inbox       []message.Message
	askedInAll  int
	retained    int
	large       []*Exchange
	largeBytes  int
	noise       string
	lastAnswer  time.Time
	lastWritten time.Time
	// opening is the answer to the request that opens a shared channel, and idles is the channel's idle traffic.
	opening  wire.Event
	idles    []Idle
	closed   *wire.Event
	closedAt time.Time
	fault    string
	// provoked is set once the case has sent input that may draw responses to nothing.
	provoked bool
	throttle throttle
	redirect *Redirect
	// dials tells the events of the present connection from those of one that the server turned down.
	dials        int
	conversation monitor.Conversation
}

func newSession(server *Server, transport wire.Transport, endpoint wire.Endpoint) *Session {
	s := &Session{server: server, t: server.t, transport: transport, revision: server.revision, endpoint: endpoint,
		Capabilities: message.Object{}, exchanges: map[int]*Exchange{}, byID: map[string][]*Exchange{}}
	s.dial()
	if transport == wire.Stdio {
		server.instance.AfterExit(s.conn.Close)
	}
	return s
}

// handOver gives a session that outlives a case to the next one.
func (s *Session) handOver(server *Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, exchange := range s.exchanges {
		exchange.retire()
	}
	clear(s.exchanges)
	s.server, s.t, s.unanswered, s.inbox, s.retained, s.provoked = server, server.t, nil, nil, 0, false
	s.askedInAll, s.large, s.largeBytes, s.throttle = 0, nil, 0, throttle{}
	s.Capabilities, s.Answer, s.Ignores, s.conversation.Unsure = message.Object{}, nil, nil, false
}

// Sync makes a round trip, so that whatever the target sent before has arrived on a shared channel.
func (s *Session) Sync() message.Reply {
	first := s.syncOnce()
	reply := first
	for deadline := time.Now().Add(s.t.Timeout()); mayPass(reply) &&
		time.Now().Before(deadline); reply = s.syncOnce() {
		s.t.Pause(s.t.Quiet())
	}
	if first.Outcome == message.Errored && reply.Outcome == message.Served {
		s.server.discovery.limitError.learn(first.Message)
	}
	return reply
}

func (s *Session) syncOnce() message.Reply {
	x := s.Start(routine(s.Control()))
	if s.stuck == "" {
		return x.Await()
	}
	if s.waitFor(s.t.Quiet(), x.concluded) {
		s.stuck = ""
	}
	return x.conclude(s.stuck)
}

// commit makes one request beyond server/discover, which a server of both eras may take for a mere probe.
// Without it, a first message that has no _meta could bind a shared channel to the legacy era.
func (s *Session) commit() {
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if s.server.profile.Declares(capability) {
			s.Do(routine(s.Request(capability+"/list", nil)))
			return
		}
	}
}

// Received returns the notifications and requests that the target has sent during this case.
func (s *Session) Received() []message.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.inbox)
}

// WaitFor waits for a notification or request from the target that satisfies the test. It may have come already.
func (s *Session) WaitFor(wait time.Duration, test func(message.Message) bool) (found message.Message, ok bool) {
	seen := 0
	s.waitFor(wait, func() bool {
		for ; !ok && seen < len(s.inbox); seen++ {
			if test(s.inbox[seen]) {
				found, ok = s.inbox[seen], true
			}
		}
		return ok || s.closed != nil
	})
	return found, ok
}

// Stall stops reading from the target until resume is called or the case ends.
func (s *Session) Stall() (resume func()) {
	s.reading.Lock()
	resume = sync.OnceFunc(func() {
		// No answer could arrive during the stall, so each timeout starts anew.
		s.mu.Lock()
		s.lastAnswer = time.Now()
		s.mu.Unlock()
		s.reading.Unlock()
	})
	s.t.Cleanup(resume)
	return resume
}

// CloseInput ends the target's input, on a transport with a shared channel.
func (s *Session) CloseInput() {
	s.t.Log.Add(verdict.Note, "closed the input")
	s.conn.CloseWrite()
}

// Close drops the connection without ending an HTTP session.
func (s *Session) Close() {
	s.left = true
	s.conn.Close()
}

// leave ends an HTTP session, so that the target does not keep it. It runs after an interrupt too.
func (s *Session) leave(wait time.Duration) {
	defer s.Close()
	if s.ID == "" || wait == 0 || s.left {
		return
	}
	x := s.Start(routine(s.Bodiless(http.MethodDelete)))
	// Of a rate limit's wait, only one that is about as short is sat out.
	started := time.Now()
	deadline := func() time.Time {
		if until := s.throttle.until; until.After(started) && until.Before(started.Add(2*wait)) {
			return until.Add(wait)
		}
		return started.Add(wait)
	}
	s.t.Loop.Within(context.Background(), func() { s.waitUntil(deadline, x.concluded) })
}

func (s *Session) holds(condition func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return condition()
}

func (s *Session) waitFor(wait time.Duration, condition func() bool) bool {
	return s.waitWhileLeft(s.t.Loop.Countdown(wait), condition)
}

// waitUntil calls both functions with the lock held.
func (s *Session) waitUntil(deadline func() time.Time, condition func() bool) bool {
	return s.waitWhileLeft(func() time.Duration {
		s.mu.Lock()
		defer s.mu.Unlock()
		return time.Until(deadline())
	}, condition)
}

// waitWhileLeft calls the condition with the lock held.
func (s *Session) waitWhileLeft(left func() time.Duration, condition func() bool) bool {
	return s.t.Loop.Until(left, func() bool {
		return s.holds(func() bool {
			if s.fault != "" {
				panic(verdict.ShortageText(s.fault))
			}
			return condition()
		})
	})
}

// respond answers a request from the target.
func (s *Session) respond(request message.Message) {
	if s.left || s.Ignores != nil && s.Ignores(request) {
		return
	}
	var result message.Object
	if request.Method == "ping" {
		result = message.Object{}
	} else if s.Answer != nil {
		result = s.Answer(request)
	}
	if result == nil {
		s.Start(routine(s.Response(request, "error",
			message.Object{"code": message.MethodNotFound, "message": "Method not found"})))
	} else {
		s.Start(routine(s.Response(request, "result", result)))
	}
}

func (s *Session) refusedOpening() bool { return s.opening.Status >= http.StatusMultipleChoices }

// closure says how the shared channel ended. The lock must be held.
func (s *Session) closure() string {
	if s.transport == wire.Stdio {
		return "no response before stdout closed"
	}
	return cmp.Or(s.closed.Refusal, message.ClosedWith(s.closed.Reason))
}

// Forget drops all that the session has kept of its exchanges, for a case that sends without bound.
// A response that comes for one of them afterwards is ignored.
func (s *Session) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.exchanges)
	clear(s.byID)
	s.unanswered, s.inbox, s.retained, s.provoked, s.throttle.held = nil, nil, 0, true, nil
}

// Undo sends a request that undoes what the case did. Unlike Do, it leaves the case's last reply as it is,
// and sends nothing to a target that has been damaged or replaced.
func (s *Session) Undo(r *Request) {
	if !s.server.instance.Damaged() && s.server.primary == s {
		s.Do(routine(r))
	}
}
