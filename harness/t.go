package harness

import (
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/trial"
)

// T is one run of one case. Its Trial has the assertions, the waits and the event loop. T itself only hands out the ends.
type T struct {
	*trial.Trial
	instance *instance.Instance
	// An end that the case's role lacks is nil, and a case that uses it is an error.
	server     *asclient.Server
	authServer *asclient.AuthServer
	driver     *contract.Driver
	gateway    *gateway.Gateway
	steps      *callfile.Progress
	mayLoad    bool
}

// MayLoad reports whether the server may be sent load, for a case that can also do without.
func (t *T) MayLoad() bool { return t.mayLoad }

// Steps returns what the earlier steps of a calls file have come to, for a case that is one of them.
func (t *T) Steps() *callfile.Progress { return t.steps }

// Instance returns the running copy of the target: its process, its health, its restarts.
func (t *T) Instance() *instance.Instance { return t.instance }

// Server returns the server under test.
func (t *T) Server() *asclient.Server { return t.server }

// AuthServer returns the authorization server under test.
func (t *T) AuthServer() *asclient.AuthServer { return t.authServer }

// Driver returns what makes the client under test act.
func (t *T) Driver() *contract.Driver { return t.driver }

// Gateway returns both ends of the gateway under test. Server and Open give the end in front.
func (t *T) Gateway() *gateway.Gateway { return t.gateway }

// Open returns the case's session with a server, which has just served a control request.
func (t *T) Open() *asclient.Session { return t.server.Open() }

// Client returns the client under test, connected to a scripted server that has done nothing unusual.
func (t *T) Client() *contract.Client { return t.driver.Connected() }

// ApplyLimits has the target run with small limits, in the way of its role, and reports whether it confirmed them.
func (t *T) ApplyLimits(values limits.Values) bool { return t.end().ApplyLimits(values) }

// end is the target as the case's role has it.
type end interface {
	Control() error
	ApplyLimits(limits.Values) bool
	Close()
}

func (t *T) end() end {
	switch {
	case t.driver != nil:
		return t.driver
	case t.gateway != nil:
		return t.gateway
	case t.authServer != nil:
		return t.authServer
	}
	return t.server
}

// attempt is a case as the runner sees it.
type attempt struct {
	end
	t *T
	c Case
}

func (a attempt) Close() {
	if a.c.Step != nil || a.t.Silence().Begun() {
		a.t.server.KeepSession()
	}
	a.end.Close()
}

func (a attempt) Run() {
	if small := a.c.Needs.SmallLimits; len(small.IDs()) > 0 && !a.ApplyLimits(small) {
		a.t.Skip("the server did not confirm the small limits %v; see docs/fixtures.md", small.IDs())
	}
	a.c.Run(a.t)
}
