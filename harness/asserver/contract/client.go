package contract

import (
	"maps"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// afterExit is how long what a process has sent may take to arrive once it has ended.
const afterExit = time.Second

// Client is the client under test together with the scripted server that it is told to use.
type Client struct {
	*asserver.ScriptedServer
	// Context is the MCP_CONFORMANCE_CONTEXT of a client of the official suite.
	Context message.Object

	driver *Driver
	// release closes the server, or gives a host's back.
	release func()
	pending map[int]*Command
	events  []message.JSON
	room    asserver.Room
	// lastID counts the commands where no driver does, and lastCall the calls of the control tool.
	lastID, lastCall int
	// connected is set while the client holds a connection, and proven if that was to a server that behaved.
	commanded, connected, proven bool
	// scenario is set once a client of the official suite has been launched.
	scenario *scenario
	// run is set once an agent host has been launched, with the servers that are beside this one.
	run    *hostRun
	beside []*Neighbour
	// results holds the parts of the server's results, for a client that shows them in a form of its own.
	results []string
	// startingUp, if set, tells whether a process that was launched for a command has yet to get going, and exited
	// when it ended.
	startingUp func() bool
	exited     time.Time
}

func newClient(d *Driver, server *asserver.ScriptedServer, release func()) *Client {
	return &Client{ScriptedServer: server, driver: d, release: release, pending: map[int]*Command{}}
}

// Events returns the driver's events of one kind so far.
func (c *Client) Events(kind string) []message.JSON {
	return slices.DeleteFunc(slices.Clone(c.events),
		func(event message.JSON) bool { return event.Get("event").Text() != kind })
}

// Heard counts the client's messages and the driver's events so far, up to the number that is kept.
func (c *Client) Heard() int { return c.SeenCount() + len(c.events) }

// WaitFor serves the client until the condition holds, and reports whether it came to that.
func (c *Client) WaitFor(wait time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(wait)
	return c.waitUntil(func() time.Duration { return time.Until(deadline) }, condition)
}

// Await serves the client until something that must happen has, or the timeout is over.
func (c *Client) Await(condition func() bool) bool {
	left := c.driver.instance.Countdown(c.allowance())
	return c.waitUntil(func() time.Duration {
		if c.exited.IsZero() {
			return left()
		}
		return time.Until(c.exited.Add(afterExit))
	}, condition)
}

// AwaitWithin is Await with a wait of the case's own. Unlike that of WaitFor, it grows on a busy machine.
func (c *Client) AwaitWithin(wait time.Duration, condition func() bool) bool {
	return c.waitUntil(c.driver.instance.Countdown(func() time.Duration { return wait }), condition)
}

// Idle serves the client for a while.
func (c *Client) Idle(wait time.Duration) { c.WaitFor(wait, func() bool { return false }) }

// allowance returns the length of a wait that begins now. The timeout counts from the end of a start.
func (c *Client) allowance() func() time.Duration {
	began, wasStarting, startup := time.Now(), false, time.Duration(0)
	return func() time.Duration {
		if c.startingUp != nil && c.startingUp() {
			wasStarting = true
			return max(c.Allowance(), c.driver.t.StartupTimeout())
		}
		if wasStarting {
			wasStarting, startup = false, time.Since(began)
		}
		return startup + c.Allowance()
	}
}

// waitUntil gives up at once when the driver has ended.
func (c *Client) waitUntil(left func() time.Duration, condition func() bool) bool {
	pipe := c.driver.pipe
	return c.driver.t.Loop.Until(func() time.Duration {
		if pipe != nil && pipe.ended {
			return 0
		}
		return left()
	}, condition)
}

// Command gives one of docs/clients.md without waiting.
func (c *Client) Command(do string, members message.Object) *Command {
	return c.command(do, members, false)
}

func (c *Client) command(do string, members message.Object, routine bool) *Command {
	return c.give(&Command{do: do, members: members, routine: routine, unseen: members["discard"] == true})
}

// number gives a command its id, where no driver keeps them.
func (c *Client) number(command *Command) {
	c.lastID++
	command.id = c.lastID
}

func (c *Client) give(command *Command) *Command {
	command.client, command.given, command.resultsBefore = c, time.Now(), len(c.results)
	c.driver.discovery.contract.give(c, command)
	if c.commanded = true; command.do == "close" {
		c.connected, c.proven = false, false
	}
	if !command.Concluded() {
		c.pending[command.id] = command
		if pipe := c.driver.pipe; pipe != nil && pipe.ended {
			c.endWithDriver()
		}
	}
	return command
}

func (c *Client) concludeAll(outcome message.ClientOutcome) {
	for _, command := range c.pending {
		command.conclude(outcome)
	}
}

// Connect has the client connect, with further members of the connect command. A nil member is left out.
func (c *Client) Connect(options message.Object) message.ClientOutcome {
	return c.StartConnect(options).Await()
}

// StartConnect is Connect without the wait.
func (c *Client) StartConnect(options message.Object) *Command {
	return c.Command("connect", c.connection(options))
}

// MustConnect is Connect for a case that builds on the connection, and is blocked without it.
func (c *Client) MustConnect(options message.Object) message.ClientOutcome {
	outcome := c.connectAside(options)
	if !outcome.Succeeded() {
		c.driver.t.Block("connecting, which the case builds on, %s", outcome)
	}
	c.proven = true
	return outcome
}

// connectAside is Connect as no part of what the case checks.
func (c *Client) connectAside(options message.Object) message.ClientOutcome {
	return c.command("connect", c.connection(options), true).Await()
}

func (c *Client) connection(options message.Object) message.Object {
	members := message.With(c.Address(),
		message.Object{"transport": c.driver.discovery.config.Transport, "revision": c.Revision()})
	if applied := c.driver.t.AppliedLimits(); len(applied.IDs()) > 0 {
		members["limits"] = applied
	}
	maps.Copy(members, options)
	maps.DeleteFunc(members, func(_ string, value any) bool { return value == nil })
	return members
}

// Request has the client send a request, and waits for what comes of it.
func (c *Client) Request(method string, params message.Object) message.ClientOutcome {
	return c.Command("request", message.Object{"method": method, "params": message.With(params, nil)}).Await()
}

// Call has the client call the control tool, and waits for what comes of it.
func (c *Client) Call() message.ClientOutcome { return c.StartCall(nil).Await() }

// StartCall has the client call the control tool, with further members of the request command.
// No two calls have the same result.
func (c *Client) StartCall(options message.Object) *Command { return c.startCall(options, false) }

func (c *Client) control() message.ClientOutcome { return c.startCall(nil, true).Await() }

func (c *Client) startCall(options message.Object, routine bool) *Command {
	c.lastCall++
	params := message.Object{"name": asserver.ControlTool, "arguments": message.Object{"a": c.lastCall, "b": 0}}
	command := c.command("request",
		message.With(message.Object{"method": "tools/call", "params": params}, options), routine)
	command.wanted = c.SumText(c.lastCall)
	return command
}
