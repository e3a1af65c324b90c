package client

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/mirror"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// A link carries a session's messages over one transport, and hands what arrives to session.receive.
type link interface {
	// send returns once the message is on its way or, for a request with a stream of its own, once that has ended.
	send(context.Context, outgoing) error
	traits() traits
	close()
}

type traits struct {
	// perRequest is set where each request has its own stream, and mirrors its params in headers.
	perRequest bool
	modernOnly bool
}

// outgoing is one message for the server.
type outgoing struct {
	frame []byte
	// params are those in the frame of a request.
	params members
	token  string
	header http.Header
	// call is nil unless the message is a request.
	call *call
}

// session is one connection, or one life of a launched server, with the outcome of its handshake.
type session struct {
	client *Client
	link   link
	server atomic.Pointer[Server]
	// silent records that the probe timed out.
	silent bool
	// greeting is the result of initialize.
	greeting jsontext.Value

	ctx context.Context
	end context.CancelCauseFunc
	// closed is closed when the link has shut down.
	closed chan struct{}

	// answering holds a slot for each request from a legacy server that is being answered.
	answering  chan struct{}
	inputTasks inputTasks
	// farewells is read-locked while a cancellation is being sent, so that closing lets it out first.
	farewells sync.RWMutex

	mu        sync.Mutex
	calls     map[protocol.ID]*call
	questions map[protocol.ID]context.CancelFunc
	watchers  map[*Subscription]struct{}
}

// call is a request that awaits its response.
type call struct {
	*request
	id   protocol.ID
	done chan struct{}
	once sync.Once
	// result and err may be read once done is closed.
	result jsontext.Value
	err    error
	meter  progressMeter
}

func (c *call) finish(result jsontext.Value, err error) {
	c.once.Do(func() {
		c.result, c.err = result, err
		close(c.done)
	})
}

func (c *call) finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *Client) newSession(ctx context.Context, open opener) (*session, error) {
	s := &session{
		client: c, closed: make(chan struct{}),
		answering: make(chan struct{}, max(c.limit(limits.MaxInFlightRequests), 1)),
		calls:     map[protocol.ID]*call{},
		questions: map[protocol.ID]context.CancelFunc{},
		watchers:  map[*Subscription]struct{}{},
	}
	s.server.Store(new(Server))
	s.ctx, s.end = context.WithCancelCause(c.ctx)
	ctx, cancel := c.timed(ctx, 0)
	defer cancel()
	var err error
	if s.link, err = open(ctx, s); err != nil {
		s.end(err)
		return nil, err
	}
	context.AfterFunc(s.ctx, func() {
		s.farewells.Lock()
		defer s.farewells.Unlock()
		s.link.close()
		close(s.closed)
	})
	return s, nil
}

func (s *session) version() protocol.Version { return s.server.Load().Version }

func (s *session) mirrors() bool { return s.link.traits().perRequest && s.version().Modern() }

// exchange sends a request once, under a new id, and waits for its response.
func (s *session) exchange(ctx context.Context, r *request) (jsontext.Value, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	id := protocol.ID(strconv.FormatInt(s.client.lastID.Add(1), 10))
	pending := &call{request: r, id: id, done: make(chan struct{})}
	out, err := s.encode(pending)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.calls[id] = pending
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, id)
	}()

	ctx, release := either(ctx, s.ctx)
	defer release()
	err = s.link.send(ctx, out)
	sent := err == nil || s.link.traits().perRequest
	if err == nil {
		select {
		case <-pending.done:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	answered := pending.finished()
	pending.finish(nil, err)
	if sent && (!answered && ctx.Err() != nil || errors.Is(pending.err, ErrTooLarge)) {
		s.cancel(pending)
	}
	return pending.result, pending.err
}

// cancel tells the server that a request was given up, unless the closing of its stream has done so.
func (s *session) cancel(abandoned *call) {
	isHandshake := abandoned.method == "initialize" || abandoned.method == "server/discover" && s != s.client.current.Load()
	isTask := abandoned.params["task"] != nil && abandoned.forward == nil
	if isHandshake || isTask || s.mirrors() || s.ctx.Err() != nil || !s.farewells.TryRLock() {
		return
	}
	reason := "cancelled by the caller"
	if errors.Is(abandoned.err, ErrTimeout) || errors.Is(abandoned.err, ErrTooLarge) {
		reason = abandoned.err.Error()
	}
	go func() {
		defer s.farewells.RUnlock()
		ctx, cancel := expiring(context.WithoutCancel(s.ctx), farewellTimeout)
		defer cancel()
		// The caller has its error already, and a cancellation is only a hint.
		_ = s.notify(ctx, "notifications/cancelled", protocol.CancelledParams{RequestID: abandoned.id, Reason: reason})
	}()
}

// farewellTimeout bounds a message that ends a request, a task or a subscription, for which no caller is waiting.
const farewellTimeout = time.Second

func (s *session) notify(ctx context.Context, method string, params any) error {
	frame, err := protocol.EncodeRequest("", method, params)
	if err != nil {
		return because(ErrInvalidRequest, "%w", err)
	}
	return s.post(ctx, frame)
}

// post sends a message that gets no response.
func (s *session) post(ctx context.Context, frame []byte) error {
	ctx, cancel := s.client.timed(ctx, 0)
	defer cancel()
	token, err := s.client.options.token(ctx)
	if err != nil {
		return err
	}
	return s.link.send(ctx, outgoing{frame: frame, token: token})
}

func (s *session) encodeMeta(pending *call) ([]byte, error) {
	if pending.forward != nil {
		return json.Marshal(pending.forwardedMeta(), json.Deterministic(true))
	}
	options, version := &s.client.options, s.version()
	var meta struct {
		protocol.RequestMeta
		Caller members `json:",embed"` //nolint:staticcheck // It knows this option only by its former name.
	}
	meta.Caller = pending.meta
	if version.Modern() {
		meta.ProtocolVersion, meta.ClientInfo, meta.ClientCapabilities = &version, &options.Info,
			options.capabilities(version)
		if options.LogLevel != "" {
			meta.LogLevel = &options.LogLevel
		}
	}
	if pending.onProgress != nil {
		meta.ProgressToken = pending.id
	}
	return json.Marshal(meta, json.Deterministic(true))
}

func (s *session) encode(pending *call) (outgoing, error) {
	encodedMeta, err := s.encodeMeta(pending)
	if err != nil {
		return outgoing{}, because(ErrInvalidRequest, "%w", err)
	}
	params := maps.Clone(pending.params)
	if string(encodedMeta) != "{}" {
		params["_meta"] = encodedMeta
	}
	out := outgoing{params: params, token: pending.token, call: pending}
	if out.frame, err = protocol.EncodeRequest(pending.id, pending.method, params); err == nil && s.mirrors() {
		out.header, err = mirror.Headers(pending.method, params, s.client.tools.find(pending.request).mirrored)
	}
	if err != nil {
		return outgoing{}, because(ErrInvalidRequest, "%w", err)
	}
	return out, nil
}
