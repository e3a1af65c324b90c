package harness

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Stage is a server that a case scripts, together with the client that is told to use it. It speaks only the run's
// revision. All that happens on it is handled on the goroutine of the case, while that waits for something.
type Stage struct {
	// Capabilities and Tools are what the server offers. Change them before the client connects.
	Capabilities Object
	Tools        []Object
	// SessionID is what a legacy server on HTTP gives out; "" for none.
	SessionID string
	// Context is the MCP_CONFORMANCE_CONTEXT of a client under the official contract.
	Context Object

	t        *T
	listener listen.Listener
	arrivals chan listen.Event
	closed   chan struct{}
	handlers map[string]func(*Inbound)
	// nonce is in each result, so that one which the client makes up or keeps from before shows.
	nonce string

	seen      []*Inbound
	links     []*Link
	byChannel map[listen.Channel]*Link
	// session stands for the connection where each request has a channel of its own.
	session   Link
	questions map[string]*Question
	events    []JSON
	kept      int
	keptBytes int
	sentBytes int64

	pending  map[int]*Order
	lastCall int
	// connected is set while the client holds a connection, and proven if that was to a server that behaved.
	ordered, connected, proven bool
	// provoked is set once the case has had a hand in what the server sends.
	provoked, serving bool

	// gate sees each HTTP request first. Errands bring the requests for the further sites to the case's goroutine.
	gate    func(*Visit) bool
	sites   []listen.Listener
	errands chan func()
	visited bool

	// These are for the official contract.
	scenario  string
	lastOrder int
	exited    <-chan struct{}
	played    *Report

	// lobby is set under the ListenContract.
	lobby *lobby
}

// Link is the life of one listen.Channel. A time is zero until its event.
type Link struct {
	Channel listen.Channel
	// Shared marks a connection or a stdio server, as against the response to one request; Child a child of such a server.
	Shared, Child                         bool
	Opened, InputEnded, Signalled, Closed time.Time

	marks, flushes int
	// ids holds the requests of a shared connection.
	ids map[string]*Inbound
}

func (t *T) openStage() *Stage {
	s := &Stage{t: t, arrivals: make(chan listen.Event), errands: make(chan func()), closed: make(chan struct{}), nonce: rand.Text()[:8],
		byChannel: map[listen.Channel]*Link{}, questions: map[string]*Question{}, pending: map[int]*Order{},
		Capabilities: Object{"tools": Object{}, "prompts": Object{}, "resources": Object{}, "logging": Object{}},
		Tools: []Object{{"name": ControlTool, "description": "Adds two numbers", "inputSchema": Object{"type": "object",
			"properties": Object{"a": Object{"type": "number"}, "b": Object{"type": "number"}}}}}}
	s.SessionID = "session-" + s.nonce
	var err error
	s.listener, err = listen.Open(t.Transport(), listen.Config{Relay: t.bench.Client.Relay, Port: t.bench.Client.Host.Port, TLS: t.stageTLS(), Sink: func(event listen.Event) {
		select {
		case s.arrivals <- event:
		case <-s.closed:
		}
	}})
	if err != nil {
		panic(fmt.Errorf("the harness could not listen: %w", err))
	}
	t.stage = s
	return s
}

func (s *Stage) shut() {
	close(s.closed)
	s.listener.Close()
	for _, site := range s.sites {
		site.Close()
	}
}

// URL returns the address of the server, or "" on stdio.
func (s *Stage) URL() string {
	url, _ := s.listener.Connect["url"].(string)
	return url
}

// On has a handler take the place of Serve for a method or, for an HTTP request with no message, a verb.
// One that does nothing leaves the request waiting. A nil handler restores Serve.
func (s *Stage) On(method string, handler func(*Inbound)) {
	if s.handlers == nil {
		s.handlers = map[string]func(*Inbound){}
	}
	s.handlers[method] = handler
}

// Seen returns what the client has sent so far under these methods or verbs; with none, all of it.
func (s *Stage) Seen(methods ...string) []*Inbound {
	return slices.DeleteFunc(slices.Clone(s.seen), func(in *Inbound) bool { return len(methods) > 0 && !slices.Contains(methods, in.key()) })
}

// Links returns the shared connections so far; on stdio, the server processes and their children.
func (s *Stage) Links() []*Link { return slices.Clone(s.links) }

// Events returns the driver's events of one kind so far.
func (s *Stage) Events(kind string) []JSON {
	return slices.DeleteFunc(slices.Clone(s.events), func(event JSON) bool { return event.Get("event").Text() != kind })
}

// WaitFor serves the client until the condition holds, and reports whether it came to that.
func (s *Stage) WaitFor(wait time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(wait)
	return s.waitUntil(func() time.Duration { return time.Until(deadline) }, condition)
}

// Await serves the client until something that must happen has, or the timeout is over.
func (s *Stage) Await(condition func() bool) bool {
	return s.waitUntil(s.t.countdown(s.allowance), condition)
}

// AwaitWithin is Await with a wait of the case's own. Unlike that of WaitFor, it grows on a busy machine.
func (s *Stage) AwaitWithin(wait time.Duration, condition func() bool) bool {
	return s.waitUntil(s.t.countdown(func() time.Duration { return wait }), condition)
}

// Heard counts the client's messages and the driver's events so far, up to the number that is kept.
func (s *Stage) Heard() int { return len(s.seen) + len(s.events) }

// Idle serves the client for a while.
func (s *Stage) Idle(wait time.Duration) { s.WaitFor(wait, func() bool { return false }) }

// Flush asks for word of when all that was sent on a link has been written, and returns the condition for that.
func (l *Link) Flush() (flushed func() bool) {
	l.marks++
	mark := l.marks
	l.Channel.Mark()
	return func() bool { return l.flushes >= mark }
}

// allowance is the longest wait for something that the client must do.
func (s *Stage) allowance() time.Duration {
	wait := s.t.Timeout() + s.t.pace.beforeHang(min(s.sentBytes, int64(s.t.ByteBudget())), s.t.Timeout())
	if s.exited != nil && s.untouched() {
		return max(wait, s.t.bench.StartupTimeout)
	}
	return wait
}

func (s *Stage) waitUntil(remaining func() time.Duration, condition func() bool) bool {
	var lines <-chan wire.Event
	d := s.t.lane.driver
	if d != nil {
		lines = d.lines
	}
	for !condition() {
		left := remaining()
		if left <= 0 || d != nil && d.ended {
			return false
		}
		timer := time.NewTimer(left)
		select {
		case event := <-s.arrivals:
			s.arrive(event)
		case errand := <-s.errands:
			errand()
		case event := <-lines:
			s.hear(event)
		case <-s.exited:
			s.hearExit()
		case <-timer.C:
		case <-s.t.ctx.Done():
			panic(interrupted{})
		}
		timer.Stop()
	}
	return true
}

// keeps reports whether there is still room to remember something that the client has sent.
func (s *Stage) keeps(size int) bool {
	s.kept, s.keptBytes = s.kept+1, s.keptBytes+size
	return s.kept <= 2*maxKeptMessages && s.keptBytes <= 2*maxKeptBytes
}

func (s *Stage) arrive(event listen.Event) {
	link := s.byChannel[event.Channel]
	if link == nil {
		link = &Link{Channel: event.Channel, Opened: event.At, Shared: event.Kind == listen.Opened, Child: event.Kind == listen.Spawned}
		if s.keeps(0) {
			s.byChannel[event.Channel] = link
			if link.Shared || link.Child {
				s.links = append(s.links, link)
			}
		}
	}
	note := func(at *time.Time, text string) {
		if at.IsZero() {
			*at = event.At
			s.t.log.add("note", text)
		}
	}
	switch event.Kind {
	case listen.Opened:
		s.t.log.add("note", "the client opened a connection")
	case listen.Frame:
		if s.gate == nil || s.gate(s.visitOf(s.Origin(), event)) {
			s.receive(link, event)
		}
	case listen.Unfit:
		s.t.Skip("the typed gRPC service cannot carry what this case sends")
	case listen.Flushed:
		link.flushes++
	case listen.InputEnded:
		note(&link.InputEnded, "the client closed the server's input")
	case listen.Signalled:
		note(&link.Signalled, "the server got a signal to terminate")
	case listen.Closed:
		note(&link.Closed, "a connection closed")
	}
}

func (s *Stage) receive(link *Link, event listen.Event) {
	s.t.log.arrived(event)
	messages := s.inspectFrame(event)
	if len(messages) == 0 {
		messages = []Message{parseMessage(nil)}
	}
	for _, message := range messages {
		message.At = event.At
		in := &Inbound{Message: message, Verb: event.Verb, Path: event.Path, Header: event.Header, Link: link, stage: s}
		if s.lobby.takes(in) {
			continue
		}
		if s.keeps(len(message.Whole.Raw) + headerBytes(event.Header)) {
			s.seen = append(s.seen, in)
			s.inspect(in)
		}
		s.dispatch(in)
	}
}

func (s *Stage) dispatch(in *Inbound) {
	if handler := s.handlers[in.key()]; handler != nil {
		s.provoke()
		handler(in)
	} else {
		s.Serve(in)
	}
}

func (s *Stage) provoke() {
	if !s.serving {
		s.provoked, s.t.provoked = true, true
	}
}

// Provoke says that an order carries what a hostile server would send, so that a crash counts against the client.
func (s *Stage) Provoke() { s.provoke() }

// Witness records what a further peer that the case runs itself, such as an issuer or a proxy, has seen or done.
// From then on, a crash of the client is the case's finding.
func (s *Stage) Witness(text string) {
	s.provoke()
	s.t.log.add("note", excerpt(text, longExcerpt))
}

func headerBytes(header http.Header) (size int) {
	for name, values := range header {
		size += len(name) + len(strings.Join(values, ""))
	}
	return size
}
