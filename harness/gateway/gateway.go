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
)

// Gateway is the gateway under test, as one case sees it.
type Gateway struct {
	Front    *asclient.Server
	Upstream *Upstream
	// Behind is the revision in which the control request has reached the upstream.
	Behind message.Revision

	t        *trial.Trial
	instance *instance.Instance
}

// Begin gives both ends to a case.
func Begin(t *trial.Trial, on *instance.Instance, front *asclient.Server, upstream *Upstream) *Gateway {
	return &Gateway{Front: front, Upstream: upstream, t: t, instance: on}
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
	wait := g.t.Timeout()
	if g.Upstream.served && g.instance.Restartable() {
		wait = 0
	}
	if reply, through := g.Reach(g.Front.Open(), wait); !through {
		return fmt.Errorf("a plain call did not go through to the upstream and back: it got %s", reply)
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
			if call := g.Upstream.lastCall; call != nil && reply.Outcome == message.Served && !reply.ToolFailed() {
				g.Behind, through = call.Revision, true
			}
			over := reply.Outcome == message.Silent || attempt > 0
			if through || over && time.Now().After(deadline) || g.instance.Exited() {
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

// ApplyLimits reports that a gateway cannot be given small limits.
func (g *Gateway) ApplyLimits(limits.Values) bool { return false }

// Close ends the sessions of the case.
func (g *Gateway) Close() { g.Front.Close() }

// Tool prepares a call of the plain tool, whose result is its argument "note" unless the case answers it.
func (g *Gateway) Tool(client *asclient.Session, arguments object) *asclient.Request {
	return client.Tool(ToolName(g.Front.Profile(), Plain), arguments)
}

// Probe starts a plain call, which no cache can answer.
func (g *Gateway) Probe(client *asclient.Session) *asclient.Exchange {
	return client.Start(g.Tool(client, object{"note": "probe " + rand.Text()[:8]}))
}

// Call is a request of the client that the upstream holds, so that the case can answer it.
type Call struct {
	*asclient.Exchange
	// Behind is the request as it has arrived, or nil if it has not.
	Behind *Request
}

// Hold sends a request, and waits until it has reached the upstream or the gateway has answered it.
func (g *Gateway) Hold(client *asclient.Session, request *asclient.Request) *Call {
	call, method := &Call{}, request.Method
	defer g.Upstream.On(method, nil)
	g.Upstream.On(method, func(r *Request) {
		call.Behind = r
		g.Upstream.On(method, nil)
	})
	call.Exchange = client.Start(request)
	g.t.Loop.For(g.t.Timeout()+g.t.Pace.BeforeHang(request.Body.Size, g.t.Timeout()),
		func() bool { return call.Behind != nil || call.Over() })
	return call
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
