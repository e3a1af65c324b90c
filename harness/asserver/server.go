// Package asserver plays the server for a client under test: an ordinary MCP server whose every answer a case can
// script. It listens on loopback through package listen. It does not make the client act, which is for package
// contract, so a gateway can be tested against it too.
package asserver

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/loop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Config says where a scripted server listens, and who is told what it does.
type Config struct {
	Transport wire.Transport
	// Revision is the only one that the server speaks.
	Revision message.Revision
	// Relay, TLS, Port and FrameBytes are those of listen.Config.
	Relay      []string
	TLS        *listen.TLS
	Port       uint16
	FrameBytes int
	// ResultText, if set, is the result of every call of ControlTool.
	ResultText string
	// LogPrefix tells this server's lines of the wire log from those of the other end.
	LogPrefix string
	// Intercept, if set, sees each message first, and reports whether it has taken it.
	Intercept func(*Inbound) bool
	// Sending, if set, is told of each message that the server sends.
	Sending func(wire.Payload)
	// Responding, if set, is told of each result that is put into a response to a tool call, however that is then sent.
	Responding func(result message.Object)
}

// ScriptedServer handles all that arrives on the goroutine of the case, while that waits for something.
type ScriptedServer struct {
	// Capabilities and Tools are what the server offers. Change them before the client connects.
	Capabilities message.Object
	Tools        []message.Object
	// SessionID is what a legacy server on HTTP gives out; "" for none.
	SessionID string

	config   Config
	revision message.Revision
	listener listen.Listener
	sites    []listen.Listener
	arrivals *loop.Queue[func()]
	// nonce is in each result, so that one which the client makes up or keeps from before shows.
	nonce string
	// serving is set during Serve, whose answers provoke nothing.
	serving bool
	connections
	script
}

// script is the part of the server that belongs to one case.
type script struct {
	t        *trial.Trial
	monitor  monitor.Tap
	handlers map[string]func(*Inbound)
	gate     func(*HTTPRequest) bool
	seen     []*Inbound
	room     Room
	// provoked is set once the case has had a hand in what the server sends, and reached once any request has come.
	provoked, reached bool
	sentBytes         int64
}

// Open starts a server for a case. That this machine cannot listen is a fault of the harness, and panics.
func Open(t *trial.Trial, config Config) *ScriptedServer {
	s, err := Listen(t, config)
	if err != nil {
		panic(err)
	}
	return s
}

// Listen is Open for a port that the user has chosen, and that may be taken.
func Listen(t *trial.Trial, config Config) (*ScriptedServer, error) {
	type object = message.Object
	number := object{"type": "number"}
	s := &ScriptedServer{config: config, revision: config.Revision, nonce: rand.Text()[:8],
		arrivals:     loop.NewQueue[func()](),
		Capabilities: object{"tools": object{}, "prompts": object{}, "resources": object{}, "logging": object{}},
		Tools: []object{{"name": ControlTool, "description": ControlDescription,
			"inputSchema": object{"type": "object", "properties": object{"a": number, "b": number}}}},
		connections: connections{byChannel: map[listen.Channel]*Link{}, questions: map[string]*Question{}}}
	s.SessionID = "session-" + s.nonce
	s.take(script{t: t, monitor: t.Monitor()})
	var err error
	s.listener, err = listen.Open(config.Transport, listen.Config{Relay: config.Relay, Port: config.Port, TLS: config.TLS,
		FrameBytes: config.FrameBytes,
		Sink:       func(event listen.Event) { s.arrivals.Put(func() { s.arrive(event) }) }})
	if err != nil {
		return nil, fmt.Errorf("the harness could not listen: %w", wire.NoteShortage(err))
	}
	return s, nil
}

func (s *ScriptedServer) take(next script) {
	s.script = next
	s.arrivals.Attach(next.t.Loop, func(handle func()) { handle() })
}

// Lend gives the server and its connections to another case, which finds the traffic so far. What that case scripts
// and sees ends when it gives the server back.
func (s *ScriptedServer) Lend(t *trial.Trial) (giveBack func()) {
	own, tools, capabilities := s.script, s.Tools, s.Capabilities
	s.take(script{t: t, monitor: t.Monitor(), seen: slices.Clone(own.seen), room: own.room, reached: own.reached})
	return func() {
		s.Tools, s.Capabilities = tools, capabilities
		s.take(own)
	}
}

// HandOver gives the server and its connections to the next case, for good.
func (s *ScriptedServer) HandOver(t *trial.Trial) {
	maps.DeleteFunc(s.byChannel, func(_ listen.Channel, link *Link) bool { return !link.Closed.IsZero() })
	s.take(script{t: t, monitor: t.Monitor()})
}

// Close ends every connection, and every process that the client has launched as this server.
func (s *ScriptedServer) Close() {
	s.arrivals.Close()
	s.listener.Close()
	for _, site := range s.sites {
		site.Close()
	}
}

// Revision returns the one that the server speaks.
func (s *ScriptedServer) Revision() message.Revision { return s.revision }

// SetRevision is for a server that follows its client's first request. Breaches so far are charged to that revision.
func (s *ScriptedServer) SetRevision(revision message.Revision) {
	s.revision, s.monitor = revision, s.monitor.MovedTo(revision)
}

// Address returns the members of a driver's connect command that lead here, such as "url" or "command".
func (s *ScriptedServer) Address() message.Object { return message.With(s.listener.Connect, nil) }

// URL returns the address of the server, or "" on stdio.
func (s *ScriptedServer) URL() string {
	url, _ := s.listener.Connect["url"].(string)
	return url
}

// On has a handler take the place of Serve for a method or, for an HTTP request with no message, a verb.
// One that does nothing leaves the request waiting. A nil handler restores Serve.
func (s *ScriptedServer) On(method string, handler func(*Inbound)) {
	if s.handlers == nil {
		s.handlers = map[string]func(*Inbound){}
	}
	s.handlers[method] = handler
}

// Unscript makes the server an ordinary one, until the function that it returns is called.
func (s *ScriptedServer) Unscript() (restore func()) {
	handlers, gate := s.handlers, s.gate
	s.handlers, s.gate = nil, nil
	return func() { s.handlers, s.gate = handlers, gate }
}

// Seen returns what the client has sent so far under these methods or verbs; with none, all of it.
func (s *ScriptedServer) Seen(methods ...string) []*Inbound {
	return slices.DeleteFunc(slices.Clone(s.seen), func(in *Inbound) bool {
		return len(methods) > 0 && !slices.Contains(methods, in.key())
	})
}

// SeenCount is the length of Seen, with nothing copied.
func (s *ScriptedServer) SeenCount() int { return len(s.seen) }

// Reached reports whether the client has made any request.
func (s *ScriptedServer) Reached() bool { return len(s.seen) > 0 || s.reached }

// Allowance is the longest wait for something that the client must do. It grows with what the server has sent.
func (s *ScriptedServer) Allowance() time.Duration {
	return s.t.Timeout() + s.t.Pace.BeforeHang(min(s.sentBytes, int64(s.t.ByteBudget())), s.t.Timeout())
}

// Provoke says that the client has met what a hostile server would send, so that a crash counts against it.
func (s *ScriptedServer) Provoke() { s.provoked = s.provoked || !s.serving }

// Provoked reports whether the case has had a hand in what the client has met.
func (s *ScriptedServer) Provoked() bool { return s.provoked }

// LogPeer records what a further peer that the case runs itself, such as an issuer or a proxy, has seen or done.
// From then on, a crash of the client is the case's finding.
func (s *ScriptedServer) LogPeer(text string) {
	s.Provoke()
	s.t.Transcribe(verdict.Note, text)
}

func (s *ScriptedServer) log(direction verdict.Direction, text string) (line int) {
	return s.t.Log.Add(direction, s.config.LogPrefix+text)
}

// routineFields say nothing about MCP.
var routineFields = []string{
	"User-Agent", "Content-Length", "Accept-Encoding", "Accept-Language", "Connection", "Sec-Fetch-Mode",
}

func (s *ScriptedServer) receive(link *Link, event listen.Event) {
	text := message.Excerpt(event.Data, message.Long)
	if event.Verb != "" {
		fields := message.DescribeFields(event.Header, routineFields...)
		text = fmt.Sprintf("%s %s [%s] %s", event.Verb, message.Excerpt(event.Path, message.Short), fields, text)
	}
	line := s.log(verdict.Received, strings.TrimSpace(text))
	messages := s.inspectFrame(event)
	if len(messages) == 0 {
		messages = []message.Message{message.Parse(nil)}
	}
	for _, m := range messages {
		m.At, m.LogLine = event.At, line
		in := &Inbound{Message: m, Verb: event.Verb, Path: event.Path, Header: event.Header, Link: link, server: s}
		if s.config.Intercept != nil && s.config.Intercept(in) {
			continue
		}
		if s.room.Take(len(m.Whole.Raw) + headerBytes(event.Header)) {
			s.Remember(in)
			s.Inspect(in)
		}
		s.Dispatch(in)
	}
}

// Remember adds an intercepted message to those that Seen returns.
func (s *ScriptedServer) Remember(in *Inbound) { s.seen = append(s.seen, in) }

// Dispatch hands a message to its handler, or else to Serve.
func (s *ScriptedServer) Dispatch(in *Inbound) {
	if handler := s.handlers[in.key()]; handler != nil {
		s.Provoke()
		handler(in)
	} else {
		s.Serve(in)
	}
}

func headerBytes(header http.Header) (size int) {
	for name, values := range header {
		size += len(name) + len(strings.Join(values, ""))
	}
	return size
}

// ClientName returns the name and version that the client has given for itself, or "".
func (s *ScriptedServer) ClientName() string {
	for _, in := range s.seen {
		for _, info := range []message.JSON{in.Params.Get("clientInfo"), in.Params.Get("_meta", message.MetaClientInfo)} {
			if info.Exists() {
				return message.Excerpt(info.Get("name").Text()+" "+info.Get("version").Text(), message.Short)
			}
		}
	}
	return ""
}
