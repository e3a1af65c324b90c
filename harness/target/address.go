package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

type scheme struct {
	transport wire.Transport
	port      string
	secure    bool
}

var schemes = map[string]scheme{
	"http":        {wire.HTTP, "80", false},
	"https":       {wire.HTTP, "443", true},
	"sse":         {wire.SSE, "80", false},
	"sses":        {wire.SSE, "443", true},
	"ws":          {wire.WebSocket, "80", false},
	"wss":         {wire.WebSocket, "443", true},
	"grpc":        {wire.GRPC, "50051", false},
	"grpcs":       {wire.GRPC, "50051", true},
	"grpc-typed":  {wire.GRPCTyped, "50051", false},
	"grpcs-typed": {wire.GRPCTyped, "50051", true},
	"unix":        {transport: wire.Unix},
}

func parseURL(text string) (*url.URL, scheme, error) {
	name, _, found := strings.Cut(text, "://")
	known, ok := schemes[strings.ToLower(name)]
	if !found || !ok {
		return nil, known, fmt.Errorf("%q is not a URL that starts with one of %s://; a command goes after --",
			text, strings.Join(slices.Sorted(maps.Keys(schemes)), "://, "))
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, known, err
	}
	switch {
	case known.transport == wire.Unix:
		// On Windows the drive letter stands where a host would.
		if parsed = (&url.URL{Scheme: parsed.Scheme, Path: parsed.Host + parsed.Path}); !filepath.IsAbs(parsed.Path) {
			return nil, known, fmt.Errorf("%q names no absolute path, as unix:///run/mcp.sock does", text)
		}
	case parsed.Hostname() == "":
		return nil, known, fmt.Errorf("%q names no host", text)
	case (known.transport == wire.GRPC || known.transport == wire.GRPCTyped) && parsed.RequestURI() != "/":
		return nil, known, fmt.Errorf(
			"%q has a path, which a gRPC URL does not take; name a tunnel's method with --grpc-method", text)
	}
	return parsed, known, nil
}

// sample parses the URL with some value for each mark. The port is as long as a real one, in case its mark stands in
// the host.
func (s Spec) sample() (*url.URL, scheme, error) { return parseURL(s.fill("65535", os.TempDir()).URL) }

// Secure reports whether the target is reached over TLS.
func (s Spec) Secure() bool {
	_, known, _ := s.sample()
	return known.secure
}

// Host returns the host name in the URL, or "" where the target has none.
func (s Spec) Host() string {
	parsed, _, err := s.sample()
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

func (s Spec) endpoint(ctx context.Context) (wire.Endpoint, error) {
	parsed, known, err := parseURL(s.URL)
	if err != nil {
		return wire.Endpoint{}, err
	}
	endpoint := wire.Endpoint{URL: parsed, Header: s.Header}
	switch known.transport {
	case wire.Unix:
		endpoint.Dial = func(ctx context.Context) (net.Conn, error) {
			conn, err := s.dial(ctx, "unix", filepath.FromSlash(parsed.Path))
			return conn, wire.NoteShortage(err)
		}
		return endpoint, nil
	case wire.GRPC:
		parsed.Path = "/" + strings.TrimPrefix(cmp.Or(s.GRPCMethod, mcppb.TunnelMethod), "/")
	}
	if user := parsed.User; user != nil && s.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		endpoint.Header.Add("Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if known.secure {
		endpoint.TLS = cmp.Or(s.TLS, &tls.Config{}).Clone()
		endpoint.TLS.ServerName = parsed.Hostname()
	}
	addresses, err := s.addresses(ctx)
	endpoint.Dial = s.dialer(addresses, cmp.Or(parsed.Port(), known.port))
	return endpoint, err
}

// addresses resolves the host once, so that a whole run goes to the addresses that the load guard saw.
func (s Spec) addresses(ctx context.Context) ([]netip.Addr, error) {
	host := s.Host()
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	resolve := s.Resolve
	if resolve == nil {
		resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	addresses, err := resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	if s.Loopback() && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !a.Unmap().IsLoopback() }) {
		return nil, fmt.Errorf("%s resolves to %v, which is not loopback", host, addresses)
	}
	return addresses, nil
}

func (s Spec) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if s.Dial != nil {
		return s.Dial(ctx, network, address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (s Spec) dialer(addresses []netip.Addr, port string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) {
		var first error
		for _, address := range addresses {
			conn, err := s.dial(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), port))
			if err == nil {
				return conn, nil
			}
			// IPv6 may be missing on this machine, so an IPv4 error says more about the target.
			if first == nil || address.Unmap().Is4() {
				first = err
			}
		}
		return nil, cmp.Or(wire.NoteShortage(first), errors.New("the host has no address"))
	}
}
