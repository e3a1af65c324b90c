package contract

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// The marks in a command that makes one call.
const (
	urlMark       = "{url}"
	toolMark      = "{tool}"
	argumentsMark = "{arguments}"
)

// maxPrintedBytes is how much of a command's output is searched for the result.
const maxPrintedBytes = 1 << 20

// oneShot runs a command that connects, makes one call, prints the result and exits.
type oneShot struct{}

func checkMarks(spec target.Spec) error {
	for _, mark := range []string{urlMark, toolMark, argumentsMark} {
		if !spec.Mentions(mark) {
			return fmt.Errorf("the command lacks %s; it needs %s, %s and %s, which each call fills in", mark, urlMark,
				toolMark, argumentsMark)
		}
	}
	return nil
}

func (oneShot) unmet(d *Discovery, needs Needs) string {
	if needs.Demands == LargeResults && !d.showsFailure {
		return "the command exits with status 0 even when its call fails, so the outcome cannot be seen"
	}
	return d.unmetCapability(needs.Features, needs.BothEras)
}

// ready has nothing to start, as each call gets a process of its own.
func (oneShot) ready(d *Driver) error {
	d.instance.MarkServing()
	return nil
}

func (oneShot) give(c *Client, command *Command) {
	c.number(command)
	switch {
	case command.do == "close" || command.do == "connect" && command.routine:
		command.conclude(message.ClientOutcome{State: message.Succeeded})
	case command.do == "connect":
		c.runOnce(command, message.Object{"name": asserver.ControlTool, "arguments": message.Object{"a": 0, "b": 0}})
	case command.members["method"] == "tools/call":
		c.runOnce(command, command.members["params"].(message.Object))
	default:
		command.conclude(message.ClientOutcome{State: message.Unsupported, Message: "the command can only call a tool"})
	}
}

func (c *Client) runOnce(command *Command, params message.Object) {
	t, on := c.driver.t, c.driver.instance
	on.LogStderr()
	on.Stop()
	c.ForgetSession()
	arguments := message.Encode(params["arguments"])
	t.Transcribe(verdict.Note, fmt.Sprintf("launched the command to call %s with %s", params["name"], arguments))
	spec := on.Target().With(urlMark, c.URL()).With(toolMark, params["name"].(string)).With(argumentsMark, arguments)
	if err := on.StartAs(spec, withoutProxies...); err != nil {
		t.Block("%v", err)
	}
	process, seen := on.Process(), c.SeenCount()
	c.exited, c.startingUp = time.Time{}, func() bool { return c.SeenCount() == seen }
	_ = process.Stdin.Close() // It has no user to answer a question.
	on.AfterExit(func() { _ = process.Stdout.Close() })
	go func() {
		printed, _ := io.ReadAll(io.LimitReader(process.Stdout, maxPrintedBytes)) // An error ends the output too.
		_, _ = io.Copy(io.Discard, process.Stdout)
		<-process.Exited()
		t.Loop.Post(func() {
			if on.Process() == process {
				c.endWithCommand(command, process, string(printed))
			}
		})
	}()
}

func (c *Client) endWithCommand(command *Command, process *target.Process, printed string) {
	c.exited = time.Now()
	outcome := c.readResult(command, printed)
	switch code := process.ExitCode(); {
	case code < 0:
		outcome = message.ClientOutcome{State: message.ProcessEnded, Message: process.Ending()}
	case code > 0:
		outcome = message.ClientOutcome{State: message.Failed, Message: process.Ending()}
	case outcome.Failed() && c.driver.discovery.showsFailure:
		outcome = message.ClientOutcome{State: message.Succeeded, Result: textResult(outcome.Message)}
	case outcome.Failed():
		outcome.Message = "it exited with 0, but its stdout lacks the result: " + cmp.Or(outcome.Message, "it is empty")
	}
	outcome.LogLine = c.driver.t.Log.Add(verdict.Note,
		message.Excerpt(process.Ending()+", and printed "+cmp.Or(printed, "nothing"), message.Long))
	command.conclude(outcome)
}

// probe knows a crash only by a signal: a panic and a reported error both end in a status other than 0.
func (oneShot) probe(d *Driver) verdict.Health {
	if on := d.instance; on.Exited() && on.Process().ExitCode() < 0 {
		return verdict.Health{Aftermath: reports.Exited, Detail: on.Process().Ending()}
	}
	return verdict.Healthy()
}

func (oneShot) leave(c *Client) {
	c.driver.instance.LogStderr()
	c.driver.instance.Stop()
}
