package server

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/ratelimit"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/share"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Conn is the scope of request ids, and of a legacy session once initialize has been served on it:
// a stdio process, a socket, an HTTP session, or a single stateless request.
type Conn struct {
	server *Server
	notify func([]byte) error
	caller func() ratelimit.Caller
	// open is true until Close, and nil for a single request. It lies apart so that a task does not keep the Conn alive.
	open *atomic.Bool

	mu      sync.Mutex
	carrier *share.Connection
	closed  bool
	running map[protocol.ID]*Request
	session session
	asked   map[protocol.ID]chan protocol.Message
	lastAsk int64
}

// Connect returns a new Conn. The notifications of a legacy session that belong to no request go to notify.
// If that is nil, the Conn serves revision 2026-07-28 only.
func (s *Server) Connect(notify func(message []byte) error) *Conn {
	c := &Conn{server: s, notify: notify, caller: sync.OnceValue(ratelimit.ForConnection)}
	if notify != nil {
		c.open = new(atomic.Bool)
		c.open.Store(true)
	}
	return c
}

// Exchange is what a transport offers for the handling of one frame. Only Send is required.
type Exchange struct {
	// Send delivers a message that precedes the reply. Calls for one frame never overlap. It may keep the slice.
	Send func(message []byte) error
	// Header returns the values of a header, on transports that mirror parts of a request into Mcp-* headers.
	Header func(name string) []string
	// Parked is called when the request turns into a subscription, which no longer counts as in flight.
	Parked func()
	// Disconnect ends the connection that carries the request, if the client can resume it on another.
	Disconnect func()
	// Closing is closed when the transport shuts down, so that subscriptions end in good order.
	Closing <-chan struct{}
	// ReportsWritten promises a call of Reply.Written, until which a large reply counts against the server's memory.
	ReportsWritten bool
}

// Reply is the last thing to be sent for a frame.
type Reply struct {
	// Body is nil if there is nothing to send: the frame held no request, or the request was cancelled.
	Body []byte
	// Err is the error that Body holds, if any. For a faulty response it comes without a Body.
	Err *protocol.Error
	// Malformed tells a fault of framing, headers or metadata from the refusal of a well-formed request.
	Malformed bool

	release func()
}

// Written tells the server that Body has been sent or given up. It may be called more than once.
func (r Reply) Written() {
	if r.release != nil {
		r.release()
	}
}

func (c *Conn) malformed(id protocol.ID, err *protocol.Error) Reply {
	return Reply{Body: protocol.EncodeError(cmp.Or(id, c.Version().UnknownID()), err), Err: err, Malformed: true}
}

// Begin does the part of handling a frame that depends on the order of frames, and never blocks.
// It returns either the reply, or a function that does the rest and must be called once.
// Cancelling ctx cancels the request, which is then answered only if the cause is a *protocol.Error.
func (c *Conn) Begin(ctx context.Context, frame *Frame, exchange Exchange) (reply Reply, rest func() Reply) {
	switch {
	case frame.err != nil && frame.answers:
		return c.refuseAnswer(frame.err), nil
	case frame.err != nil:
		return c.malformed(frame.message.ID, frame.err), nil
	case frame.batch != nil:
		return c.beginBatch(ctx, frame, exchange)
	case frame.message.IsRequest():
		return c.beginRequest(ctx, frame, exchange)
	case frame.message.IsResponse():
		c.deliverAnswer(frame.message)
	case frame.message.Method == "notifications/cancelled":
		c.cancelNamed(frame.message)
	case c.server.options.Relay != nil:
		c.server.options.Relay.Notification(ctx, c, frame.message)
	case frame.message.Method == "notifications/initialized":
		c.startNotifications()
	}
	return Reply{}, nil
}

// refuseAnswer sends nothing, since two peers that answer each other's answers would never stop.
func (c *Conn) refuseAnswer(err *protocol.Error) Reply {
	c.server.Logger().Debug("dropped a faulty response", "error", err)
	return Reply{Err: err, Malformed: true}
}

func (c *Conn) track(r *Request) *protocol.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := r.message.ID.Canonical()
	if c.running[key] != nil {
		return protocol.Errorf(protocol.CodeInvalidRequest, "Invalid request: a request with this id is still running")
	}
	if c.running == nil {
		c.running = map[protocol.ID]*Request{}
	}
	c.running[key] = r
	if c.closed {
		r.cancel()
	}
	return nil
}

// release ends a request and frees what it holds. A cancelled request is released before its handler returns,
// so that the client's next message already finds the room.
func (c *Conn) release(r *Request) {
	r.cancel()
	key := r.message.ID.Canonical()
	c.mu.Lock()
	if c.running[key] == r {
		delete(c.running, key)
	}
	listener := r.listener
	c.mu.Unlock()
	c.server.subscribers.remove(listener)
}

func (c *Conn) cancelNamed(notification protocol.Message) {
	var params protocol.CancelledParams
	if json.Unmarshal(notification.Params, &params, alreadyChecked) != nil {
		return
	}
	c.mu.Lock()
	r := c.running[params.RequestID.Canonical()]
	c.mu.Unlock()
	if r != nil {
		c.server.Logger().Debug("request cancelled", "id", excerpt(string(params.RequestID)), "reason",
			excerpt(params.Reason))
		c.release(r)
	}
}

// Version returns the revision that initialize settled on, or "" if there is no legacy session.
func (c *Conn) Version() protocol.Version {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.version
}

// Closed reports whether Close has been called.
func (c *Conn) Closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

// Close cancels the requests that still run and ends the session.
func (c *Conn) Close() {
	if relay := c.server.options.Relay; relay != nil {
		defer relay.Closed(c)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.open != nil {
		c.open.Store(false)
	}
	for _, r := range c.running {
		r.cancel()
	}
	c.server.subscribers.remove(c.session.subscriber)
}
