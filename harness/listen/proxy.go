package listen

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
)

// maxProxyRequests is the most that a proxy remembers.
const maxProxyRequests = 1000

// What a client may open with in place of HTTP. Each stands as the Verb of a ProxyRequest.
const (
	SpokeTLS   = "TLS"
	SpokeSOCKS = "SOCKS"
)

// ProxyRequest is what a client asked of a Proxy.
type ProxyRequest struct {
	Verb string
	// Port is that of the host which the client wants to reach.
	Port   string
	Header http.Header
}

// Proxy is an HTTP proxy that does nothing but CONNECT, and that only to the loopback ports which it is told of.
// It never looks at the host that a client names.
type Proxy struct {
	// Address is its host and port.
	Address string
	Close   func()

	mu       sync.Mutex
	ports    []string
	guarded  bool
	requests []ProxyRequest
}

// OpenProxy starts a proxy that refuses every request with 403.
func OpenProxy() (*Proxy, error) {
	socket, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	p := &Proxy{Address: socket.Addr().String()}
	p.Close = acceptAll(socket, p.serve)
	return p, nil
}

// Allow opens the way to a port of the harness.
func (p *Proxy) Allow(port string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ports = append(p.ports, port)
}

// DemandCredentials has the proxy answer 407 to a request that has none. It takes any.
func (p *Proxy) DemandCredentials() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.guarded = true
}

// Requests returns those so far. Each is there before the client has its answer.
func (p *Proxy) Requests() []ProxyRequest {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// record returns the status that a request is due.
func (p *Proxy) record(request ProxyRequest) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) < maxProxyRequests {
		p.requests = append(p.requests, request)
	}
	switch {
	case p.guarded && request.Header.Get("Proxy-Authorization") == "":
		return http.StatusProxyAuthRequired
	case request.Verb != http.MethodConnect || !slices.Contains(p.ports, request.Port):
		return http.StatusForbidden
	}
	return http.StatusOK
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	head := bufio.NewReader(io.LimitReader(client, maxHeadBytes))
	first, err := head.Peek(1)
	if err != nil {
		return
	}
	if spoken := map[byte]string{22: SpokeTLS, 4: SpokeSOCKS, 5: SpokeSOCKS}[first[0]]; spoken != "" {
		p.record(ProxyRequest{Verb: spoken})
		return
	}
	request, err := http.ReadRequest(head)
	if err != nil {
		return
	}
	answer := func(status int, fields string) {
		_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s\r\n%s\r\n", status, http.StatusText(status), fields)
	}
	const refusal = "Proxy-Authenticate: Basic realm=\"proxy\"\r\nContent-Length: 0\r\nConnection: close\r\n"
	if status := p.record(ProxyRequest{Verb: request.Method, Port: request.URL.Port(),
		Header: request.Header}); status != http.StatusOK {
		answer(status, refusal)
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", request.URL.Port()))
	if err != nil {
		answer(http.StatusBadGateway, refusal)
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	answer(http.StatusOK, "")
	go func() {
		defer func() { _ = errors.Join(client.Close(), server.Close()) }()
		_, _ = io.Copy(server, io.MultiReader(io.LimitReader(head, int64(head.Buffered())), client))
	}()
	_, _ = io.Copy(client, server)
}
