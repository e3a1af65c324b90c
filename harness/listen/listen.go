// Package listen holds the server's end of each transport, for testing clients: events come out, bytes go in.
// Like package wire, it never parses or repairs a message.
package listen

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	// maxFrameBytes is the most that is kept of one message from a client, unless Config says otherwise.
	maxFrameBytes = 4 << 20
	// maxConnections is the most that one listener holds open at once.
	maxConnections = 128
	loopback       = "127.0.0.1:0"
)

// Config is what a listener needs besides its transport.
type Config struct {
	// Relay is a command that passes its further arguments to Relay. A stdio client launches it as its server.
	Relay []string
	Sink  Sink
	// TLS secures a transport that runs on TCP.
	TLS *TLS
	// Port is on loopback. With 0 it is a free one.
	Port uint16
	// FrameBytes, if set, is the most that is kept of one message on a transport that carries JSON as it is.
	FrameBytes int
}

func (c Config) frameBytes() int { return cmp.Or(c.FrameBytes, maxFrameBytes) }

// Listener is a server's end that is open on this machine.
type Listener struct {
	// Connect holds the members of the driver's connect command that lead here, such as "url" or "command".
	Connect map[string]any
	// Close ends every connection, and every process that the listener has had the client launch.
	Close func()
	// Opening is nil except on WebSocket and HTTP/2.
	Opening *Opening
}

// listeners has one entry for each transport, in the order of the report.
var listeners = []struct {
	transport wire.Transport
	open      func(Config) (Listener, error)
}{
	{wire.Stdio, openStdio},
	{wire.HTTP, openHTTP},
	{wire.SSE, openOldSSE},
	{wire.Unix, openUnix},
	{wire.WebSocket, openWebSocket},
	{wire.GRPC, openGRPC},
	{wire.GRPCTyped, openTyped},
}

// Transports returns those that a client can be tested on.
func Transports() (transports []wire.Transport) {
	for _, known := range listeners {
		transports = append(transports, known.transport)
	}
	return transports
}

// Open starts to listen.
func Open(transport wire.Transport, config Config) (Listener, error) {
	for _, known := range listeners {
		if known.transport == transport {
			return known.open(config)
		}
	}
	return Listener{}, fmt.Errorf("a client cannot be tested on %q", transport)
}

// Channel is the way back to the client: the response to one HTTP request, or a connection that all messages share.
// Its methods do not block, take effect in order, and ignore what the transport has no use for.
type Channel interface {
	// Head sets the status and header of a response. Without it they suit whatever is sent first.
	Head(status int, header http.Header)
	// Send frames one message, after which more may follow.
	Send(wire.Payload)
	// Finish frames the last message of a response, and ends that. On HTTP a lone message is a JSON body.
	Finish(wire.Payload)
	// Raw sends bytes with none of the transport's framing.
	Raw(wire.Payload)
	// End ends a response in good order. A shared connection stays open.
	End()
	// Drop breaks the connection. On stdio the server exits.
	Drop()
	// Mark asks for a Flushed event.
	Mark()
}

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	// Opened is a new shared connection; on stdio, a new server process.
	Opened EventKind = iota
	// Frame is one message from the client, or whatever stood in its place. An HTTP request with no body is one too.
	Frame
	// Flushed means that all that came before a Mark has been written.
	Flushed
	// InputEnded means that the client has closed its sending half.
	InputEnded
	// Signalled means that a stdio server was asked to terminate.
	Signalled
	// Closed is the end of a shared connection or a process, or of a response that the client did not wait out.
	Closed
	// Spawned is a child of a stdio server. Its Channel is good only for telling its Closed event from others.
	Spawned
	// Control means that a listener has seen something below the messages, such as a pong or an alert.
	// It may name no Channel.
	Control
	// Unfit means that the binding cannot express a message that it was given, and has ended the call instead.
	Unfit
)

// Event is something that happened on a Channel.
type Event struct {
	Kind    EventKind
	At      time.Time
	Channel Channel
	// Data belongs to the receiver. Truncated marks it as only the start of a message that is too long to keep.
	Data      []byte
	Truncated bool
	// Verb, Path and Header are those of an HTTP request; with Opened, of the one for the stream of HTTP+SSE.
	Verb, Path string
	Header     http.Header
}

// Sink receives events, from any goroutine. While it blocks, the listener does not read.
type Sink func(Event)

func (s Sink) emit(kind EventKind, channel Channel) {
	s(Event{Kind: kind, At: time.Now(), Channel: channel})
}
