package server

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/ratelimit"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Conn is the scope of request ids, and of a legacy session once initialize has been served on it:
// a stdio process, a socket, an HTTP session, or a single stateless request.
type Conn struct {
	server *Server
	notify func([]byte) error
	caller func() ratelimit.Caller

	mu      sync.Mutex
	closed  bool
	running map[protocol.ID]*Request
	session session
	asked   map[protocol.ID]chan protocol.Message
	lastAsk int64
}

// Connect returns a new Conn. The notifications of a legacy session that belong to no request go to notify.
// If that is nil, the Conn serves revision 2026-07-28 only.
func (s *Server) Connect(notify func(message []byte) error) *Conn {
	return &Conn{server: s, notify: notify, caller: sync.OnceValue(ratelimit.ForConnection)}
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
}

// Reply is the last thing to be sent for a frame.
type Reply struct {
	// Body is nil if there is nothing to send: the frame held no request, or the request was cancelled.
	Body []byte
	// Err is the error that Body holds, if any.
	Err *protocol.Error
	// Malformed tells a fault of framing, headers or metadata from the refusal of a well-formed request.
	Malformed bool
}

func malformed(id protocol.ID, err *protocol.Error) Reply {
	return Reply{Body: protocol.EncodeError(id, err), Err: err, Malformed: true}
}

// Begin does the part of handling a frame that depends on the order of frames, and never blocks.
// It returns either the reply, or a function that does the rest and must be called once.
// Cancelling ctx cancels the request.
func (c *Conn) Begin(ctx context.Context, frame *Frame, exchange Exchange) (reply Reply, rest func() Reply) {
	switch {
	case frame.err != nil:
		return malformed(frame.message.ID, frame.err), nil
	case frame.batch != nil:
		return c.beginBatch(ctx, frame.batch, exchange)
	case frame.message.IsRequest():
		return c.beginRequest(ctx, frame, exchange)
	case frame.message.IsResponse():
		c.deliverAnswer(frame.message)
	case frame.message.Method == "notifications/cancelled":
		c.cancelNamed(frame.message)
	case frame.message.Method == "notifications/initialized":
		c.startNotifications()
	}
	return Reply{}, nil
}

// beginBatch runs the members one after another, so that a batch takes one in-flight slot like any request.
func (c *Conn) beginBatch(ctx context.Context, batch []*Frame, exchange Exchange) (Reply, func() Reply) {
	if c.Version() != protocol.Version20250326 {
		return malformed("", protocol.Errorf(protocol.CodeInvalidRequest,
			"Invalid request: only revision 2025-03-26 has batches")), nil
	}
	replies := make([]Reply, len(batch))
	rests := make([]func() Reply, len(batch))
	waits := false
	for i, frame := range batch {
		if frame.Modern() && frame.HasRequest() {
			frame.err = protocol.Errorf(protocol.CodeInvalidRequest, "Invalid request: a batch cannot mix revisions")
		}
		replies[i], rests[i] = c.Begin(ctx, frame, exchange)
		waits = waits || rests[i] != nil
	}
	join := func() Reply {
		var body []byte
		for i, reply := range replies {
			if rests[i] != nil {
				reply = rests[i]()
			}
			if reply.Body != nil {
				body = append(append(body, ','), reply.Body...)
			}
		}
		if body == nil {
			return Reply{}
		}
		body[0] = '['
		return Reply{Body: append(body, ']')}
	}
	if waits {
		return Reply{}, join
	}
	return join(), nil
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

// Close cancels the requests that still run and ends the session.
func (c *Conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, r := range c.running {
		r.cancel()
	}
	c.server.subscribers.remove(c.session.subscriber)
}
