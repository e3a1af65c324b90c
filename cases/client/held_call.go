package client

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

// heldCall is a request that waits for an answer which the case spells out in frames or bytes.
type heldCall struct {
	*inbound
	client  *contract.Client
	command *contract.Command
	// response is the text of the right answer.
	response string
}

// holdCall refuses any repetition of the call, so that a result can only have come from what the case sends.
func holdCall(t *harness.T, options object) heldCall { return holdCallOf(t, t.Client(), options) }

func holdCallOf(t *harness.T, s *contract.Client, options object) heldCall {
	command, in := hold(t, s, options)
	s.On("tools/call", func(again *inbound) { again.Refuse(InternalError, "Not again", nil) })
	return heldCall{in, s, command, in.Response(s.Result(in))}
}

func (c heldCall) serve() { c.client.Serve(c.inbound) }

func (c heldCall) givenUp() bool { return c.command.Concluded() || c.Abandoned() }

// expectCutOff judges a client that has been sent the byte budget of something unfinished. If it is still waiting,
// finish shows whether it has no limit, or applies one only when it holds the whole.
func expectCutOff(t *harness.T, row limits.ID, c heldCall, finish func()) {
	declared := t.Limits().Has(row) && t.Limits().Int(row) < t.ByteBudget()/2
	flushed := c.Link.Flush()
	c.client.Await(func() bool { return c.givenUp() || flushed() })
	gaveUp := c.client.AwaitWithin(5*t.Quiet(), c.givenUp) || declared && c.client.Await(c.givenUp)
	if declared {
		t.Require(gaveUp).To(BeTrue(),
			"the client waited for the end, far beyond the declared %s", row.Format(t.Limits().Amount(row)))
	}
	if gaveUp {
		expectEnded(t, c.command.Await())
	} else if finish(); c.command.Await().Succeeded() {
		t.Skip("the client has no limit within the budget, which client/limits/%s/over reports", row)
	}
	t.Prefer(gaveUp).To(BeTrue(), "the client waited for the end before it gave up")
	t.Observe("the client gave up before the end")
}
