package contract

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/agent"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/loop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// serverName is what a host calls the scripted server.
const serverName = "conform"

// hostRun is one process of an agent host, with its conversation.
type hostRun struct {
	model  *model.Server
	events *loop.Queue[func()]
	// turn is the host's latest request to the model, and waiting is set until that is answered.
	turn    *model.Request
	waiting bool
	turns   int
	// starting ends with the first turn. Queued commands wait for a turn, and asked ones for the results of calls.
	starting      *Command
	queued, asked []*Command
	calls         []model.Call
	// other is the last request that was no turn.
	other string
	// probed is set if the last thing that the host did was an ordinary call.
	ended, probed bool
	opening       *opening
}

func (r *hostRun) close() {
	r.events.Close()
	r.model.Close()
}

// launchHost starts a new process with the client's servers. The command, if any, ends with its first turn.
func (c *Client) launchHost(starting *Command) {
	d, on := c.driver, c.driver.instance
	if c.run != nil {
		on.LogStderr()
		c.run.close()
	}
	on.Stop()
	c.ForgetSession()
	run := &hostRun{events: loop.NewQueue[func()](), starting: starting}
	var err error
	run.model, err = model.Listen(d.discovery.config.Recipe.API, model.Events{
		Turn: func(turn *model.Request) { run.events.Put(func() { c.takeTurn(turn) }) },
		Other: func(description string) {
			run.events.Put(func() {
				run.other = message.Excerpt(description, message.Short)
				c.driver.t.Log.Add(verdict.Note, "the host asked for "+run.other)
			})
		}})
	if err != nil {
		panic(fmt.Errorf("the harness could not listen: %w", err))
	}
	c.run, c.exited = run, time.Time{}
	c.startingUp = func() bool { return run.turns == 0 }
	run.events.Attach(d.t.Loop, func(handle func()) { handle() })
	spec, err := d.discovery.config.Recipe.Spec(on.Target(),
		agent.Setting{ModelURL: run.model.URL, Proxy: run.model.Proxy, Servers: c.configured()})
	if spec.LogsToStdout = true; err == nil {
		err = on.StartAs(spec)
	}
	if err != nil {
		d.t.Block("%v", err)
	}
	d.t.Log.Add(verdict.Note, "launched the host")
	process := on.Process()
	_ = process.Stdin.Close() // A host takes its input for a part of the prompt, and waits for the end of it.
	go func() {
		<-process.Exited()
		run.events.Put(func() { c.endWithHost(process.Ending(), process.ExitCode() < 0) })
	}()
}

// configured has the client's own server last, as a host that takes them in turn waits for that one only.
func (c *Client) configured() (servers []agent.Server) {
	add := func(name string, server *asserver.ScriptedServer, launcher []string) {
		entry := agent.Server{Name: name, URL: server.URL(), Required: name == serverName}
		if command, launched := server.Address()["command"].([]string); launched {
			entry.Command = slices.Concat(launcher, command)
		}
		servers = append(servers, entry)
	}
	for _, server := range c.beside {
		add(server.Name, server.ScriptedServer, server.Launcher)
	}
	add(serverName, c.ScriptedServer, nil)
	return servers
}

// queueTurn lets the commands that are given before the case next waits share a turn.
func (c *Client) queueTurn(command *Command) {
	if c.run.probed = false; c.run.ended {
		command.conclude(message.ClientOutcome{State: message.ProcessEnded, Message: c.driver.instance.Process().Ending()})
		return
	}
	c.run.queued = append(c.run.queued, command)
	c.driver.t.Loop.Post(c.answerTurn)
}

func (c *Client) answerTurn() {
	run, log := c.run, c.driver.t.Log
	if !run.waiting || len(run.queued) == 0 {
		return
	}
	commands := run.queued
	run.queued, run.asked, run.calls = nil, nil, nil
	for _, command := range commands {
		if command.do == "close" {
			log.Add(verdict.Note, "the model ended the conversation")
			run.waiting, c.connected = false, false
			run.turn.Answer()
			return
		}
		call, offered := c.callFor(command)
		if !offered {
			command.conclude(message.ClientOutcome{State: message.Failed, Message: "the host does not offer it the tool"})
			continue
		}
		log.Add(verdict.Note, message.Excerpt("the model called "+call.Tool.FullName()+" with "+string(call.Arguments.Raw),
			message.Long))
		run.asked, run.calls = append(run.asked, command), append(run.calls, call)
	}
	if len(run.calls) > 0 {
		run.waiting = false
		run.turn.Answer(run.calls...)
	}
}

// callFor looks only among the tools of our own servers.
func (c *Client) callFor(command *Command) (call model.Call, offered bool) {
	params := message.JSON{Raw: []byte(message.Encode(command.members["params"]))}
	name := command.tool
	if name == "" {
		name = c.driver.discovery.naming.of(params.Get("name").Text())
	}
	tools := c.Offered()
	i := slices.IndexFunc(tools, func(tool model.Tool) bool { return tool.FullName() == name })
	if i < 0 {
		return call, false
	}
	return model.Call{ID: fmt.Sprintf("call_%06d", command.id), Tool: tools[i], Arguments: params.Get("arguments")}, true
}

func (c *Client) takeTurn(turn *model.Request) {
	run, d := c.run, c.driver
	// A host may have a title or a summary given as the call of a tool of its own.
	if turn.Forced && len(turn.Tools) == 1 && !strings.Contains(turn.Tools[0].Name, asserver.ControlTool) {
		turn.Answer()
		return
	}
	previous := run.turn
	run.turn, run.waiting = turn, true
	if run.turns++; run.turns == 1 {
		c.begin()
	}
	for i, command := range run.asked {
		told, found := turn.ResultOf(previous, run.calls, i)
		if !found {
			continue
		}
		outcome := c.readResult(command, told.Text)
		if command.told = told; told.Error {
			outcome = message.ClientOutcome{State: message.Failed, Message: told.Text}
		}
		mark := map[bool]string{true: ", marked as an error"}[told.Error]
		outcome.LogLine = d.t.Log.Add(verdict.Note, message.Excerpt("the model was told"+mark+": "+told.Text, message.Long))
		command.conclude(outcome)
	}
	run.asked = nil
	c.answerTurn()
}

// begin ends the command that launched the host, by the tools of its first turn.
func (c *Client) begin() {
	run, found := c.run, c.driver.discovery
	if found.naming == nil {
		found.naming = learnNaming(run.turn.Tools)
	}
	var listed []message.Object
	var names []string
	for _, tool := range c.Offered() {
		if name, own := found.naming.original(tool.FullName()); own {
			listed = append(listed, message.Object{"name": name})
		}
		names = append(names, tool.FullName())
	}
	line := c.driver.t.Log.Add(verdict.Note,
		message.Excerpt("the model was offered ["+strings.Join(names, " ")+"]", message.Long))
	c.connected = len(listed) > 0
	if run.starting == nil {
		return
	}
	outcome := message.ClientOutcome{State: message.Succeeded, LogLine: line,
		Result: message.JSON{Raw: []byte(message.Encode(message.Object{"tools": listed, "items": listed}))}}
	if len(listed) == 0 {
		outcome = message.ClientOutcome{State: message.Failed, LogLine: line,
			Message: "the host offers it no tool of the server"}
	}
	run.starting.conclude(outcome)
}

// endWithHost takes an exit before the first turn for the host's way of refusing a server, unless it is by a signal.
func (c *Client) endWithHost(ending string, bySignal bool) {
	c.run.ended, c.run.waiting, c.exited = true, false, time.Now()
	c.driver.t.Log.Add(verdict.Note, ending)
	outcome := message.ClientOutcome{State: message.ProcessEnded, Message: ending}
	if c.run.turns == 0 && !bySignal {
		outcome.State = message.Failed
	}
	for _, command := range c.pending {
		if command.do == "close" {
			command.conclude(message.ClientOutcome{State: message.Succeeded})
		}
	}
	c.concludeAll(outcome)
}

// whyNotStarted words a launch that did not come to a turn with our tools.
func (c *Client) whyNotStarted(outcome message.ClientOutcome) string {
	why := "the host never called the model: " + outcome.Message
	switch run := c.run; {
	case run.turns > 0:
		var names []string
		for _, tool := range run.turn.Tools {
			names = append(names, tool.FullName())
		}
		return fmt.Sprintf("the host offered the model no tool with the name and the description of the server's %s, only %s",
			asserver.ControlTool, message.Excerpt(fmt.Sprint(names), message.Short))
	case !outcome.Concluded():
		why = fmt.Sprintf("the host did not call the model within %s (--startup-timeout)", c.driver.t.StartupTimeout())
	}
	if c.run.other != "" {
		why += "; it last asked for " + c.run.other
	}
	return why
}
