package cases

import (
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

const (
	closesIdleTooSoon = "the server closes idle connections sooner than this case can open them"
	// keepAliveInterval is below the 5 s after which Node.js and uvicorn close an idle connection.
	keepAliveInterval = 3 * time.Second
)

// holdAlive follows a request with the start of another, a byte at a time. Left idle, the first connections
// would be closed before a slow server or machine had got to the last.
func holdAlive(s *harness.Session) *harness.Exchange {
	r := s.Control()
	head := r.HTTPHead()
	requestLine, _, _ := strings.Cut(head, "\r\n")
	pieces := append([]string{head + r.JSON()}, strings.Split(requestLine, "")...)
	r.Raw, r.Hold, r.Suspect = true, true, true
	return s.Start(r.Replace(attacks.Pieces("a request, and then a byte of the next every "+keepAliveInterval.String(), keepAliveInterval, pieces...)))
}

func boundsConnections(t *harness.T) {
	const row = limits.HTTPMaxConnections
	declared, limit := t.Limits().Has(row), t.Limits().Int(row)
	if declared && limit >= harness.MaxConnections {
		t.Skip("the declared %s is beyond the budget of %s connections", comma(limit), comma(harness.MaxConnections))
	}
	s := t.Open()
	hold := holdAlive
	if declared {
		hold = holdControl
	}
	var held []*harness.Exchange
	for deadline := time.Now().Add(max(t.Patience(), harness.DefaultPatience)); len(held) < harness.MaxConnections && (declared || time.Now().Before(deadline)); {
		x := hold(s)
		t.Cleanup(x.Abort)
		wait := 5 * t.Quiet()
		if declared && len(held) < limit {
			wait = t.Timeout()
		}
		t.Sent("a request on each of %s connections, which were left open", comma(len(held)+1))
		if reply := x.AwaitFor(wait); reply.Outcome != harness.Served {
			judgeConnectionLimit(t, held, x, reply)
			return
		}
		if held = append(held, x); declared && len(held) > limit {
			// On a slow machine the first connections may have been closed as idle by now.
			if t.Pause(t.Quiet()); countOpen(held) <= limit {
				t.Skip(closesIdleTooSoon)
			}
			t.Fail("connection %s was served, where %s is declared", comma(len(held)), comma(limit))
		}
	}
	open := countOpen(held)
	if open < len(held)/2 {
		t.Skip(closesIdleTooSoon)
	}
	t.Measured(row, int64(open), 0, "")
	t.Warn("no bound found: all were served")
}

func countOpen(held []*harness.Exchange) (open int) {
	for _, x := range held {
		if _, closed := x.AwaitClose(0); !closed {
			open++
		}
	}
	return open
}

func judgeConnectionLimit(t *harness.T, held []*harness.Exchange, next *harness.Exchange, reply harness.Reply) {
	const row = limits.HTTPMaxConnections
	open, declared, beyond := countOpen(held), t.Limits().Has(row), reply.Brief()
	if open == 0 {
		t.Given(reply)
	}
	if declared {
		open = len(held) // One that was closed as idle during the wait had been served all the same.
	}
	if declared && open != t.Limits().Int(row) {
		t.Fail("only %s were served, where %s is declared", comma(open), comma(t.Limits().Int(row)))
	}
	if declared || reply.Outcome == harness.Silent {
		for _, x := range held {
			x.Abort()
		}
		t.Expect(next.Await()).To(BeServed(), "the other connections had been closed by then")
		beyond = "the next waited until others closed"
	}
	t.Measured(row, int64(open), int64(open+1), beyond)
	t.Observe("%s were served; %s", comma(open), beyond)
}
