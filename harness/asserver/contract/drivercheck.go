package contract

import (
	"errors"
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// nowhere has the members of connect that lead to no server at all, by transport.
var nowhere = map[wire.Transport]message.Object{
	wire.Stdio: {"command": []string{"mcp-conform-no-such-server"}},
	wire.HTTP:  {"url": "http://127.0.0.1:0/mcp"},
	wire.SSE:   {"url": "http://127.0.0.1:0/sse"},
}

// checkDriver finds the mistakes of a driver that would look like faults of its client in a case.
func (d *Driver) checkDriver() error {
	for _, check := range []func() error{d.tryConcurrency, d.tryUnknownCommand, d.tryError} {
		if err := check(); err != nil {
			return err
		}
	}
	d.tryNowhere()
	return nil
}

// tryConcurrency finds a driver that waits for one command before it reads the next.
func (d *Driver) tryConcurrency() error {
	c := d.client
	var held *asserver.Inbound
	c.On("tools/call", func(in *asserver.Inbound) { held = in })
	call := c.StartCall(nil)
	if !c.Await(func() bool { return held != nil }) || !c.command("ping", nil, true).Await().Succeeded() {
		return errors.New("the driver did not answer ping while a request was under way; it must keep reading commands")
	}
	c.Serve(held)
	call.Await()
	return nil
}

func (d *Driver) tryUnknownCommand() error {
	if outcome := d.client.command("no-such-command", nil, true).Await(); !answered(outcome) {
		return fmt.Errorf("the driver %s a command that it does not know; it must answer that with unsupported",
			lost(outcome))
	}
	return nil
}

// tryError leaves it to the cases if a server's error is lost, unless one that no server has a part in is lost too.
func (d *Driver) tryError() error {
	d.client.On("tools/call", refuse)
	refused := d.client.control()
	if !answered(refused) {
		if err := d.Control(); err != nil {
			return err
		}
		d.client.On("tools/call", refuse)
	}
	d.client.command("close", nil, true).AwaitFor(closeWait)
	const both = "a call that fails, both after an error response and after close; " +
		"it must catch what the client raises, and answer with error"
	switch closed := d.client.control(); {
	case !answered(refused) && !answered(closed):
		return fmt.Errorf("the driver %s %s", lost(closed), both)
	case refused.Succeeded() && closed.Succeeded():
		return errors.New("the driver answered with a result to " + both)
	case !closed.Concluded():
		d.discovery.unanswered = "a call after close"
	}
	return nil
}

// tryNowhere shows whether errors of a transport, which some clients raise outside any call, reach a command.
// A client that keeps trying looks the same, so the run goes on.
func (d *Driver) tryNowhere() {
	address, known := nowhere[d.discovery.config.Transport]
	if !known {
		return
	}
	c := d.Unconnected()
	outcome := c.connectAside(address)
	if outcome.Succeeded() {
		outcome = c.control()
	}
	if d.discovery.exitsAtConnect = outcome.State == message.ProcessEnded; !outcome.Concluded() {
		d.discovery.unanswered = "one to connect to a server that does not exist"
	}
}

func refuse(in *asserver.Inbound) { in.Refuse(message.InternalError, "Internal error", nil) }

func answered(outcome message.ClientOutcome) bool {
	return outcome.Concluded() && outcome.State != message.ProcessEnded
}

func lost(outcome message.ClientOutcome) string {
	if outcome.Concluded() {
		return "ended (" + outcome.Message + ") at"
	}
	return "gave no answer to"
}

// doubt ends a case whose command has had no answer, if the driver has shown the same where no server had a part.
func (d *Driver) doubt(command *Command) {
	switch found := d.discovery; {
	case d.discovering || command.routine:
	case !command.Concluded() && found.unanswered != "":
		d.fault("it left a command unanswered, as it did %s; it must answer each open command when the client raises "+
			"an error, be that outside a call", found.unanswered)
	case command.do == "connect" && command.outcome.State == message.ProcessEnded && found.exitsAtConnect:
		d.fault("it ended at connect, as it does for a server that does not exist; it must catch what the client raises")
	}
}
