package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/proxy"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
)

func (o *Options) proxyFor(address string, secure bool) (*proxy.Proxy, error) {
	chosen, err := proxy.Choose(o.Proxy, o.ProxyEnvironment, address, secure)
	if err != nil {
		o.Logger.Warn("unusable proxy", "reason", err)
	}
	return chosen, err
}

// dialTCP connects to a host and port, directly or through a tunnel. With secure set, TLS is to follow.
func (c *Client) dialTCP(ctx context.Context, address string, secure bool) (net.Conn, error) {
	through, err := c.options.proxyFor(address, secure)
	if err != nil {
		return nil, err
	} else if through == nil {
		return c.options.DialContext(ctx, "tcp", address)
	}
	c.options.Logger.Debug("connecting through a proxy", "proxy", through.Address)
	// net/http lets a dial outlive its request.
	ctx, cancel := c.within(ctx, limits.MaxTotalTimeout)
	defer cancel()
	socket, err := c.options.DialContext(ctx, "tcp", through.Address)
	if err == nil {
		err = through.Tunnel(ctx, socket, address)
	}
	return socket, err
}

func (c *Client) dialTLS(ctx context.Context, trust *tls.Config, address, alpn string) (net.Conn, error) {
	conn, _, err := c.offerTLS(ctx, trust, address, alpn)
	return conn, err
}

// offerTLS also returns the version of HTTP that the server has chosen.
func (c *Client) offerTLS(ctx context.Context, trust *tls.Config, address string, alpn ...string) (net.Conn, string, error) {
	// net/http lets a dial outlive its request.
	ctx, cancel := c.within(ctx, limits.MaxTotalTimeout)
	defer cancel()
	socket, err := c.dialTCP(ctx, address, true)
	if err != nil {
		return nil, "", err
	}
	host, _, _ := net.SplitHostPort(address)
	return tlsguard.Client(ctx, socket, trust, host, alpn, c.options.Limits)
}

func (c *Client) secure() bool {
	return c.endpoint != nil && slices.Contains([]string{"https", "wss", "grpcs"}, c.endpoint.Scheme)
}

// dial connects to the endpoint, with TLS if its scheme says so.
func (c *Client) dial(ctx context.Context, alpn string) (net.Conn, error) {
	if c.secure() {
		return c.dialTLS(ctx, c.options.TLS, hostPort(c.endpoint), alpn)
	}
	return c.dialTCP(ctx, hostPort(c.endpoint), false)
}

func hostPort(address *url.URL) string {
	defaults := map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443", "grpc": "50051", "grpcs": "50051"}
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), defaults[address.Scheme]))
}
