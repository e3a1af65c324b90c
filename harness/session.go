package harness

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	methodNotFound = -32601
	// exitDrain is how long output is read after the process has ended, in case a child holds the pipe open.
	exitDrain = 500 * time.Millisecond
)

// Session is a conversation with the target that reads the same on every transport and in both eras.
// Only the goroutine of the case may use it; Start is the way to have several requests under way.
type Session struct {
	// ID is the Mcp-Session-Id that the target gave, if any.
	ID string
	// Capabilities are those that the harness declares as a client.
	Capabilities Object
	// Answer gives the result for a request from the target, or nil to refuse it. Pings are always answered.
	Answer func(request Message) Object

	transport wire.Transport
	conn      wire.Conn
	endpoint  wire.Endpoint
	lastID    int
	// renewsToken is set unless the case has chosen the session's credentials.
	renewsToken bool
	// stuck is set while a plain request has just gone unanswered for the whole timeout.
	stuck bool
	// reading is held to keep the transport from reading.
	reading sync.RWMutex
	changed chan struct{}

	mu         sync.Mutex
	t          *T
	revision   Revision
	exchanges  map[int]*Exchange
	lastNumber int
	byID       map[string][]*Exchange
	// unanswered holds the present case's exchanges, oldest first, that may take a response with no known id.
	unanswered  []*Exchange
	inbox       []Message
	asked       []Message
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
}

func newSession(t *T, transport wire.Transport, instance *target.Instance) *Session {
	s := &Session{t: t, transport: transport, revision: t.revision, endpoint: instance.Endpoint, Capabilities: Object{},
		changed: make(chan struct{}, 1), exchanges: map[int]*Exchange{}, byID: map[string][]*Exchange{}}
	s.conn = dial(transport, instance, s.receive)
	if transport == wire.Stdio {
		go func() {
			<-instance.Process.Exited()
			time.Sleep(exitDrain)
			s.conn.Close()
		}()
	}
	return s
}

// ConnectHTTP returns a session that speaks plain HTTP/1.1 to the target's address, for the requests
// with which a WebSocket or an event stream opens.
func (t *T) ConnectHTTP() *Session {
	return t.connectOver(wire.HTTP)
}

// handOver gives a session that outlives a case to the next one.
func (s *Session) handOver(t *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, exchange := range s.exchanges {
		exchange.retire()
	}
	clear(s.exchanges)
	s.t, s.unanswered, s.inbox, s.asked, s.retained, s.provoked = t, nil, nil, nil, 0, false
	s.askedInAll, s.large, s.largeBytes = 0, nil, 0
	s.Capabilities, s.Answer = Object{}, nil
}

// Call sends a request and waits for its answer.
func (s *Session) Call(method string, params Object) Reply { return s.Do(s.Request(method, params)) }

// Tool prepares a call of a tool.
func (s *Session) Tool(name string, arguments Object) *Request {
	if arguments == nil {
		arguments = Object{}
	}
	return s.Request("tools/call", Object{"name": name, "arguments": arguments})
}

// Do sends a message that must be answered, and waits for the answer until the timeout.
func (s *Session) Do(r *Request) Reply { return s.Start(r).Await() }

// Try sends suspect input, and waits only as long as it takes to tell an answer from silence.
func (s *Session) Try(r *Request) Reply {
	r.Suspect = true
	return s.Start(r).Settle()
}

// Toss sends suspect input where silence is no finding, and waits only for the next request to be answered.
func (s *Session) Toss(r *Request) Reply {
	r.Suspect = true
	return s.Start(r).glance()
}

// Start sends a message without waiting.
func (s *Session) Start(r *Request) *Exchange {
	s.t.checkToolCall(r)
	message := r.wireMessage()
	x := &Exchange{session: s, method: r.Method, id: r.id, sent: r.describe(), size: message.Body.Size, started: time.Now(),
		suspect: r.Suspect, routine: r.routine, batch: len(r.BatchIDs) > 0, private: s.t.asksForContent(r)}
	if x.private && r.Method != "resources/list" {
		s.t.askedForContent.Store(true)
	}
	s.mu.Lock()
	s.lastNumber++
	x.number = s.lastNumber
	s.exchanges[x.number] = x
	if !s.transport.PerRequest() {
		s.expect(x, r.BatchIDs)
	}
	s.mu.Unlock()
	s.t.log.sent(r, message)
	s.conn.Send(x.number, message)
	return x
}

func (s *Session) expect(x *Exchange, batchIDs []string) {
	for _, id := range append(batchIDs, x.id) {
		if id != "" {
			s.byID[idKey(id)] = append(s.byID[idKey(id)], x)
		}
	}
	if x.suspect || x.id != "" {
		s.unanswered = append(s.unanswered, x)
	}
	s.provoked = s.provoked || x.suspect
}

// Sync makes a round trip, so that whatever the target sent before has arrived on a shared channel.
func (s *Session) Sync() Reply {
	reply := s.syncOnce()
	for deadline := time.Now().Add(s.t.Timeout()); reply.mayBeThrottled() && time.Now().Before(deadline); reply = s.syncOnce() {
		s.t.Pause(s.t.Quiet())
	}
	return reply
}

func (s *Session) syncOnce() Reply {
	x := s.Start(routine(s.Control()))
	if s.stuck {
		s.stuck = !s.waitFor(s.t.Quiet(), x.concluded)
		return x.conclude(fmt.Sprintf("no response within %s", s.t.Timeout()))
	}
	return x.Await()
}

// commit makes one request beyond server/discover, which a server of both eras may take for a mere probe.
// Without it, a first message that has no _meta could bind a shared channel to the legacy era.
func (s *Session) commit() {
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if s.t.Profile().Declares(capability) {
			s.Do(routine(s.Request(capability+"/list", nil)))
			return
		}
	}
}

// Received returns the notifications and requests that the target has sent during this case.
func (s *Session) Received() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.inbox)
}

// WaitFor waits for a notification or request from the target that satisfies the test. It may have come already.
func (s *Session) WaitFor(wait time.Duration, test func(Message) bool) (found Message, ok bool) {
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
	s.t.log.add("note", "closed the input")
	s.conn.CloseWrite()
}

// Close drops the connection without ending an HTTP session.
func (s *Session) Close() { s.conn.Close() }

// leave ends an HTTP session, so that the target does not keep it. It runs after an interrupt too.
func (s *Session) leave(wait time.Duration) {
	defer s.Close()
	if s.ID == "" || wait == 0 {
		return
	}
	x := s.Start(routine(s.Bodiless(http.MethodDelete)))
	for deadline := time.After(wait); !s.holds(x.concluded); {
		select {
		case <-s.changed:
		case <-deadline:
			return
		}
	}
}

func (s *Session) holds(condition func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return condition()
}

func (s *Session) waitFor(wait time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(wait)
	return s.waitUntil(func() time.Time { return deadline }, condition)
}

// waitUntil calls both functions with the lock held. Meanwhile it answers the target's own requests.
func (s *Session) waitUntil(deadline func() time.Time, condition func() bool) bool {
	for {
		s.mu.Lock()
		done, left, asked, fault := condition(), time.Until(deadline()), s.asked, s.fault
		s.asked = nil
		s.mu.Unlock()
		if fault != "" {
			panic(shortageText(fault))
		}
		for _, request := range asked {
			s.respond(request)
		}
		if done || left <= 0 {
			return done
		}
		timer := time.NewTimer(left)
		select {
		case <-s.changed:
		case <-timer.C:
		case <-s.t.ctx.Done():
			panic(interrupted{})
		}
		timer.Stop()
	}
}

func (s *Session) respond(request Message) {
	var result Object
	if request.Method == "ping" {
		result = Object{}
	} else if s.Answer != nil {
		result = s.Answer(request)
	}
	if result == nil {
		s.Start(routine(s.Response(request, "error", Object{"code": methodNotFound, "message": "Method not found"})))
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
	return cmp.Or(s.closed.Refusal, closedWith(s.closed.Reason))
}

func closedWith(reason string) string {
	if reason == "" {
		return "the connection closed with no answer"
	}
	return fmt.Sprintf("the connection failed (%s)", excerpt(reason, shortExcerpt))
}

// Forget drops all that the session has kept of its exchanges, for a case that sends without bound.
// A response that comes for one of them afterwards is ignored.
func (s *Session) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.exchanges)
	clear(s.byID)
	s.unanswered, s.inbox, s.retained, s.provoked = nil, nil, 0, true
}

// Tidy sends a request that undoes what the case did. Unlike Do, it leaves the case's last reply as it is,
// and sends nothing to a target that has been damaged or replaced.
func (s *Session) Tidy(r *Request) {
	if t := s.t; !t.lane.damaged && t.primary == s {
		s.Do(routine(r))
	}
}
