// Package client is the reference MCP client. It speaks every revision from 2024-11-05 to 2026-07-28 on every
// transport, and holds a server to the client rows of package limits. See docs/reference-client.md.
package client

import (
	"context"
	"errors"
	"io"
	"net/url"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/oauth"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Client talks to one server, and reconnects or restarts it when needed. It is safe for concurrent use.
type Client struct {
	options Options
	// endpoint is nil for a launched server.
	endpoint *url.URL
	open     opener
	// authorizer is nil without Options.OAuth.
	authorizer *oauth.Authorizer
	prover     *oauth.Prover

	ctx  context.Context
	stop context.CancelCauseFunc

	lastID atomic.Int64
	// connecting is a lock whose wait a context can end.
	connecting chan struct{}
	current    atomic.Pointer[session]

	cache cache
	tools catalog
}

// An opener connects a session to the server.
type opener func(context.Context, *session) (link, error)

// Server is what a server says of itself.
type Server struct {
	// Version is the revision in use.
	Version      protocol.Version
	Info         protocol.Implementation
	Capabilities protocol.ServerCapabilities
	Instructions string
}

// Command is a server to run as a child process.
type Command struct {
	// Args holds the program and its arguments.
	Args []string
	// Env is the server's whole environment. If it is nil, that is BasicEnv.
	Env []string
	// Dir is as in exec.Cmd.
	Dir string
	// Stderr gets the server's log. By default it is discarded.
	Stderr io.Writer
}

// Launch starts a server and talks to it over stdio. ctx bounds only the start.
func Launch(ctx context.Context, command Command, options Options) (*Client, error) {
	if len(command.Args) == 0 {
		return nil, because(ErrInvalidRequest, "the command is empty")
	}
	return connect(ctx, nil, command.open, options)
}

// Dial connects to an http(s)://, ws(s)://, grpc(s):// or unix:///path URL. ctx bounds only the connecting.
func Dial(ctx context.Context, address string, options Options) (*Client, error) {
	endpoint, err := url.Parse(address)
	if err != nil {
		return nil, because(ErrInvalidRequest, "the URL is malformed: %w", errors.Unwrap(err))
	}
	var open opener
	switch endpoint.Scheme {
	case "http", "https":
		open = openStreamable
	case "ws", "wss":
		open = openWebSocket
	case "grpc", "grpcs":
		open = openGRPC
	case "unix":
		return connect(ctx, endpoint, openUnix, options)
	default:
		return nil, because(ErrInvalidRequest, "the scheme %q is not a transport", endpoint.Scheme)
	}
	if endpoint.Hostname() == "" || endpoint.User != nil {
		return nil, because(ErrInvalidRequest, "the URL must have a host, and no user or password")
	}
	return connect(ctx, endpoint, open, options)
}

func connect(ctx context.Context, endpoint *url.URL, open opener, options Options) (*Client, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &Client{options: options, endpoint: endpoint, open: open, connecting: make(chan struct{}, 1)}
	c.ctx, c.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	if err := c.start(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) start(ctx context.Context) error {
	if c.endpoint != nil && c.endpoint.Scheme != "unix" {
		if _, err := c.options.proxyFor(hostPort(c.endpoint), c.secure()); err != nil {
			return because(ErrInvalidRequest, "%w", err)
		}
	}
	if c.options.OAuth != nil {
		if err := c.startOAuth(); err != nil {
			return err
		}
	}
	return c.authorized(ctx, new(string), func() error {
		_, err := c.session(ctx)
		return err
	})
}

// Server returns what the server said when it was last connected.
func (c *Client) Server() Server { return *c.current.Load().server.Load() }

// Close fails the calls in flight and ends the connection. It returns when a launched server and its children are gone.
func (c *Client) Close() {
	c.stop(ErrClosed)
	c.connecting <- struct{}{}
	defer func() { <-c.connecting }()
	if s := c.current.Load(); s != nil {
		<-s.closed
	}
}

// session returns the live session, after replacing one that has ended.
func (c *Client) session(ctx context.Context) (*session, error) {
	if s := c.current.Load(); s != nil && s.ctx.Err() == nil {
		return s, nil
	}
	ctx, release := either(ctx, c.ctx)
	defer release()
	select {
	case c.connecting <- struct{}{}:
		defer func() { <-c.connecting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if c.ctx.Err() != nil {
		return nil, ErrClosed
	}
	previous := c.current.Load()
	if previous != nil {
		if previous.ctx.Err() == nil {
			return previous, nil
		}
		select {
		case <-previous.closed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	s, err := c.negotiate(ctx, previous)
	if err != nil {
		return nil, err
	}
	c.cache.forget("")
	c.current.Store(s)
	return s, nil
}

func (c *Client) limit(row limits.ID) int { return c.options.Limits.Int(row) }

func (c *Client) over(kind error, row limits.ID) error { return over(kind, c.options.Limits, row) }
