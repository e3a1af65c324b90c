package server

import (
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	closesIdleTooSoon = "the server closes idle connections sooner than this case can open them"
	// keepAliveInterval is below the 5 s after which Node.js and uvicorn close an idle connection.
	keepAliveInterval = 3 * time.Second
)

// holdAlive follows a request with the start of another, a byte at a time. Left idle, the first connections
// would be closed before a slow server or machine had got to the last.
func holdAlive(s *asclient.Session) *asclient.Exchange {
	r := s.Control()
	head := r.HTTPHead()
	requestLine, _, _ := strings.Cut(head, "\r\n")
	pieces := append([]string{head + r.JSON()}, strings.Split(requestLine, "")...)
	r.Raw, r.Hold, r.Suspect = true, true, true
	return s.Start(r.Replace(attacks.Pieces("a request, and then a byte of the next every "+keepAliveInterval.String(),
		keepAliveInterval, pieces...)))
}

func boundsConnections(t *harness.T) {
	connections := limit.CountConnections(t, limits.HTTPMaxConnections)
	s, hold := t.Open(), holdAlive
	if connections.Declared {
		hold = holdControl
	}
	var held []*asclient.Exchange
	var next *asclient.Exchange
	var reply message.Reply
	connections.Fill(0, 5*t.Quiet(), func(wait time.Duration) bool {
		connections.Sent(len(held) + 1)
		reply = t.Unthrottled(func() message.Reply {
			next = hold(s)
			t.Cleanup(next.Abort)
			return next.AwaitFor(wait)
		})
		if reply.Outcome == message.Served {
			held = append(held, next)
		}
		return reply.Outcome == message.Served
	})
	switch {
	case reply.Outcome != message.Served:
		judgeConnectionLimit(t, connections, held, next, reply)
	case connections.Declared:
		// On a slow machine the first connections may have been closed as idle by now.
		if t.Pause(t.Quiet()); countOpen(held) <= connections.Most {
			t.Skip(closesIdleTooSoon)
		}
		connections.ExpectDeclared(len(held))
	default:
		open := countOpen(held)
		if open < len(held)/2 {
			t.Skip(closesIdleTooSoon)
		}
		connections.Unbounded(open)
	}
}

func abortAll(exchanges []*asclient.Exchange) {
	for _, x := range exchanges {
		x.Abort()
	}
}

func countOpen(held []*asclient.Exchange) (open int) {
	for _, x := range held {
		if _, closed := x.AwaitClose(0); !closed {
			open++
		}
	}
	return open
}

func judgeConnectionLimit(
	t *harness.T, connections *limit.Connections, held []*asclient.Exchange, next *asclient.Exchange, reply message.Reply,
) {
	open, beyond := countOpen(held), reply.Brief()
	if open == 0 {
		t.Given(limit.Heard(t, reply))
	}
	if reply.Throttled() {
		// It is a bound on connections only if closing the others lifts it.
		abortAll(held)
		limit.Heard(t, t.Open().Do(t.Open().Control()))
	}
	if connections.Declared {
		open = len(held) // One that was closed as idle during the wait had been served all the same.
		connections.ExpectDeclared(open)
	}
	abortAll(held)
	if connections.Declared || reply.Outcome == message.Silent {
		// Its own timeout may have passed while it rightly had to wait.
		t.Expect(next.AwaitFor(t.Timeout())).To(BeServed(), "the other connections had been closed by then")
		beyond = "the next waited until others closed"
	}
	next.Abort()
	connections.Bounded(open, beyond, beyond)
}
