// Package gateway is the reference gateway: the reference server in front, and the reference client behind it. It
// changes transports, ids and progress tokens, and passes everything else on as it came. It speaks to its upstream in
// the revision of each client, and so translates nothing. See docs/gateways.md.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// maxLinks bounds the connections to the upstream, each of which may be a process.
const maxLinks = 64

// Options configures a Gateway.
type Options struct {
	// Connect opens a connection to the upstream, with client.Dial or client.Launch.
	Connect func(context.Context, client.Options) (*client.Client, error)
	// Limits holds the rows of both sides that differ from their defaults.
	Limits limits.Values
	// Logger gets the diagnostics of both sides. Nil discards them.
	Logger *slog.Logger
}

// Gateway gives each session or connection of a client its own link to the upstream. Single modern requests share one.
type Gateway struct {
	options Options
	server  *server.Server
	room    *semaphore.Weighted
	closing sync.WaitGroup

	mu     sync.Mutex
	links  map[owner]*link
	closed bool
}

// owner is whom a link speaks for. A client may try both eras on one connection. The shared link has no conn.
type owner struct {
	conn   *server.Conn
	modern bool
}

// New returns a gateway that has not connected yet. Hand its Server to a transport, and Close it afterwards.
func New(options Options) *Gateway {
	g := &Gateway{options: options, room: semaphore.NewWeighted(maxLinks), links: map[owner]*link{}}
	g.server = server.New(server.Options{Limits: options.Limits, Logger: options.Logger, Relay: g})
	return g
}

// Server returns the side that clients speak to.
func (g *Gateway) Server() *server.Server { return g.server }

// Request implements server.Relay.
func (g *Gateway) Request(ctx context.Context, r *server.Request) (jsontext.Value, error) {
	who := owner{r.Conn(), r.Version().Modern()}
	if !r.Conn().Lasting() {
		who.conn = nil
	}
	l, err := g.linkOf(who)
	if err != nil {
		return nil, err
	}
	result, err := l.forward(ctx, r)
	if err != nil && r.Message().Method == "initialize" {
		g.end(who)
	}
	if _, said := errors.AsType[*protocol.Error](err); err != nil && !said && ctx.Err() == nil {
		// The cause may name the upstream's address, which is no business of the client.
		g.server.Logger().Warn("the upstream failed", "error", err)
		return nil, protocol.Errorf(protocol.CodeInternalError, "The upstream server failed")
	}
	return result, err
}

// Notification implements server.Relay.
func (g *Gateway) Notification(ctx context.Context, from *server.Conn, notification protocol.Message) {
	who := owner{from, from.Version() == ""}
	g.mu.Lock()
	l := g.links[who]
	g.mu.Unlock()
	if l != nil {
		l.notifyUpstream(ctx, notification)
	}
}

// Closed implements server.Relay.
func (g *Gateway) Closed(conn *server.Conn) {
	g.end(owner{conn, true})
	g.end(owner{conn, false})
}

// Close ends every link, and returns when the processes that they launched are gone.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	for who := range g.links {
		g.endLocked(who)
	}
	g.mu.Unlock()
	g.closing.Wait()
}

func (g *Gateway) linkOf(who owner) (*link, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.links[who] == nil {
		if g.closed || who.conn != nil && who.conn.Closed() || !g.room.TryAcquire(1) {
			return nil, protocol.Errorf(protocol.CodeInternalError, "The gateway takes no further client")
		}
		g.links[who] = newLink(g.options, who.conn)
	}
	return g.links[who], nil
}

func (g *Gateway) end(who owner) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.endLocked(who)
}

func (g *Gateway) endLocked(who owner) {
	if l := g.links[who]; l != nil {
		delete(g.links, who)
		g.closing.Go(func() {
			defer g.room.Release(1)
			l.close()
		})
	}
}
