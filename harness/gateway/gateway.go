package gateway

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Gateway is the gateway under test, as one case sees it.
type Gateway struct {
	Front    *asclient.Server
	Upstream *Upstream
	// PlainTool is what the gateway calls the plain tool.
	PlainTool string
	// Behind is the revision in which the control request has reached the upstream.
	Behind message.Revision

	t        *trial.Trial
	instance *instance.Instance
}

// Begin gives both ends to a case.
func Begin(t *trial.Trial, on *instance.Instance, front *asclient.Server, upstream *Upstream) *Gateway {
	return &Gateway{Front: front, Upstream: upstream, PlainTool: ToolName(front.Profile(), Plain), t: t, instance: on}
}

// ToolName returns what the gateway calls the tool with that marker, or "" if discovery did not find it listed.
func ToolName(profile *asclient.Profile, marker Marker) string {
	for _, name := range slices.Sorted(maps.Keys(profile.Tools)) {
		if marker.Marks(profile.Tools[name]) {
			return name
		}
	}
	return ""
}

// Shared returns the older of the revisions on the two sides. What that one defines has a place on both.
func (g *Gateway) Shared() message.Revision { return min(g.t.Revision(), g.Behind) }

// Control has a call go through to the upstream and back. A gateway that has only just been started, or that the
// harness cannot restart, gets the time to connect.
func (g *Gateway) Control() error {
	if err := g.Front.Control(); err != nil {
		return err
	}
	// The log of a gateway with other upstreams may tell what those hold.
	if process := g.instance.Process(); process != nil && !g.Front.Profile().IsTestServer() {
		process.WithholdStderr()
	}
	wait := g.t.Timeout()
	if g.Upstream.served && g.instance.Restartable() {
		wait = 0
	}
	if reply, through := g.Reach(g.Front.Open(), wait); !through {
		return fmt.Errorf("a plain call of %.80q did not go through to the upstream and back: it got %s", g.PlainTool, reply)
	}
	g.Upstream.served, g.Upstream.seen = true, nil
	return nil
}

// Reach makes plain calls until one has gone through to the upstream and back: at least two, and further ones for
// that long. It returns the last reply.
func (g *Gateway) Reach(client *asclient.Session, wait time.Duration) (reply message.Reply, through bool) {
	deadline := time.Now().Add(wait)
	g.t.Aside(func() {
		for attempt := 0; ; attempt++ {
			g.Upstream.lastCall = nil
			reply = g.Probe(client).Await()
			succeeded := reply.Outcome == message.Served && !reply.ToolFailed()
			if call := g.Upstream.lastCall; call != nil && succeeded {
				g.Behind, through = call.Revision, true
			}
			over := reply.Outcome == message.Silent || attempt > 0
			// What has succeeded without the upstream may be another tool, and is not called again.
			if succeeded || over && time.Now().After(deadline) || g.gone(reply) {
				return
			}
			if attempt > 0 {
				g.t.Pause(g.t.Quiet())
			}
			// A gateway may learn only from a list where each tool is.
			client.Start(client.Request(Tools.Method, nil)).AwaitFor(max(time.Until(deadline), g.t.Quiet()))
		}
	})
	return reply, through
}

// gone reports whether the gateway has exited, or has closed the only connection that it has.
func (g *Gateway) gone(last message.Reply) bool {
	return g.instance.Exited() || g.t.Transport() == wire.Stdio && last.Outcome == message.Closed
}

// ApplyLimits reports that a gateway cannot be given small limits.
func (g *Gateway) ApplyLimits(limits.Values) bool { return false }

// Close ends the sessions of the case.
func (g *Gateway) Close() { g.Front.Close() }

// Tool prepares a call of the plain tool, whose result is its argument "note" unless the case answers it.
// The argument "call" tells it from every other, so that neither a cache nor a repeated call can stand in for it.
func (g *Gateway) Tool(client *asclient.Session, arguments object) *asclient.Request {
	return client.Tool(g.PlainTool, message.With(arguments, object{"call": rand.Text()[:8]}))
}

// Disturb says that the case may leave the gateway unable to serve, and judges that by itself. Only an exit is then
// damage, and a gateway that no longer serves is replaced after the case.
func (g *Gateway) Disturb() {
	g.instance.SuspendProbe()
	client := g.Front.Open()
	g.t.Cleanup(func() {
		g.t.Aside(func() {
			if g.instance.Exited() || g.Probe(client).AwaitFor(g.t.Quiet()).Outcome != message.Served {
				g.instance.RequireRestart()
			}
		})
	})
}

// Probe starts a plain call.
func (g *Gateway) Probe(client *asclient.Session) *asclient.Exchange {
	return client.Start(g.Tool(client, object{"note": "probe"}))
}

// Call is a request of the client that the upstream holds, so that the case can answer it.
type Call struct {
	*asclient.Exchange
	// Behind is the request as it has arrived, or nil if it has not.
	Behind *Request
	// Stuck is set if it has neither arrived nor been answered, and a plain call after it has had no answer either.
	Stuck bool
}

// Hold sends a request, and waits until it has reached the upstream or the gateway has answered it.
func (g *Gateway) Hold(client *asclient.Session, request *asclient.Request) *Call {
	call, method := &Call{}, request.Method
	arguments, _ := request.Params["arguments"].(object)
	defer g.Upstream.On(method, nil)
	g.Upstream.On(method, func(r *Request) {
		if id := r.Params.Get("arguments", "call"); call.Behind != nil || id.Exists() && id.Text() != arguments["call"] {
			r.Serve()
		} else {
			call.Behind = r
		}
	})
	call.Exchange = client.Start(request)
	settled := func() bool { return call.Behind != nil || call.Over() }
	// The plain call shares the wait, so that a hang costs one timeout and not two.
	if !g.t.Loop.For(2*g.t.Quiet(), settled) {
		later := g.Probe(client)
		call.Stuck = !g.AwaitLarge(request.Body.Size, settled) && !later.Over()
	}
	return call
}

// AwaitLarge waits for the timeout, and longer for a large message while the gateway is at work. If it still is in the
// end, the case is skipped, since slow is not lost.
func (g *Gateway) AwaitLarge(size int64, happened func() bool) bool {
	const large, mostTimeouts = 1 << 20, 3
	timeout := g.t.Timeout()
	if size < large || g.instance.Process() == nil || g.instance.Process().Schedule().Ran == 0 {
		return g.t.Loop.For(timeout+new(trial.Pace).BeforeHang(size, timeout), happened)
	}
	left := g.t.Loop.Countdown(mostTimeouts * timeout)
	for g.t.Loop.For(timeout*3/4, happened); !happened(); {
		if left() <= 0 {
			g.t.Skip("the gateway was still at work on a large message after %s; pass a longer --timeout", mostTimeouts*timeout)
		}
		if idle := g.instance.WatchIdleness(); !g.t.Loop.For(timeout/4, happened) && (idle() || g.instance.Exited()) {
			return false
		}
	}
	return true
}

// Soon waits for something that the gateway should pass on at once. It does not wait out the timeout: that nothing
// will come is certain enough after three quiet periods, between which two calls have gone through and back.
func (g *Gateway) Soon(client *asclient.Session, happened func() bool) bool {
	for range 2 {
		if g.t.Loop.For(g.t.Quiet(), happened) {
			return true
		}
		if later := g.Probe(client); !g.t.Loop.For(g.t.Timeout(), func() bool { return happened() || later.Over() }) {
			return false
		}
	}
	return g.t.Loop.For(g.t.Quiet(), happened)
}
