package contract

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/loop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/stream"
)

// contractVersion is that of the lines which a driver reads and writes.
const contractVersion = 1

// withoutProxies keeps a client from sending what is meant for the harness to a proxy of this machine.
var withoutProxies = []string{
	"http_proxy=", "HTTP_PROXY=", "https_proxy=", "HTTPS_PROXY=", "all_proxy=", "ALL_PROXY=", "no_proxy=", "NO_PROXY=",
}

// pipe leads to a running driver, which outlives a case.
type pipe struct {
	conn   wire.Conn
	lines  *loop.Queue[wire.Event]
	lastID int
	// ended is set once its output has closed, and faulty once it has broken its contract.
	ended, faulty bool
}

func (p *Peer) closePipe() {
	if p.pipe != nil {
		p.pipe.lines.Close()
		p.pipe.conn.Close()
		p.pipe = nil
	}
}

// start launches the driver and returns its first line.
func (d *Driver) start() (message.JSON, error) {
	if err := d.instance.Start(slices.Concat(withoutProxies, d.environment)...); err != nil {
		return message.JSON{}, err
	}
	process, lines := d.instance.Process(), loop.NewQueue[wire.Event]()
	d.pipe = &pipe{lines: lines, conn: stream.New(process.Stdout, process.Stdin, func(event wire.Event) {
		if event.Kind != wire.Written {
			lines.Put(event)
		}
	})}
	d.instance.AfterExit(d.pipe.conn.Close)
	var first *wire.Event
	lines.Attach(d.t.Loop, func(event wire.Event) { first = &event })
	defer lines.Detach()
	if !d.t.Loop.Until(d.instance.Countdown(func() time.Duration { return d.t.StartupTimeout() }),
		func() bool { return first != nil }) {
		return message.JSON{}, fmt.Errorf("the driver printed no ready line within %s (--startup-timeout)",
			d.t.StartupTimeout())
	}
	hello := message.JSON{Raw: bytes.TrimSpace(first.Data)}
	switch {
	case first.Kind == wire.Closed:
		return hello, fmt.Errorf("the driver ended before its ready line: %s; "+
			"for a client of the official suite, pass --contract official", d.ending())
	case !hello.Valid() || hello.Get("event").Text() != "ready":
		return hello, fmt.Errorf("the driver printed something other than its ready line (see docs/clients.md): %s",
			message.Excerpt(first.Data, message.Short))
	case hello.Get("contract").Int() != contractVersion:
		return hello, fmt.Errorf("in the driver's ready line %s, and this release knows only %d", hello.Get("contract"),
			contractVersion)
	}
	return hello, nil
}

func (d *Driver) ending() string {
	if d.instance.ExitsSoon() {
		return d.instance.Process().Ending()
	}
	return "the process closed its stdout"
}

// readDeclaration starts the driver, and takes what its ready line says.
func (d *Driver) readDeclaration() error {
	hello, err := d.start()
	if err != nil {
		return err
	}
	found, wanted := d.discovery, d.discovery.config.Transport
	found.Name, found.features = message.Excerpt(hello.Get("name").Text(), message.Short), hello.Get("features").Texts()
	found.speaks = slices.DeleteFunc(message.Revisions(), func(known message.Revision) bool {
		return !slices.Contains(hello.Get("revisions").Texts(), string(known))
	})
	found.transports = slices.DeleteFunc(listen.Transports(), func(known wire.Transport) bool {
		carriesNone := len(found.speaks) > 0 && len(ServedOn(known, found.speaks)) == 0
		return carriesNone || !slices.Contains(hello.Get("transports").Texts(), string(known))
	})
	if declared := hello.Get("limits"); declared.Exists() {
		if err := found.Limits.UnmarshalJSON(declared.Raw); err != nil {
			return fmt.Errorf("the driver declares a bad limit: %w", err)
		}
	}
	switch {
	case len(found.transports) == 0:
		return fmt.Errorf("the driver declares none of the transports %v", listen.Transports())
	case len(found.speaks) == 0:
		return fmt.Errorf("the driver declares none of the revisions %v", message.Revisions())
	case wanted != "" && !slices.Contains(found.transports, wanted):
		return fmt.Errorf("the driver does not declare the transport %s, only %v", wanted, found.transports)
	}
	return nil
}

// driverLine is one line from a driver: an event, or the end of the command with that id.
type driverLine struct {
	event   message.JSON
	id      int
	outcome message.ClientOutcome
}

// parseDriverLine takes the id of the last command that was given.
func parseDriverLine(line message.JSON, lastID int) (driverLine, error) {
	id, result, failure, unsupported := line.Get("id").Int(), line.Get("result"), line.Get("error"), line.Get("unsupported")
	var outcome message.ClientOutcome
	switch {
	case !line.Valid():
		return driverLine{}, errors.New("it printed a line that is not JSON")
	case line.Get("event").Type() == "string":
		return driverLine{event: line}, nil
	case unsupported.Exists():
		outcome = message.ClientOutcome{State: message.Unsupported, Message: unsupported.Text()}
	case failure.Type() == "object":
		outcome = message.ClientOutcome{State: message.Failed, Message: failure.Get("message").Text(),
			Code: failure.Get("code").Int()}
	case result.Exists():
		outcome = message.ClientOutcome{State: message.Succeeded, Result: result}
	}
	if id < 1 || id > lastID || !outcome.Concluded() {
		return driverLine{}, errors.New("it printed a line that is neither an event nor the answer to a command")
	}
	return driverLine{id: id, outcome: outcome}, nil
}

// hear takes one line from the driver.
func (c *Client) hear(event wire.Event) {
	d, text := c.driver, message.JSON{Raw: bytes.TrimSpace(event.Data)}
	if event.Kind == wire.Closed {
		d.pipe.ended = true
		c.endWithDriver()
		return
	}
	if !text.Exists() {
		return
	}
	logLine := d.t.Log.Add(verdict.Note, "from the driver: "+text.Shown(message.Long))
	line, err := parseDriverLine(text, d.pipe.lastID)
	if err != nil {
		d.fault("%v: %s", err, text.Shown(message.Short))
	}
	if line.event.Exists() && c.room.Take(len(text.Raw)) {
		c.events = append(c.events, line.event)
	} else if command := c.pending[line.id]; command != nil {
		line.outcome.LogLine = logLine
		command.conclude(line.outcome)
	}
}

func (c *Client) endWithDriver() {
	if len(c.pending) > 0 {
		c.concludeAll(message.ClientOutcome{State: message.ProcessEnded, Message: c.driver.ending()})
	}
}

// fault ends the case, since a driver that is out of order says nothing about the client.
func (d *Driver) fault(format string, arguments ...any) {
	d.pipe.faulty = true
	d.instance.RequireRestart()
	d.instance.Process().Stop() // Its stderr is complete only then.
	d.t.End(verdict.DriverFault, "the driver is out of order, so the client was not judged: "+format, arguments...)
}
