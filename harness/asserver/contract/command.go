package contract

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
)

// Command is one thing that the client's application is told to do.
type Command struct {
	client  *Client
	id      int
	do      string
	members message.Object
	given   time.Time
	// routine marks a command that is no part of what the case checks, and unseen one whose result is not shown.
	routine, unseen bool
	wanted          string
	outcome         message.ClientOutcome
	// resultsBefore counts the client's results from before the command.
	resultsBefore int
	// tool, if set, is the name under which an agent host offers the tool to call, and told what came of it.
	tool string
	told model.Result
}

func (c *Command) conclude(outcome message.ClientOutcome) {
	outcome.Elapsed = time.Since(c.given)
	c.outcome = outcome
	delete(c.client.pending, c.id)
	if c.do == "connect" {
		c.client.connected = outcome.Succeeded()
	}
}

// Concluded reports whether the command has come to any end so far.
func (c *Command) Concluded() bool { return c.outcome.Concluded() }

// Arrived reports whether a call of the control tool has reached the server.
func (c *Command) Arrived() bool { return len(c.arrivals()) > 0 }

func (c *Command) arrivals() []*asserver.Inbound {
	return slices.DeleteFunc(c.client.Seen("tools/call"), func(in *asserver.Inbound) bool {
		return c.client.SumText(in.Params.Get("arguments", "a").Int()) != c.wanted
	})
}

// Await waits for the end of the command until the timeout, which grows with what the server has sent.
func (c *Command) Await() message.ClientOutcome {
	c.client.Await(c.Concluded)
	c.client.driver.doubt(c)
	return c.outcomeSoFar()
}

// AwaitFor waits for the end of the command at most that long. The command can be awaited again.
func (c *Command) AwaitFor(wait time.Duration) message.ClientOutcome {
	c.client.WaitFor(wait, c.Concluded)
	return c.outcomeSoFar()
}

func (c *Command) outcomeSoFar() message.ClientOutcome {
	d, outcome := c.client.driver, c.outcome
	outcome.Unseen, outcome.Wanted, outcome.InHost = c.unseen, c.wanted, d.discovery.Host != nil
	outcome.ToModel = d.discovery.config.Contract == Agent
	if !outcome.Concluded() {
		outcome.Elapsed = time.Since(c.given)
	}
	// An exit status of 0 alone would let a client pass that does nothing.
	if c.wanted != "" && outcome.Succeeded() && len(c.client.Seen("tools/call")) == 0 {
		outcome.State, outcome.Message = message.Failed, "it claimed success, but no tools/call reached the server"
	}
	if outcome.State == message.Unsupported && d.client == c.client && !d.discovering {
		d.t.Skip("the client cannot do this: %s", message.Excerpt(outcome.Message, message.Short))
	}
	if !c.routine {
		d.t.Observe("%s", outcome.Brief())
	}
	return outcome
}

// Cancel has the application give the command up.
func (c *Command) Cancel() { c.client.command("cancel", message.Object{"target": c.id}, true) }

// Events returns the driver's events of one kind that name this command.
func (c *Command) Events(kind string) []message.JSON {
	return slices.DeleteFunc(c.client.Events(kind), func(event message.JSON) bool { return event.Get("id").Int() != c.id })
}
