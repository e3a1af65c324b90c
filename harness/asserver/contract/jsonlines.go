package contract

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// closeWait is how long a client gets to close when its server ends. After it, its driver is replaced.
const closeWait = 2 * time.Second

// jsonLines is the driver contract of docs/clients.md.
type jsonLines struct{}

func (jsonLines) unmet(d *Discovery, needs Needs) string {
	switch missing := d.lacks(needs.Features); {
	case len(missing) > 0:
		return fmt.Sprintf("the driver does not declare the feature %s; see docs/clients.md", strings.Join(missing, ", "))
	case needs.BothEras && !d.speaksBothEras():
		return "the driver declares revisions of only one era"
	}
	return ""
}

func (jsonLines) ready(d *Driver) error {
	if d.pipe != nil && (d.instance.Damaged() || d.instance.NeedsRestart() || d.pipe.ended) {
		d.instance.LogStderr()
		d.instance.Replace()
		d.t.Transcribe(verdict.Note, "started a new driver")
	}
	if d.pipe != nil {
		return nil
	}
	_, err := d.start()
	return err
}

func (jsonLines) give(c *Client, command *Command) {
	pipe := c.driver.pipe
	pipe.lastID++
	command.id = pipe.lastID
	line := message.Encode(message.With(command.members, message.Object{"id": command.id, "do": command.do}))
	c.driver.t.Log.Add(verdict.Note, "to the driver: "+message.Excerpt(line, message.Long))
	pipe.conn.Send(command.id, wire.Message{Body: wire.Text(line)})
}

func (jsonLines) probe(d *Driver) verdict.Health {
	c := d.client
	if c == nil || d.pipe.faulty {
		return verdict.Healthy()
	}
	defer c.Unscript()()
	if health := c.pingDriver(); health.Damaged() || !c.connected {
		return health
	}
	old := c.control()
	if old.Delivered() {
		return verdict.Healthy()
	}
	if health := c.pingDriver(); health.Damaged() {
		return health
	}
	// The client is not blamed for what a small limit does to an ordinary call.
	applied := d.t.AppliedLimits()
	d.t.SetAppliedLimits(limits.Values{})
	err := d.Control()
	if d.t.SetAppliedLimits(applied); err != nil {
		return verdict.Health{Aftermath: reports.Unresponsive, Detail: "the client stopped working: " + err.Error()}
	}
	d.client.proven = len(applied.IDs()) == 0
	detail := "the connection was lost (in the next call, " + old.Brief() + "); a new one worked"
	return verdict.Health{Aftermath: reports.ConnectionLost, Detail: detail}
}

// pingDriver tells a process that has crashed or frozen from a client that only fails to answer.
func (c *Client) pingDriver() verdict.Health {
	d, health := c.driver, verdict.Healthy()
	switch outcome := c.command("ping", nil, true).Await(); outcome.State {
	case message.ProcessEnded:
		health = verdict.Health{Aftermath: reports.Exited, Detail: outcome.Message}
	case message.Pending:
		detail := fmt.Sprintf("the process froze: it did not answer ping within %s", d.t.Timeout())
		health = verdict.Health{Aftermath: reports.Unresponsive, Detail: detail}
	}
	if health.Damaged() && !d.provoked && !c.Provoked() {
		d.fault("%s, though the server had done nothing unusual", health.Detail)
	}
	return health
}

func (jsonLines) leave(c *Client) {
	d := c.driver
	if d.pipe == nil || d.pipe.faulty || d.instance.NeedsRestart() || !c.commanded {
		return
	}
	// A client that is slow to close, or a driver that fails now, costs only a new process.
	closed := false
	defer func() {
		if !closed {
			d.instance.RequireRestart()
		}
	}()
	if d.Declares("cancel") {
		for _, id := range slices.Sorted(maps.Keys(c.pending)) {
			c.command("cancel", message.Object{"target": id}, true)
		}
	}
	closed = c.command("close", nil, true).AwaitFor(closeWait).Concluded()
}
