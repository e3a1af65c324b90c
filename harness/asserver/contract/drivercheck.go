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

// tryError leaves it to the cases if an error is lost, unless one is lost too that no server has a part in.
func (d *Driver) tryError() error {
	d.client.On("tools/call", func(in *asserver.Inbound) { in.Refuse(message.InternalError, "Internal error", nil) })
	if answered(d.client.control()) {
		return nil
	}
	if err := d.Control(); err != nil {
		return err
	}
	d.client.command("close", nil, true).Await()
	if outcome := d.client.control(); !answered(outcome) {
		return fmt.Errorf("the driver %s a call that fails, both after an error response and after close; "+
			"it must catch what the client raises, and answer with error", lost(outcome))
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
	d.discovery.losesErrors = !outcome.Concluded()
}

func answered(outcome message.ClientOutcome) bool {
	return outcome.Concluded() && outcome.State != message.ProcessEnded
}

func lost(outcome message.ClientOutcome) string {
	if outcome.Concluded() {
		return "ended (" + outcome.Message + ") at"
	}
	return "gave no answer to"
}

// doubtSilence ends a case whose command has no answer, if the driver is known to lose some.
func (d *Driver) doubtSilence() {
	if d.discovery.losesErrors && !d.discovering {
		d.fault("it left a command unanswered, as it did one to connect to a server that does not exist; " +
			"when the client raises an error outside a call, it must answer each open command with that error")
	}
}
