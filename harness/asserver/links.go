package asserver

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// Room bounds what is remembered of a client, however much it sends. The zero Room is empty.
type Room struct{ items, bytes int }

// Take reports whether there is still room for something of that size.
func (r *Room) Take(size int) bool {
	const maxItems, maxBytes = 40_000, 16 << 20
	r.items, r.bytes = r.items+1, r.bytes+size
	return r.items <= maxItems && r.bytes <= maxBytes
}

// Link is the life of one listen.Channel. A time is zero until its event.
type Link struct {
	Channel listen.Channel
	// Shared marks a connection or a stdio server, as against the response to one request; Child a child of such a server.
	Shared, Child                         bool
	Opened, InputEnded, Signalled, Closed time.Time

	// Request is the GET that opened a stream of HTTP+SSE, and nil for any other link.
	Request *Inbound

	marks, flushes int
	// ids holds the requests of a shared connection.
	ids map[string]*Inbound
}

// Flush asks for word of when all that was sent on a link has been written, and returns the condition for that.
func (l *Link) Flush() (flushed func() bool) {
	l.marks++
	mark := l.marks
	l.Channel.Mark()
	return func() bool { return l.flushes >= mark }
}

// connections is the part of the server that lasts as long as its client stays.
type connections struct {
	links     []*Link
	byChannel map[listen.Channel]*Link
	// session stands for the connection where each request has a channel of its own.
	session Link
	// given is the last session id that initialize got. Once two have got the same, their requests cannot be told apart.
	given        *string
	givenAgain   bool
	questions    map[string]*Question
	conversation monitor.Conversation
}

// Links returns the shared connections so far; on stdio, the server processes and their children.
func (s *ScriptedServer) Links() []*Link { return slices.Clone(s.links) }

func (s *ScriptedServer) linkOf(event listen.Event) *Link {
	if link := s.byChannel[event.Channel]; link != nil {
		return link
	}
	link := &Link{Channel: event.Channel, Opened: event.At, Shared: event.Kind == listen.Opened,
		Child: event.Kind == listen.Spawned}
	if s.room.Take(0) {
		if s.byChannel[event.Channel] = link; link.Shared || link.Child {
			s.links = append(s.links, link)
		}
	}
	return link
}

func (s *ScriptedServer) arrive(event listen.Event) {
	link := s.linkOf(event)
	note := func(at *time.Time, text string) {
		if at.IsZero() {
			*at = event.At
			s.log(verdict.Note, text)
		}
	}
	switch event.Kind {
	case listen.Opened:
		s.log(verdict.Note, "the client opened a connection")
		if event.Verb != "" {
			link.Request = &Inbound{Verb: event.Verb, Path: event.Path, Header: event.Header, Link: link, server: s}
		}
	case listen.Frame:
		if s.gate == nil || s.gate(s.requestOf(s.Origin(), event)) {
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
