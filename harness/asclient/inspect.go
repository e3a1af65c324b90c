package asclient

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// tell lets the monitor know what a request entitles the server to. The lock must be held.
func (s *Session) tell(r *Request) {
	c := &s.conversation
	if token := r.progressToken(); token.Exists() {
		c.GiveToken(token)
	}
	if r.Method == "initialize" {
		c.Greet(message.JSON{Raw: []byte(message.Encode(r.Params["capabilities"]))})
	}
	c.AskedForLogs = c.AskedForLogs || r.Meta[message.MetaLogLevel] != nil
	c.Subscribed = c.Subscribed || r.Method == "subscriptions/listen"
	// What a case has spelled out by itself may ask for anything.
	spelled := r.Body.Text + r.members["params"]
	c.Unsure = c.Unsure || r.Params["_meta"] != nil || r.Method == "initialize" && r.Suspect ||
		strings.Contains(spelled, "progressToken") || strings.Contains(spelled, message.MetaLogLevel)
}

func (r *Request) progressToken() message.JSON {
	if token, given := r.Meta["progressToken"]; given {
		return message.JSON{Raw: []byte(message.Encode(token))}
	}
	return message.JSON{}
}

// noteAnswer lets the monitor know what a first response establishes. The lock must be held.
func (s *Session) noteAnswer(x *Exchange, response message.Message) {
	if x.method == "initialize" && response.Result.Exists() {
		s.conversation.Offered = response.Result.Get("capabilities")
	}
	if x.request == nil || !response.HasID() {
		return
	}
	if token, stream := x.request.progressToken(), 0; token.Exists() {
		if x.perRequest() {
			stream = x.number
		}
		s.conversation.EndToken(token, response.Result, stream)
	}
}

// inspectCall holds a notification or request of the server against the conversation. The lock must be held.
func (s *Session) inspectCall(x *Exchange, m message.Message) {
	c, on := &s.conversation, monitor.Stream{Shared: x == nil, Settled: !s.lastAnswer.IsZero()}
	if !c.Offered.Exists() {
		c.Offered = s.server.profile.Hello.Get("capabilities")
	}
	if x != nil {
		on.Number, on.AskedForLogs = x.number, x.request.Meta[message.MetaLogLevel] != nil
		// Without sessions, a GET stream is that of every client.
		on.Anonymous = s.ID == "" && x.request.Verb != ""
	}
	// Without sessions, each request may meet another copy of the server, which knows nothing of the handshake.
	c.Stateless = s.transport == wire.HTTP && s.ID == "" || s.transport.OverGRPC()
	s.t.Monitor().Call(c, s.revision, on, m)
}

// inspectAnswer holds a response against the request that it was taken for.
func (s *Session) inspectAnswer(x *Exchange, response message.Message) {
	report := func(format string) {
		text := fmt.Sprintf(format, message.Excerpt(x.id, message.Short), s.server.shownAnswer(response.Whole, x, message.Short))
		s.t.Monitor().Report(monitor.Pairing, format, text)
	}
	switch answer := (message.Reply{Message: response, SentID: x.id}); {
	case x.batch:
	case x.answers > 1:
		report("a second response to the id %s: %s")
	case answer.EchoesID():
		s.t.Monitor().Result(s.revision, x.method, response.Result)
	case response.HasID() || !response.IsError():
		report("the request with the id %s got: %s")
	case x.status < http.StatusBadRequest || answer.Code() == message.MethodNotFound ||
		answer.Code() == message.InvalidParams:
		// Any other code under an HTTP error may come from a server that has not read the body.
		report("the well-formed request with the id %s got an error without it: %s")
	}
}
