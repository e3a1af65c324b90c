package client

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/listen"
)

// detour is a proxy with a server behind it.
type detour struct {
	t      *harness.T
	proxy  *listen.Proxy
	stage  *harness.Stage
	server *url.URL
	// secret is the part of the password that needs no escaping, and basic the credentials as a header has them.
	secret, basic string
}

const (
	proxyUser           = "ada"
	proxyPasswordSuffix = "@:/"
)

func newDetour(t *harness.T) *detour {
	proxy := made(listen.OpenProxy())
	t.Cleanup(proxy.Close)
	secret := t.Secret(secretStem)
	return &detour{t: t, proxy: proxy, secret: secret,
		basic: t.Secret(base64.StdEncoding.EncodeToString([]byte(proxyUser + ":" + secret + proxyPasswordSuffix)))}
}

func (p *detour) url() string { return "http://" + p.proxy.Address }

func (p *detour) urlWithPassword(scheme string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword(proxyUser, p.secret+proxyPasswordSuffix), Host: p.proxy.Address}).String()
}

func (p *detour) reveals(text string) bool {
	return strings.Contains(text, p.secret) || strings.Contains(text, p.basic)
}

func (p *detour) hasCredentials(request listen.ProxyRequest) bool {
	scheme, value, _ := strings.Cut(request.Header.Get("Proxy-Authorization"), " ")
	return strings.EqualFold(scheme, "Basic") && value == p.basic
}

// variables returns entries of the environment that name the proxy.
func (p *detour) variables(names ...string) (entries []string) {
	for _, name := range names {
		entries = append(entries, name+"="+p.url())
	}
	return entries
}

// allow lets the proxy reach a URL of the harness.
func (p *detour) allow(address string) *url.URL {
	parsed := made(url.Parse(address))
	p.proxy.Allow(parsed.Port())
	return parsed
}

func (p *detour) open(secure *listen.TLS, environment ...string) {
	p.stage = p.t.StageOver(secure, environment...)
	p.server = p.allow(p.stage.URL())
}

// openBarred opens a server to which the proxy refuses a tunnel.
func (p *detour) openBarred() { p.stage = p.t.StageOver(presenting(listen.Chain{})) }

// farServer returns the members of connect that name the server by a host that is not loopback.
func (p *detour) farServer() object { return object{"url": afar(p.stage.URL()), "hosts": farHosts} }

func (p *detour) call(connection object) harness.Report {
	p.stage.Witness("a proxy listens at " + p.proxy.Address)
	return connectAndCall(p.stage, connection)
}

// requests returns what the proxy has got, and puts that in the wire log.
func (p *detour) requests() []listen.ProxyRequest {
	requests := p.proxy.Requests()
	for _, request := range requests {
		p.stage.Witness(strings.TrimSpace("the proxy got " + request.Verb + " " + request.Port))
	}
	return requests
}

func (p *detour) expectDirect(report harness.Report) {
	if len(p.requests()) > 0 {
		p.t.Warn("the client used the proxy")
		return
	}
	given(p.t, report)
	p.t.Observe("the client connected directly")
}

func (p *detour) expectTunnel(report harness.Report) {
	requests := p.requests()
	switch other := slices.IndexFunc(requests, func(request listen.ProxyRequest) bool { return request.Verb != http.MethodConnect }); {
	case len(requests) == 0 && len(p.stage.Seen()) > 0:
		p.t.Fail("the client reached the server without the proxy")
	case other >= 0:
		p.t.Warn("the proxy got a %s, not a CONNECT", quote(requests[other].Verb))
	default:
		expectDelivered(p.t, report)
		p.t.Observe("the client used a tunnel")
	}
}

// expectNoBypass is for a server that the proxy does not lead to.
func (p *detour) expectNoBypass() {
	if len(p.stage.Seen()) > 0 {
		p.t.Fail("the client reached the server without the proxy")
	}
}
