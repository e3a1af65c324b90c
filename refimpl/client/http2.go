package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/h2call"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
)

// sharedConn is the one HTTP/2 connection of a session, which is opened anew once it takes no more streams.
type sharedConn struct {
	client *Client
	dial   func(context.Context) (net.Conn, error)
	// dialing is a lock on the fields below whose wait a context can end.
	dialing chan struct{}
	conn    *h2call.Conn
	// fresh ends when the key of the connection's TLS is wearing out.
	fresh  context.Context
	closed bool
}

func newSharedConn(c *Client, dial func(context.Context) (net.Conn, error)) *sharedConn {
	return &sharedConn{client: c, dial: dial, dialing: make(chan struct{}, 1)}
}

func (s *sharedConn) close() {
	s.dialing <- struct{}{}
	defer func() { <-s.dialing }()
	if s.closed = true; s.conn != nil {
		s.conn.Close()
	}
}

func (s *sharedConn) connection(ctx context.Context) (*h2call.Conn, error) {
	ctx, cancel := s.client.timed(ctx, 0)
	defer cancel()
	select {
	case s.dialing <- struct{}{}:
		defer func() { <-s.dialing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s.closed {
		return nil, ErrClosed
	}
	if s.conn != nil && s.fresh.Err() != nil {
		s.conn.Drain()
	}
	if s.conn == nil || !s.conn.Usable() {
		socket, err := s.dial(ctx)
		if err != nil {
			return nil, lost(ctx, err)
		}
		s.conn, s.fresh = h2call.New(socket, s.client.options.Limits), tlsguard.Retiring(socket)
	}
	return s.conn, nil
}

// eitherVersion sends a session's requests on HTTP/2 if the server chooses that under TLS, and else on HTTP/1.1.
type eitherVersion struct {
	old    *http.Transport
	shared *sharedConn
	// onlyOld is set once the server is known to have no HTTP/2. spare holds the connection that has shown it.
	onlyOld atomic.Bool
	spare   chan net.Conn
}

var errOldVersion = errors.New("the server has chosen HTTP/1.1")

func newEitherVersion(c *Client) *eitherVersion {
	t := &eitherVersion{old: c.newTransport(c.options.TLS), spare: make(chan net.Conn, 1)}
	t.onlyOld.Store(!c.secure())
	t.shared = newSharedConn(c, func(ctx context.Context) (net.Conn, error) {
		if t.onlyOld.Load() {
			return nil, errOldVersion
		}
		socket, chosen, err := c.offerTLS(ctx, c.options.TLS, hostPort(c.endpoint), "h2", "http/1.1")
		if err != nil || chosen == "h2" {
			return socket, err
		}
		t.onlyOld.Store(true)
		t.spare <- socket
		return nil, errOldVersion
	})
	dialOld := t.old.DialTLSContext
	t.old.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		select {
		case socket := <-t.spare:
			return socket, nil
		default:
			return dialOld(ctx, network, address)
		}
	}
	return t
}

func (t *eitherVersion) close() {
	t.shared.close()
	t.old.CloseIdleConnections()
	select {
	case socket := <-t.spare:
		_ = socket.Close()
	default:
	}
}

// RoundTrip takes only requests for the server's origin.
func (t *eitherVersion) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.onlyOld.Load() {
		if conn, err := t.shared.connection(r.Context()); err == nil {
			return roundTrip(conn, r)
		} else if !t.onlyOld.Load() {
			return nil, err
		}
	}
	return t.old.RoundTrip(r)
}

func roundTrip(conn *h2call.Conn, r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(cmp.Or[io.Reader](r.Body, http.NoBody))
	if err != nil {
		return nil, err
	}
	header := r.Header.Clone()
	if len(body) > 0 {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	stream := conn.Start(r.Context(), r.Method, r.URL, header, body)
	head, err := stream.Head()
	if err != nil {
		stream.Close()
		return nil, err
	}
	status, _ := strconv.Atoi(head.Get(":status")) // What is no number is no success either.
	return &http.Response{Request: r, StatusCode: status, ProtoMajor: 2, Header: head, ContentLength: -1,
		Body: streamBody{stream, sync.OnceFunc(stream.Close)}}, nil
}

// streamBody may be closed more than once.
type streamBody struct {
	io.Reader
	close func()
}

func (b streamBody) Close() error {
	b.close()
	return nil
}
