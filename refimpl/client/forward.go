package client

import (
	"context"
	"errors"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Relay makes a client speak for another one, as in a gateway. It takes the place of the callbacks in Options.
type Relay struct {
	// Initialize holds the params with which each legacy session is opened.
	Initialize jsontext.Value
	// Answer gets each request of a legacy server but ping.
	Answer func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error)
	// Notify gets each notification that belongs to no forwarded request. Reading waits for it.
	Notify func(Notification)
}

// Forward sends another client's request under an id and a progress token of its own, and returns the result as it
// came: with no cache, no check, no further round and no time limit but that of ctx. notify gets the notifications
// that are known to belong to the request. Reading waits for it.
func (c *Client) Forward(
	ctx context.Context, method string, params jsontext.Value, notify func(Notification),
) (jsontext.Value, error) {
	r := &request{method: method, forward: notify}
	if err := r.readParams(params); err != nil {
		return nil, err
	}
	if method == "subscriptions/listen" {
		r.onEvent = notify
	}
	ctx, release := either(ctx, c.ctx)
	defer release()
	var err error
	if r.token, err = c.options.token(ctx); err != nil {
		return nil, err
	}
	result, err := c.sendMirrored(ctx, r)
	if err == nil && method == "tools/list" {
		_, _ = c.sift(result, "tools", c.learnTool) // Only the headers that the tools ask for matter here.
	}
	return result, err
}

// sendForwarded repeats only a request that the server has not read.
func (c *Client) sendForwarded(ctx context.Context, r *request) (result jsontext.Value, err error) {
	for range 2 {
		var s *session
		if s, err = c.session(ctx); err != nil {
			break
		}
		if result, err = s.exchange(ctx, r); !errors.Is(err, errSessionExpired) {
			break
		}
	}
	return result, err
}

// forwardedMeta returns the _meta of a forwarded request.
func (pending *call) forwardedMeta() members {
	meta := maps.Clone(pending.meta)
	if meta["progressToken"] != nil {
		meta["progressToken"] = jsontext.Value(pending.id)
	}
	return meta
}

// ForwardNotification sends another client's notification.
func (c *Client) ForwardNotification(ctx context.Context, notification Notification) error {
	s, err := c.session(ctx)
	if err != nil {
		return err
	}
	if notification.Params != nil && notification.Params.Kind() != '{' {
		return because(ErrInvalidRequest, "params must be a JSON object")
	}
	return s.notify(ctx, notification.Method, notification.Params)
}

// Greeting returns the server's answer to initialize as it came, or nil in the modern era.
func (c *Client) Greeting() jsontext.Value { return c.current.Load().greeting }

// initializeParams returns those of the client that a relay speaks for, or else its own.
func (o *Options) initializeParams(version protocol.Version) any {
	if o.Relay != nil && o.Relay.Initialize != nil {
		return o.Relay.Initialize
	}
	return protocol.InitializeParams{ProtocolVersion: &version, Capabilities: o.capabilities(version), ClientInfo: &o.Info}
}
