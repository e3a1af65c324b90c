// Package contract makes a client under test act, against a scripted server: through a driver that takes JSON lines,
// as a client of the official suite, as a command that makes one call, as an agent host with a scripted model, or as a
// host that a person operates. See docs/clients.md and docs/hosts.md.
//
// It starts and ends the client only through package instance, and answers it only through package asserver.
package contract

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/agent"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Kind is the way in which the harness gets a client to act.
type Kind string

// The kinds of contract.
const (
	// JSONLines is that of a driver: commands and answers on the standard streams of one long-lived process.
	JSONLines Kind = ""
	// Official is that of the official conformance suite: one process for each scenario.
	Official Kind = "official"
	// OneShot is that of a command that makes one call and prints the result.
	OneShot Kind = "command"
	// Agent is for an agent host, which does what a scripted model tells it.
	Agent Kind = "host"
	// Listen is for a host that cannot be scripted: a person connects it, and has it call a tool for each case.
	Listen Kind = "listen"
)

// DefaultHostWait is the default of HostOptions.Wait.
const DefaultHostWait = 10 * time.Minute

// Options configure a run whose target is a client.
type Options struct {
	// Transport is the one that the harness serves.
	Transport wire.Transport
	Contract  Kind
	// Relay is a command that passes its further arguments to listen.Relay. Stdio needs it.
	Relay []string
	// TLS secures every server on a transport that runs on TCP, under an authority that the driver is told to trust.
	TLS bool
	// Host is for Listen, and Recipe for Agent, where the target's command is the program alone.
	Host   HostOptions
	Recipe agent.Recipe
	// ReferenceRecipe is that of the host which runs beside the target.
	ReferenceRecipe agent.Recipe
}

// HostOptions configure a run under Listen.
type HostOptions struct {
	// Listening is told how to reach the server: by a command on stdio, otherwise by a URL.
	Listening func(command []string, url string)
	// Wait is the longest wait for the host to connect, and for each of its calls.
	Wait time.Duration
	// Port keeps the way to the server the same from run to run. With 0 it is a free one.
	Port uint16
}

// Demand is the most that a case asks of a client's application, which decides who can take it besides a driver.
type Demand int

// The demands.
const (
	// Commands are any that a driver takes.
	Commands Demand = iota
	// Calls are of the control tool, one after another, on any connection. A command and an agent host make them.
	Calls
	// LargeResults are Calls whose results are too large or too odd to look for in text. Only the exit status of a
	// command tells of them.
	LargeResults
	// Conversation is calls on one connection, and the end of it. An agent host has one.
	Conversation
	// Listings are of tools, with calls after them. An agent host is started anew for each.
	Listings
	// ModelView is what a model is offered and told, which no client has but an agent host.
	ModelView
)

// SuitsCommand reports whether a command that makes one call meets the demand.
func (d Demand) SuitsCommand() bool { return d == Calls || d == LargeResults }

// SuitsAgent reports whether an agent host does.
func (d Demand) SuitsAgent() bool { return d != Commands && d != LargeResults }

// Unmet says why no client under these options can take a case, or returns "".
func (o Options) Unmet(needs Needs) string {
	const instead = "; write a driver, as docs/clients.md describes"
	switch {
	case o.Contract == Listen && !needs.InHost:
		return "one call from a host does not show this" + instead
	case o.Contract == OneShot && !needs.Demands.SuitsCommand():
		return "one call from a command does not show this" + instead
	case o.Contract == Agent && !needs.Demands.SuitsAgent():
		return "a model cannot have a host do this" + instead
	}
	return ""
}

// Needs says which clients a case applies to.
type Needs struct {
	Demands Demand
	// AnyTransport marks a case whose verdict does not depend on the transport, and that costs a start of an agent host.
	// A host takes it on only one.
	AnyTransport bool
	// Features are those that the driver must declare.
	Features []string
	// BothEras needs a client that speaks a modern and a legacy revision.
	BothEras bool
	// Scenario is one of the official suite in which a client does what the case would command. Under that contract
	// the first command plays the whole scenario, and every command ends with the exit of the process.
	Scenario string
	// WireOnly marks a case with a Scenario whose verdict does not rest on what the application is told.
	WireOnly bool
	// InHost marks a case that can be judged under Listen. It takes the connection as it finds it, commands
	// one plain call, and rests its verdict on the wire alone.
	InHost bool
}

// contract is all that differs between the kinds.
type contract interface {
	// unmet says why a case cannot be judged under this contract, or returns "".
	unmet(d *Discovery, needs Needs) string
	// ready makes the client's process fit to take commands.
	ready(d *Driver) error
	// give passes a command on. What comes of it arrives through the case's loop.
	give(c *Client, command *Command)
	// probe finds the state that a case has left the client in.
	probe(d *Driver) verdict.Health
	// leave ends the client's part with one server.
	leave(c *Client)
}

// HostTransports returns those that the config of a host can name.
func HostTransports() []wire.Transport { return []wire.Transport{wire.Stdio, wire.HTTP, wire.SSE} }

// Check returns why the options cannot be run on that command at those revisions.
func (o Options) Check(spec target.Spec, revisions []message.Revision) error {
	switch {
	case o.Contract == Listen && !slices.Contains(HostTransports(), o.Transport):
		return fmt.Errorf("a host cannot be tested on %q, only on %v", o.Transport, HostTransports())
	case o.Contract == Listen && len(revisions) > 1:
		return errors.New("a host is tested at one revision in each run")
	case o.Contract == Listen && len(ServedOn(o.Transport, revisions)) < len(revisions):
		return fmt.Errorf("%s does not carry revision %s", o.Transport, revisions[0])
	case o.Contract == Listen:
		return nil
	case !spec.Launched() || spec.URL != "":
		return errors.New("a client is tested through a command: put it after --")
	case o.Contract == OneShot:
		return checkMarks(spec)
	case o.Contract == Agent:
		return nil
	case o.Contract != JSONLines && o.Contract != Official:
		return fmt.Errorf("there is no contract %q", o.Contract)
	case !slices.Contains(listen.Transports(), o.Transport):
		return fmt.Errorf("a client cannot be tested on %q, only on %v", o.Transport, listen.Transports())
	}
	return nil
}

// ServedOn returns those of the revisions at which the harness plays the server on a transport.
func ServedOn(transport wire.Transport, revisions []message.Revision) []message.Revision {
	return slices.DeleteFunc(slices.Clone(revisions), func(revision message.Revision) bool {
		if revision.Modern() {
			return transport == wire.SSE
		}
		return transport.OverGRPC()
	})
}
