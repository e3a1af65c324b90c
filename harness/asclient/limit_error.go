package asclient

import (
	"net/http"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var digits = lazy.Regexp(`\d+`)

// limitError is the error that a server gives for its rate limit, where its code does not say so. It is known by a
// control request that got it, and was served a while later. Any goroutine may use it.
type limitError struct{ known atomic.Pointer[errorKind] }

type errorKind struct {
	code int
	text string
}

func kindOf(response message.Message) errorKind {
	text := message.Excerpt(response.Error.Get("message").Text(), message.Short)
	return errorKind{response.Error.Get("code").Int(), digits().ReplaceAllString(text, "0")}
}

func (e *limitError) learn(response message.Message) { e.known.Store(new(kindOf(response))) }

func (e *limitError) matches(response message.Message) bool {
	known := e.known.Load()
	return known != nil && response.IsError() && *known == kindOf(response)
}

// mayPass reports a refusal that a later try of the same request may not meet. Some limiters throw, as any fault does.
func mayPass(reply message.Reply) bool {
	return reply.MayBeThrottled() ||
		reply.Code() == message.InternalError && !reply.Throttled() && reply.Status < http.StatusBadRequest
}

// ask sends a message and awaits its answer. After an error that may be a rate limit's, a control request tells.
func (s *Session) ask(r *Request, await func(*Exchange) message.Reply) message.Reply {
	x := s.start(r, true)
	reply := await(x)
	if reply.Outcome != message.Errored || !mayPass(reply) || s.t.Flooding() || s != s.server.primary {
		return reply
	}
	s.Sync()
	refusal := message.Reply{Message: reply.Message, Limited: s.server.discovery.limitError.matches(reply.Message)}
	if !refusal.Limited || !s.holds(func() bool { return s.holdBack(x, refusal) }) {
		return reply
	}
	return await(x)
}
