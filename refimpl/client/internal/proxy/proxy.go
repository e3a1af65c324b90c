// Package proxy chooses an HTTP proxy and opens CONNECT tunnels through it.
package proxy

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http/httpproxy"

	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/loopback"
)

const maxHeadBytes = 64 << 10

// Proxy is a plain HTTP proxy.
type Proxy struct {
	// Address is its host and port, which is all that may be logged.
	Address string
	user    *url.Userinfo
}

// Choose returns the proxy for a host and port, or nil to connect directly. A given URL goes before the environment,
// and getenv may be nil. An error names the source of an unusable URL, and never its value.
func Choose(given string, getenv func(string) string, address string, secure bool) (*Proxy, error) {
	if given != "" {
		return parse(given, "the proxy option")
	}
	host, _, _ := net.SplitHostPort(address)
	// Under CGI, the Proxy header of a web request arrives as HTTP_PROXY.
	if getenv == nil || loopback.Host(host) || !secure && getenv("REQUEST_METHOD") != "" ||
		exempt(cmp.Or(getenv("no_proxy"), getenv("NO_PROXY")), address) {
		return nil, nil
	}
	name := "http_proxy"
	if secure {
		name = "https_proxy"
	}
	for _, variable := range []string{name, strings.ToUpper(name)} {
		if value := getenv(variable); value != "" {
			return parse(value, variable)
		}
	}
	return nil, nil
}

// exempt borrows the no_proxy matcher of httpproxy, which would pass over an unusable proxy URL in silence.
func exempt(list, address string) bool {
	config := httpproxy.Config{HTTPProxy: "http://proxy.invalid", NoProxy: list}
	chosen, err := config.ProxyFunc()(&url.URL{Scheme: "http", Host: address})
	return chosen == nil && err == nil
}

func parse(text, source string) (*Proxy, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	// After an unescaped / ? or # in a password, what parses as the host is a part of the credentials.
	if err != nil || parsed.Scheme != "http" || parsed.Hostname() == "" || strings.ContainsAny(parsed.Hostname(), "[]") ||
		len(parsed.Path) > 1 || parsed.RawQuery+parsed.Fragment != "" {
		return nil, fmt.Errorf("%s is not a proxy URL of the form http://[user:password@]host[:port]", source)
	}
	return &Proxy{Address: net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "80")), user: parsed.User}, nil
}

// Tunnel turns a connection to the proxy into one to address. It closes the connection if that fails.
func (p *Proxy) Tunnel(ctx context.Context, socket net.Conn, address string) error {
	detach := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err := p.connect(socket, address)
	if !detach() {
		return context.Cause(ctx)
	}
	if err != nil {
		_ = socket.Close()
		return fmt.Errorf("the proxy %s: %w", p.Address, err)
	}
	return nil
}

func (p *Proxy) connect(socket net.Conn, address string) error {
	if !httpguts.ValidHostHeader(address) {
		return errors.New("the server's host cannot stand in a request")
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address,
		Header: http.Header{}}
	if p.user != nil {
		password, _ := p.user.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(p.user.Username()+":"+password)))
	}
	if err := request.Write(socket); err != nil {
		return err
	}
	head := bufio.NewReader(io.LimitReader(bytewise{socket}, maxHeadBytes))
	for {
		response, err := http.ReadResponse(head, request)
		switch {
		case err != nil:
			// The parser's error would quote the proxy, which knows the credentials.
			return errors.New("no well-formed answer to CONNECT")
		case response.StatusCode/100 == 2:
			return nil
		case response.StatusCode/100 != 1:
			return fmt.Errorf("CONNECT got HTTP status %d", response.StatusCode)
		}
	}
}

// bytewise keeps a buffered reader from taking the first bytes of the tunnel along with the head.
type bytewise struct{ io.Reader }

func (b bytewise) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(len(p), 1)]) }
