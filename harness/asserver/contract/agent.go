package contract

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// A host is replaced before its conversation is long enough for it to summarise that, or to suspect a loop.
const (
	maxKeptTurns = 50
	maxKeptBytes = 300_000
)

// agentHost runs an agent host by its recipe, and commands it through the answers of a scripted model.
// A start costs seconds, so one process takes case after case for as long as nothing has changed it.
type agentHost struct{}

func (agentHost) unmet(d *Discovery, needs Needs) string {
	features := slices.DeleteFunc(slices.Clone(needs.Features), func(feature string) bool { return feature == "list" })
	return d.unmetCapability(features, needs.BothEras)
}

// ready has nothing to start, as connecting does that.
func (agentHost) ready(*Driver) error { return nil }

func (agentHost) give(c *Client, command *Command) {
	c.number(command)
	method := command.members["method"]
	switch run := c.run; {
	case command.do == "connect" || method == "tools/list":
		// A host lists tools when it starts, and cannot be told to do that again.
		c.launchHost(command)
	case command.do == "close" && (run == nil || run.ended):
		command.conclude(message.ClientOutcome{State: message.Succeeded})
	case command.do != "close" && method != "tools/call":
		command.conclude(message.ClientOutcome{State: message.Unsupported, Message: "a model can only call tools"})
	case run == nil:
		c.launchHost(nil)
		fallthrough
	default:
		c.queueTurn(command)
	}
}

// probe takes a host that keeps waiting for an answer for healthy: the case has judged that wait.
func (agentHost) probe(d *Driver) verdict.Health {
	c := d.client
	if c == nil || c.run == nil || !c.connected {
		return verdict.Healthy()
	}
	defer c.Unscript()()
	run, proven := c.run, c.proven
	c.proven = false
	if !run.ended && !c.releaseCalls() {
		return verdict.Healthy()
	}
	switch outcome := c.control(); {
	case outcome.Delivered():
		c.proven, run.probed = proven, true
		return verdict.Healthy()
	case run.ended:
		d.ruleOutTurnLimit(run.turns)
		return verdict.Health{Aftermath: reports.Exited, Detail: outcome.Message}
	default:
		return verdict.Health{Aftermath: reports.ConnectionLost,
			Detail: "the connection was lost (in the next call, " + outcome.Brief() + ")"}
	}
}

// ruleOutTurnLimit ends the case if a host ends after as many ordinary turns as it has just ended after.
func (d *Driver) ruleOutTurnLimit(turns int) {
	d.Close()
	defer d.Close()
	c := d.open(nil)
	d.t.Log.Mute(func() {
		for works := d.converse(c) == nil; works && c.run.turns <= turns; {
			works = c.control().Delivered()
		}
	})
	if c.run.ended && c.run.turns == turns {
		d.t.End(verdict.DriverFault, "the host ends its conversation after %d turns, whatever the server does, so it was "+
			"not judged; have its recipe allow %d", turns, 2*maxKeptTurns)
	}
}

// releaseCalls gives the right answer to the last try of each call that the host still waits for, which spares a start.
func (c *Client) releaseCalls() (released bool) {
	answered := false
	for _, command := range c.run.asked {
		if tries := command.arrivals(); len(tries) > 0 && !c.driver.t.Transport().PerRequest() {
			c.driver.t.Log.Add(verdict.Note, "the wait is over, and the right response is to let the host go on")
			c.Serve(tries[len(tries)-1])
			answered = true
		}
	}
	idle := func() bool { return len(c.pending) == 0 }
	return idle() || answered && c.AwaitWithin(c.driver.t.Quiet(), idle)
}

func (agentHost) leave(c *Client) {
	if run := c.run; run != nil && run.probed && c.proven && run.turns < maxKeptTurns &&
		len(run.turn.Body.Raw) < maxKeptBytes && c.isAsOpened() && !c.driver.instance.NeedsRestart() {
		c.driver.kept = c
	}
}

// opening is what a case finds when it begins with a connected host.
type opening struct {
	seen []*asserver.Inbound
	log  []reports.Line
	// offer is what the server offered then.
	offer string
}

func (c *Client) offer() string { return message.Encode([]any{c.SessionID, c.Tools, c.Capabilities}) }

// isAsOpened reports whether the host still has its first connection, to a server that has not changed.
func (c *Client) isAsOpened() bool {
	first := c.run.opening
	if first == nil || first.offer != c.offer() {
		return false
	}
	lastLink := first.seen[len(first.seen)-1].Link
	return (!lastLink.Shared || lastLink.Closed.IsZero()) && !slices.ContainsFunc(c.Seen("initialize"),
		func(in *asserver.Inbound) bool { return !slices.Contains(first.seen, in) })
}

// conversing returns the host in the middle of a conversation, in which it has made one ordinary call.
func (d *Driver) conversing() *Client {
	if c := d.client; c != nil && c.proven && len(c.pending) == 0 && !d.instance.Damaged() {
		return c
	}
	if c := d.kept; c != nil && d.needs.Demands != Listings && c.Revision() == d.t.Revision() && !d.instance.Exited() {
		return d.resume(c)
	}
	c := d.Unconnected()
	if c.proven = d.needs.Demands == Listings; c.proven {
		return c // The listing starts the host.
	}
	if err := d.converse(c); err != nil {
		d.t.Block("%v", err)
	}
	return c
}

func (d *Driver) converse(c *Client) error {
	before := len(d.t.Log.Lines(0))
	if outcome := c.connectAside(nil); !outcome.Succeeded() {
		return fmt.Errorf("starting with an ordinary server, %s", c.whyNotStarted(outcome))
	}
	if outcome := c.control(); !outcome.Delivered() {
		return fmt.Errorf("in an ordinary tool call, %s", outcome)
	}
	d.instance.MarkServing()
	c.proven, c.run.opening = true, &opening{seen: c.Seen(), offer: c.offer()}
	if log := d.t.Log.Lines(0); len(log) > before {
		c.run.opening.log = log[before:]
	}
	return nil
}

func (d *Driver) resume(c *Client) *Client {
	d.kept, d.client, c.driver, c.run.probed, c.results = nil, c, d, false, nil
	c.HandOver(d.t)
	c.run.events.Attach(d.t.Loop, func(handle func()) { handle() })
	for _, in := range c.run.opening.seen {
		c.Remember(in)
	}
	for _, line := range c.run.opening.log {
		d.t.Log.Add(verdict.Direction(line.Direction), line.Text)
	}
	d.t.Log.Add(verdict.Note, "the case begins here, with a host that has taken other cases")
	return c
}

// releaseHost ends the host with its servers, unless it is kept for the next case.
func (c *Client) releaseHost() {
	if c.driver.kept == c {
		return
	}
	if c.run != nil {
		c.driver.instance.LogStderr()
		c.driver.instance.Stop()
	}
	c.closeServers()
}

func (c *Client) closeServers() {
	if c.Close(); c.run != nil {
		c.run.close()
	}
	for _, server := range c.beside {
		server.Close()
	}
}

func (p *Peer) dropKept() {
	if c := p.kept; c != nil {
		p.kept = nil
		c.closeServers()
	}
}
