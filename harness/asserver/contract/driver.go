package contract

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// Peer is what is kept of one copy of the client from case to case.
type Peer struct {
	discovery *Discovery
	instance  *instance.Instance
	// pipe is nil while no driver runs.
	pipe *pipe
	// kept is an agent host that waits for the next case.
	kept *Client
}

// Peer returns the state for a copy of the client. There is one for each instance.
func (d *Discovery) Peer(on *instance.Instance) *Peer {
	p, known := d.peers.LoadOrStore(on, &Peer{discovery: d, instance: on})
	peer := p.(*Peer)
	if !known {
		on.OnStop(peer.closePipe)
		on.OnStop(peer.dropKept)
	}
	return peer
}

// Driver makes the client under test act in one case. It gives the client one scripted server at a time.
type Driver struct {
	*Peer
	t     *trial.Trial
	needs Needs
	// opened is set in a discovery whose server follows the client, and gets the revision that the client opens with.
	opened *message.Revision
	// discovering is set for a step that belongs to no case.
	discovering bool
	client      *Client
	// provoked is set once an earlier server of the case has done something unusual.
	provoked bool
	// environment is added to that of the next driver.
	environment []string
}

// Begin gives the copy to a case.
func (p *Peer) Begin(t *trial.Trial, needs Needs) *Driver {
	d := &Driver{Peer: p, t: t, needs: needs}
	p.instance.Begin(t, func() verdict.Health { return p.discovery.contract.probe(d) })
	return d
}

// Declares reports whether the client's driver has declared a feature.
func (d *Driver) Declares(feature string) bool { return slices.Contains(d.discovery.features, feature) }

// PlaysScenarios reports whether the client is one of the official suite, which takes no commands.
func (d *Driver) PlaysScenarios() bool { return d.discovery.config.Contract == Official }

// OnlyTools reports whether the client can be told to do nothing but use tools, one step at a time.
func (d *Driver) OnlyTools() bool {
	return d.discovery.config.Contract == Agent || d.discovery.config.Contract == OneShot
}

// Control has the client connect to a new, ordinary server and call a tool. An agent host does that only once a case
// asks for a connection, since many need one of their own. A command keeps nothing from one call to the next.
func (d *Driver) Control() error {
	if host := d.discovery.Host; host != nil {
		d.client = host.lendTo(d)
		return nil
	}
	if d.OnlyTools() && !d.discovering {
		return nil
	}
	d.Close()
	if err := d.discovery.contract.ready(d); err != nil {
		return err
	}
	c := d.open(d.defaultTLS())
	if outcome := c.connectAside(nil); !outcome.Succeeded() {
		return fmt.Errorf("connecting to an ordinary server, %s", outcome)
	}
	if outcome := c.control(); !outcome.Delivered() {
		return fmt.Errorf("in an ordinary tool call, %s", outcome)
	}
	// A client of the official suite plays one scenario with each server.
	c.proven = !d.PlaysScenarios()
	d.instance.MarkServing()
	return nil
}

// Connected returns the client, connected to a server that has done nothing unusual.
// After a checkup has found damage or a lost connection, that is a new one.
func (d *Driver) Connected() *Client {
	if c := d.client; c != nil && c.proven && c.scenario == nil && c.run == nil && !d.instance.Damaged() {
		return c
	}
	return d.ConnectedWith(nil)
}

// ConnectedWith returns the client, connected to a new server with these further members of the connect command.
func (d *Driver) ConnectedWith(options message.Object) *Client {
	if d.discovery.Host != nil {
		return d.client // The host's user gives the answers that the options hold.
	}
	if d.discovery.config.Contract == Agent {
		return d.conversing() // The host has its own ways to answer what the options are about.
	}
	c := d.Unconnected()
	c.MustConnect(options)
	return c
}

// Unconnected returns the client with a new server that it has not been told to connect to. The last server ends.
func (d *Driver) Unconnected() *Client {
	d.retire()
	return d.open(d.defaultTLS())
}

// UnconnectedOver is Unconnected for a server that shakes hands in a way of the case's own, or with nil is in the
// clear. With NAME=VALUE entries, the client runs in a driver of its own that has them in its environment.
func (d *Driver) UnconnectedOver(secure *listen.TLS, environment ...string) *Client {
	if len(environment) > 0 {
		d.instance.RequireRestart()
		d.environment = environment
		defer func() {
			d.instance.RequireRestart()
			d.environment = nil
		}()
	}
	d.retire()
	c := d.open(secure)
	c.Provoke()
	return c
}

func (d *Driver) defaultTLS() *listen.TLS {
	if !d.discovery.config.TLS {
		return nil
	}
	secure, err := listen.NewTLS()
	if err != nil {
		panic(fmt.Errorf("the harness could not make a certificate: %w", err))
	}
	return secure
}

func (d *Driver) serverConfig(secure *listen.TLS) asserver.Config {
	config := d.discovery.config
	return asserver.Config{Transport: config.Transport, Revision: d.t.Revision(), Relay: config.Relay, TLS: secure}
}

func (d *Driver) open(secure *listen.TLS) *Client {
	c, config := newClient(d, nil, nil), d.serverConfig(secure)
	if d.OnlyTools() {
		config.Responding = c.noteResult
	}
	if d.opened != nil {
		config.Intercept = d.follow
	}
	c.ScriptedServer = asserver.Open(d.t, config)
	if c.release = c.Close; d.discovery.config.Contract == Agent {
		c.release = c.releaseHost
	}
	if d.client = c; d.pipe != nil {
		d.pipe.lines.Attach(d.t.Loop, c.hear)
	}
	return c
}

func (d *Driver) retire() {
	if d.client != nil && d.client.Provoked() {
		d.instance.Checkup() // What the last server has done to the client must not go unseen.
	}
	d.Close()
	if err := d.discovery.contract.ready(d); err != nil {
		d.t.Block("%v", err)
	}
}

// Close ends the client's part with its present server, and that server.
func (d *Driver) Close() {
	c := d.client
	if c == nil {
		return
	}
	defer func() {
		d.provoked = d.provoked || c.Provoked()
		if c.release(); d.pipe != nil {
			d.pipe.lines.Detach()
		}
	}()
	d.client = nil
	if c.Unscript(); !d.instance.Damaged() && d.t.Context().Err() == nil {
		d.discovery.contract.leave(c)
	}
}

// ApplyLimits asks for small limits on each later connection, and reports whether the driver confirms them.
func (d *Driver) ApplyLimits(values limits.Values) bool {
	if !d.Declares("limits") {
		return false
	}
	before := d.t.AppliedLimits()
	d.t.SetAppliedLimits(before.Merge(values))
	// A small timeout may be too short for connecting on a busy machine, so a failure blocks nothing.
	c := d.Unconnected()
	var confirmed limits.Values
	err := confirmed.UnmarshalJSON(c.connectAside(nil).Result.Get("limits").Raw)
	if c.proven = err == nil && confirmed.Covers(d.t.AppliedLimits()); !c.proven {
		d.t.SetAppliedLimits(before)
		d.Close()
		return false
	}
	return true
}
