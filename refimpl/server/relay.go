package server

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Relay takes the place of a server's features, as in a gateway. The server still checks framing, versions, sessions
// and mirrored headers. The transport waits while a Relay handles initialize or a notification.
type Relay interface {
	// Request returns the result as it is to be sent. A *protocol.Error is sent as it is too.
	Request(ctx context.Context, r *Request) (jsontext.Value, error)
	// Notification gets each one but notifications/cancelled, which ends the context of its request.
	Notification(ctx context.Context, from *Conn, notification protocol.Message)
	// Closed is told when a lasting Conn has ended. It must not block.
	Closed(*Conn)
}

// verbatim is a result that the server adds nothing to.
type verbatim struct {
	protocol.Result
	raw jsontext.Value
}

func (v *verbatim) MarshalJSONTo(encoder *jsontext.Encoder) error { return encoder.WriteValue(v.raw) }

// relayed returns how a server with a Relay serves a method.
func relayed(name string) method {
	switch name {
	case "initialize":
		return method{run: relayInitialize, era: legacyOnly, ordered: true}
	case "ping":
		return methods[name]
	}
	return method{run: relay, era: methods[name].era}
}

func relay(r *Request) (result, error) {
	if err := r.checkRelayedHeaders(); err != nil {
		return nil, err
	}
	raw, err := r.server.options.Relay.Request(r.ctx, r)
	if err == nil && r.message.Method == "tools/list" && r.mirrored() {
		r.server.relayedTools.learn(raw)
	}
	return &verbatim{raw: raw}, err
}

// relayInitialize opens the session at the revision that the relay answers with.
func relayInitialize(r *Request) (result, error) {
	if _, err := initialize(r); err != nil {
		return nil, err
	}
	var agreed struct {
		Version protocol.Version `json:"protocolVersion"`
	}
	raw, err := r.server.options.Relay.Request(r.ctx, r)
	if err == nil {
		err = json.Unmarshal(raw, &agreed)
	}
	r.conn.mu.Lock()
	defer r.conn.mu.Unlock()
	r.conn.session.version = agreed.Version
	return &verbatim{raw: raw}, err
}

// Message returns the request as it came.
func (r *Request) Message() protocol.Message { return r.message }

// Meta returns the members of the request's _meta that MCP defines.
func (r *Request) Meta() protocol.RequestMeta { return r.meta }

// Conn returns the connection or session that the request came on.
func (r *Request) Conn() *Conn { return r.conn }

// Closing is closed when the transport shuts down. It may be nil.
func (r *Request) Closing() <-chan struct{} { return r.exchange.Closing }

// Send sends a whole message ahead of the reply. It fails once the request is over.
func (r *Request) Send(message []byte) error { return r.send(message) }

// Lasting reports whether the Conn outlives one request.
func (c *Conn) Lasting() bool { return c.notify != nil }

// Send sends a whole message that belongs to no request.
func (c *Conn) Send(message []byte) error {
	if !c.Lasting() {
		return errors.New("a single request has no channel besides its own")
	}
	return c.notify(message)
}

// Call sends a request to a legacy client by way of send, and returns its result, or its *protocol.Error.
func (c *Conn) Call(
	ctx context.Context, send func([]byte) error, method string, params jsontext.Value,
) (jsontext.Value, error) {
	response, err := c.ask(ctx, send, nil, method, params)
	if err == nil && response.Error != nil {
		err = response.Error
	}
	return response.Result, err
}
