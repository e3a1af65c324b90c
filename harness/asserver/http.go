package asserver

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// HTTPRequest is an HTTP request of a client that is not read as MCP, such as one for metadata or a token.
type HTTPRequest struct {
	Verb string
	// Origin is that of the listener, whatever the Host field says.
	Origin, Path string
	Query        url.Values
	Header       http.Header
	Body         []byte

	server  *ScriptedServer
	channel listen.Channel
}

func (s *ScriptedServer) requestOf(origin string, event listen.Event) *HTTPRequest {
	s.reached = true
	path, query, _ := strings.Cut(event.Path, "?")
	values, _ := url.ParseQuery(query) // The pairs that can be read will do.
	return &HTTPRequest{Verb: event.Verb, Origin: origin, Path: path, Query: values, Header: event.Header,
		Body: event.Data, server: s, channel: event.Channel}
}

// Answer sends a JSON body, with further fields as pairs of name and value.
func (r *HTTPRequest) Answer(status int, body wire.Payload, fields ...string) {
	s := r.server
	header := headerOf(append([]string{"Content-Type", "application/json", "Cache-Control", "no-store"}, fields...))
	s.Provoke()
	s.sentBytes += body.Size
	// The query and the body may hold a client's own secrets.
	s.t.Log.Add(verdict.Received, message.Excerpt(r.Verb+" "+r.Origin+r.Path, message.Long))
	s.t.Log.Add(verdict.Sent, message.DescribeHead(status, header)+" "+message.Excerpt(body.Text, message.Long))
	r.channel.Head(status, header)
	r.channel.Raw(body)
	r.channel.End()
}

// Origin returns the scheme, host and port of a server on HTTP.
func (s *ScriptedServer) Origin() string { return originOf(s.listener) }

func originOf(listener listen.Listener) string {
	return strings.TrimSuffix(listener.Connect["url"].(string), "/mcp")
}

// Guard shows each HTTP request to a gate first. One that the gate does not admit is for it to answer.
// Like a handler, it is out of the way during a health probe.
func (s *ScriptedServer) Guard(gate func(*HTTPRequest) (admitted bool)) { s.gate = gate }

// Site opens a further web server for the life of the scripted one, and returns its origin.
// Without secure it is in the clear.
func (s *ScriptedServer) Site(secure *listen.TLS, handler func(*HTTPRequest)) (origin string) {
	listener, err := listen.Open(wire.HTTP, listen.Config{TLS: secure, Sink: func(event listen.Event) {
		if event.Kind == listen.Frame {
			s.arrivals.Put(func() { handler(s.requestOf(origin, event)) })
		}
	}})
	if err != nil {
		panic(fmt.Errorf("the harness could not listen: %w", err))
	}
	s.sites = append(s.sites, listener)
	return originOf(listener)
}
