package cases

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

var serverRole = limit.Role{
	Name: "server", Taken: "served",
	BelowFloor: "even %s of %s got %s", AfterDamage: "; the request was left unanswered",
}

// newMatcher makes a matcher for one use. Matchers such as And keep state, and a case may run on several targets
// at once.
type newMatcher func() OmegaMatcher

// serverSize builds the probes of a limit.Size from a server's replies. Any server may turn an oversized input down
// by closing the connection.
type serverSize struct {
	limit.Size
	// send sends an otherwise valid input that measures exactly n.
	send func(t *harness.T, n int) message.Reply
	// taken matches the reply to an input within the limit; BeServed if nil.
	taken newMatcher
	// refusal matches the row's behaviour.
	refusal newMatcher
	// excused matches what else is fine beyond a measured limit, besides any refusal and a lost connection.
	excused newMatcher
}

func (l serverSize) cases() []harness.Case {
	if l.taken == nil {
		l.taken = BeServed
	}
	l.Connection = verdict.MayClose
	return l.Cases(serverRole, l.probe)
}

func (l serverSize) probe(t *harness.T, n int) limit.Probe {
	reply := l.send(t, n)
	if t.Limits().Has(l.Row) {
		// Where the row prescribes silence or a close, a crash would pass for it.
		requireAlive(t, reply)
	}
	p := limit.Probe{
		Taken: holds(l.taken(), reply), Refused: holds(l.refusal(), reply),
		Sent: reply.Sent, Brief: reply.Brief(), Detail: reply.String(),
	}
	switch {
	case p.Taken && !p.Refused:
		p.Brief = "it was served"
	case l.excused == nil || !holds(l.excused(), reply):
		if !holds(Or(BeRefused(), BeToolError(), HaveOutcome(message.Closed)), reply) {
			p.Unanswered = p.Detail
		}
		p.Advise = func() { preferNoServerFault(t, reply) }
	}
	return p
}

// holds runs a matcher outside an assertion.
func holds(matcher OmegaMatcher, reply message.Reply) bool {
	matched, err := matcher.Match(reply)
	return matched && err == nil
}
