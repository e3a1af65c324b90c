package contract

import (
	"cmp"
	"io"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

const controlScenario = "tools_call"

// official runs a client that was written for https://github.com/modelcontextprotocol/conformance.
// Such a client plays one scenario against the URL in its last argument, and tells no more than its exit status.
type official struct{}

// scenario is one run of such a client.
type scenario struct {
	name string
	// outcome is nil until the process has ended.
	outcome *message.ClientOutcome
	// left is set once nobody waits for that any more.
	left bool
}

// tryExitStatus finds out whether a failed call shows in the exit status, which the contract does not promise.
func (d *Driver) tryExitStatus() {
	found := d.discovery
	found.Name, found.speaks = cmp.Or(found.Name, d.client.ClientName()), append(found.speaks, d.t.Revision())
	c := d.Unconnected()
	c.On("tools/call", refuse)
	found.showsFailure = c.Call().Failed()
}

func (official) unmet(d *Discovery, needs Needs) string {
	switch {
	case needs.Scenario == "":
		return "no scenario of the official suite has a client do this; write a driver, as docs/clients.md describes"
	case !needs.WireOnly && !d.showsFailure:
		return "the client exits with status 0 even when its call fails, so the outcome cannot be seen"
	}
	return d.unmetCapability(nil, needs.BothEras)
}

// ready has nothing to start, as each scenario gets a process of its own.
func (official) ready(d *Driver) error {
	d.instance.MarkServing()
	return nil
}

func (official) give(c *Client, command *Command) {
	c.number(command)
	command.unseen = true
	switch {
	case command.do == "connect" && command.routine:
		command.conclude(message.ClientOutcome{State: message.Succeeded})
	case c.scenario == nil && command.routine:
		c.play(controlScenario)
	case c.scenario == nil:
		c.play(cmp.Or(c.driver.needs.Scenario, controlScenario))
	case c.scenario.outcome != nil:
		command.conclude(*c.scenario.outcome)
	}
}

func (c *Client) play(name string) {
	t, on := c.driver.t, c.driver.instance
	on.LogStderr()
	on.Stop()
	env := append(slices.Clip(withoutProxies), "MCP_CONFORMANCE_SCENARIO="+name,
		"MCP_CONFORMANCE_PROTOCOL_VERSION="+string(c.Revision()))
	if c.Context != nil {
		env = append(env, "MCP_CONFORMANCE_CONTEXT="+message.Encode(message.With(c.Context, message.Object{"name": name})))
	}
	t.Transcribe(verdict.Note, "launched the client in the scenario "+name)
	spec := on.Target()
	spec.Command = append(slices.Clip(spec.Command), c.URL())
	if err := on.StartAs(spec, env...); err != nil {
		t.Block("%v", err)
	}
	// The next input needs a new server.
	c.scenario, c.proven = &scenario{name: name}, false
	c.startingUp = func() bool { return c.scenario.outcome == nil && !c.Reached() }
	process := on.Process()
	go func() { _, _ = io.Copy(io.Discard, process.Stdout) }() // Stop closes the pipe.
	go func() {
		<-process.Exited()
		t.Loop.Post(func() { c.endWithScenario(process) })
	}()
}

// endWithScenario ends every command with the exit of the scenario's process.
func (c *Client) endWithScenario(process *target.Process) {
	if c.scenario.left {
		return
	}
	c.driver.t.Transcribe(verdict.Note, process.Ending())
	outcome := message.ClientOutcome{State: message.Failed, Message: process.Ending()}
	switch code := process.ExitCode(); {
	case !c.Reached() && c.scenario.name != controlScenario:
		outcome = message.ClientOutcome{State: message.Unsupported,
			Message: "it made no request in the scenario " + c.scenario.name}
	case code == 0:
		outcome = message.ClientOutcome{State: message.Succeeded}
	case code < 0:
		outcome.State = message.ProcessEnded
	}
	c.scenario.outcome = &outcome
	c.concludeAll(outcome)
}

// probe knows a crash only by a signal: a panic and a reported error both end in a status other than 0.
func (official) probe(d *Driver) verdict.Health {
	if d.client != nil && d.client.scenario != nil {
		if outcome := d.client.scenario.outcome; outcome != nil && outcome.State == message.ProcessEnded {
			return verdict.Health{Aftermath: reports.Exited, Detail: outcome.Message}
		}
	}
	return verdict.Healthy()
}

func (official) leave(c *Client) {
	if c.scenario != nil && c.scenario.outcome == nil {
		c.scenario.left = true
		c.driver.instance.LogStderr()
		c.driver.instance.Stop()
	}
}
