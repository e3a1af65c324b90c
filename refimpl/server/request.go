package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Request is a handler's view of the request that it serves, and its way to reach the client meanwhile.
// Its methods are safe for concurrent use, and send nothing once the request is answered or cancelled.
type Request struct {
	server       *Server
	conn         *Conn
	message      protocol.Message
	meta         protocol.RequestMeta
	version      protocol.Version
	capabilities protocol.ClientCapabilities
	exchange     Exchange
	ctx          context.Context
	cancel       context.CancelFunc

	listener *subscriber // guarded by conn.mu
	task     *task       // set when the work has left its request behind
	tool     *tool       // set once a tool call reaches its handler
	rounds   rounds
	reserved reservation

	sending  sync.Mutex
	progress progress // guarded by sending
}

type progress struct {
	last        float64
	windowStart time.Time
	inWindow    int
}

// Version returns the revision under which the request is served.
func (r *Request) Version() protocol.Version { return r.version }

// Capabilities returns what the client declared for this request or its session. It must not be changed.
func (r *Request) Capabilities() protocol.ClientCapabilities { return r.capabilities }

// Client returns how the client describes itself, or nil. Nothing vouches for it, and it must not be changed.
func (r *Request) Client() *protocol.Implementation { return r.meta.ClientInfo }

// Progress reports how far the work has come; total and message may be zero. It sends nothing if the client
// did not ask, if done has not grown, or beyond max_progress_rate_per_s.
func (r *Request) Progress(done, total float64, message string) {
	if r.meta.ProgressToken == "" {
		return
	}
	r.sending.Lock()
	defer r.sending.Unlock()
	p := &r.progress
	if !p.windowStart.IsZero() && done <= p.last {
		return
	}
	if now := time.Now(); now.Sub(p.windowStart) >= time.Second {
		p.windowStart, p.inWindow = now, 0
	}
	if p.inWindow >= r.server.Limits().Int(limits.MaxProgressRatePerSecond) {
		return
	}
	p.last = done
	p.inWindow++
	r.notifyLocked("notifications/progress",
		protocol.ProgressParams{ProgressToken: r.meta.ProgressToken, Progress: done, Total: total, Message: message})
}

// Log sends data to the client as JSON, if the client wants that level and rate_limits.log_messages allows.
func (r *Request) Log(level protocol.LogLevel, logger string, data any) {
	least, wanted := r.logLevel()
	if !wanted || level.Severity() < least.Severity() || r.ctx.Err() != nil {
		return
	}
	r.sending.Lock()
	defer r.sending.Unlock()
	admitted, dropped := r.server.limiter.AdmitLog(r.caller())
	if !admitted {
		return
	}
	if dropped > 0 {
		summary := protocol.LogParams{Level: protocol.LevelWarning, Logger: "rate_limit",
			Data: map[string]any{"reason": "rate_limited", "dropped": dropped}}
		if least.Severity() > summary.Level.Severity() {
			summary.Level = least
		}
		r.notifyLocked("notifications/message", summary)
	}
	r.notifyLocked("notifications/message", protocol.LogParams{Level: level, Logger: logger, Data: data})
}

func (r *Request) logLevel() (least protocol.LogLevel, wanted bool) {
	if !r.version.Modern() {
		r.conn.mu.Lock()
		defer r.conn.mu.Unlock()
		return r.conn.session.logLevel, true
	}
	if r.meta.LogLevel == nil {
		return "", false
	}
	return *r.meta.LogLevel, true
}

// Disconnect frees the HTTP connection of a long request, where the client can come back for the result:
// in a session of revision 2025-11-25. Elsewhere it does nothing.
func (r *Request) Disconnect() {
	if r.exchange.Disconnect != nil {
		r.exchange.Disconnect()
	}
}

func (r *Request) notifyLocked(method string, params any) {
	var err error
	if r.task != nil {
		params, err = protocol.RelatedTo(r.task.id, params)
	}
	message, encodeErr := protocol.EncodeRequest("", method, params)
	if err = errors.Join(err, encodeErr); err != nil {
		r.server.Logger().Error("notification cannot be encoded", "method", method, "error", err)
		return
	}
	// A transport that cannot send ends the request by itself.
	_ = r.sendLocked(message)
}

func (r *Request) notify(method string, params any) {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.notifyLocked(method, params)
}

func (r *Request) send(message []byte) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	return r.sendLocked(message)
}

func (r *Request) sendLocked(message []byte) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return r.exchange.Send(message)
}

// awaitSends lets a send that began before the request ended go out ahead of the reply.
func (r *Request) awaitSends() {
	r.sending.Lock()
	defer r.sending.Unlock()
}

func (r *Request) decode(params any) error {
	if r.message.Params == nil {
		return nil
	}
	if err := json.Unmarshal(r.message.Params, params, alreadyChecked); err != nil {
		return describeDecodeError(err)
	}
	return nil
}
