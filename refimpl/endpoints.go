package refimpl

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mcp-conform/mcp-conform/refimpl/auth/bearer"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/h2"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/grpc"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/sse"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/unixsock"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/websocket"
)

// endpoint is a URL that is bound and not yet served.
type endpoint struct {
	url      *url.URL
	listener net.Listener
	// resource is the URL as the audience of a token. A Unix socket has none.
	resource *url.URL
	serve    func(context.Context, *bearer.Guard) error
}

// site is what a network transport is given to serve.
type site struct {
	srv      *server.Server
	listener net.Listener
	path     string
	trusted  streamhttp.Trusted
	// middleware may be nil.
	middleware func(http.Handler) http.Handler
	// guard is nil without authorization.
	guard *bearer.Guard
}

// scheme describes a network transport. One with ALPN protocols runs over TLS.
type scheme struct {
	port, path string
	protocols  []string
	serve      func(context.Context, site) error
}

var schemes = map[string]scheme{
	"http":  {"80", "/mcp", nil, serveHTTP},
	"https": {"443", "/mcp", []string{"h2", "http/1.1"}, serveHTTPS},
	"ws":    {"80", "/mcp", nil, serveWebSocket},
	"wss":   {"443", "/mcp", []string{"http/1.1"}, serveWebSocket},
	"sse":   {"80", "/mcp", nil, serveSSE},
	"sses":  {"443", "/mcp", []string{"http/1.1"}, serveSSE},
	"grpc":  {"50051", "", nil, serveGRPC},
	"grpcs": {"50051", "", []string{"h2"}, serveGRPC},
	// A gRPC listener serves both services, so the URL that a tester is given for either will do.
	"grpc-typed":  {"50051", "", nil, serveGRPC},
	"grpcs-typed": {"50051", "", []string{"h2"}, serveGRPC},
}

func (c Config) listen(
	ctx context.Context, srv *server.Server, address string, certificate tls.Certificate,
) (endpoint, error) {
	location, err := url.Parse(address)
	if err != nil {
		return endpoint{}, err
	}
	if location.Scheme == "unix" {
		return c.listenUnix(ctx, srv, location)
	}
	kind, ok := schemes[location.Scheme]
	if !ok {
		return endpoint{}, fmt.Errorf("the scheme %q is not supported; give a URL such as http://127.0.0.1:8080/mcp",
			location.Scheme)
	}
	host := cmp.Or(location.Hostname(), "127.0.0.1")
	listener, err := c.bind(ctx, "tcp", net.JoinHostPort(host, cmp.Or(location.Port(), kind.port)))
	if err != nil {
		return endpoint{}, err
	}
	if kind.protocols != nil {
		listener = tlsguard.NewListener(listener, certificate, srv.Limits(), kind.protocols...)
	}
	bound := &url.URL{Scheme: location.Scheme, Host: listener.Addr().String(), Path: cmp.Or(location.Path, kind.path)}
	resource := &url.URL{Scheme: "http", Host: net.JoinHostPort(strings.ToLower(host), bound.Port()), Path: bound.Path}
	if kind.protocols != nil {
		resource.Scheme = "https"
	}
	return endpoint{bound, listener, resource, func(ctx context.Context, guard *bearer.Guard) error {
		return kind.serve(ctx, site{srv, listener, bound.Path,
			streamhttp.Trusted{Hosts: []string{host, bound.Hostname()}}, c.Middleware, guard})
	}}, nil
}

func (c Config) listenUnix(ctx context.Context, srv *server.Server, location *url.URL) (endpoint, error) {
	// On Windows the drive letter stands where a host would.
	path := filepath.FromSlash(location.Host + location.Path)
	if !filepath.IsAbs(path) {
		return endpoint{}, errors.New("a socket's URL has an absolute path, as in unix:///run/mcp.sock")
	}
	listener, err := c.bind(ctx, "unix", path)
	if err != nil {
		return endpoint{}, err
	}
	return endpoint{location, listener, nil, func(ctx context.Context, _ *bearer.Guard) error {
		return unixsock.Serve(ctx, listener, srv)
	}}, nil
}

func (s site) guarded(wrap func(bearer.Guard, http.Handler) http.Handler, handler http.Handler) http.Handler {
	if s.guard != nil {
		handler = wrap(*s.guard, handler)
	}
	if s.middleware != nil {
		handler = s.middleware(handler)
	}
	return handler
}

func (c Config) bind(ctx context.Context, network, address string) (net.Listener, error) {
	switch {
	case c.Listen != nil:
		return c.Listen(network, address)
	case network == "unix":
		return unixsock.Listen(address)
	}
	return new(net.ListenConfig).Listen(ctx, network, address)
}

func (s site) streamable() http.Handler {
	return s.guarded(bearer.Guard.HTTP, streamhttp.Handler(s.srv, streamhttp.Options{Path: s.path, Trusted: s.trusted}))
}

func serveHTTP(ctx context.Context, s site) error {
	return streamhttp.Serve(ctx, s.listener, s.streamable(), s.srv.Limits())
}

func serveHTTPS(ctx context.Context, s site) error {
	handler := h2.Beside(ctx, tlsguard.CloseWhenRetiring(s.streamable()), s.srv.Limits())
	return streamhttp.Serve(ctx, s.listener, handler, s.srv.Limits())
}

func serveWebSocket(ctx context.Context, s site) error {
	handler := websocket.Handler(s.srv, websocket.Options{Path: s.path, Trusted: s.trusted})
	return websocket.Serve(ctx, s.listener, s.guarded(bearer.Guard.WebSocket, handler), s.srv.Limits())
}

func serveSSE(ctx context.Context, s site) error {
	handler := tlsguard.CloseWhenRetiring(sse.Handler(s.srv, sse.Options{Path: s.path, Trusted: s.trusted}))
	return sse.Serve(ctx, s.listener, s.guarded(bearer.Guard.HTTP, handler), s.srv.Limits())
}

func serveGRPC(ctx context.Context, s site) error {
	return grpc.Serve(ctx, s.listener, s.guarded(bearer.Guard.GRPC, grpc.Handler(s.srv)), s.srv.Limits())
}
