package client

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// proxyFixture is a proxy with a server behind it.
type proxyFixture struct {
	t      *harness.T
	proxy  *listen.Proxy
	client *contract.Client
	server *url.URL
	// secret is the part of the password that needs no escaping, and basic the credentials as a header has them.
	secret, basic string
}

const (
	proxyUser           = "ada"
	proxyPasswordSuffix = "@:/"
)

func newProxyFixture(t *harness.T) *proxyFixture {
	proxy := orPanic(listen.OpenProxy())
	t.Cleanup(proxy.Close)
	secret := t.Secret(secretStem)
	return &proxyFixture{t: t, proxy: proxy, secret: secret,
		basic: t.Secret(base64.StdEncoding.EncodeToString([]byte(proxyUser + ":" + secret + proxyPasswordSuffix)))}
}

func (p *proxyFixture) url() string { return "http://" + p.proxy.Address }

func (p *proxyFixture) urlWithPassword(scheme string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword(proxyUser, p.secret+proxyPasswordSuffix),
		Host: p.proxy.Address}).String()
}

func (p *proxyFixture) reveals(text string) bool {
	return strings.Contains(text, p.secret) || strings.Contains(text, p.basic)
}

func (p *proxyFixture) hasCredentials(request listen.ProxyRequest) bool {
	scheme, value, _ := strings.Cut(request.Header.Get("Proxy-Authorization"), " ")
	return strings.EqualFold(scheme, "Basic") && value == p.basic
}

// variables returns entries of the environment that name the proxy.
func (p *proxyFixture) variables(names ...string) (entries []string) {
	for _, name := range names {
		entries = append(entries, name+"="+p.url())
	}
	return entries
}

// allow lets the proxy reach a URL of the harness.
func (p *proxyFixture) allow(address string) *url.URL {
	parsed := orPanic(url.Parse(address))
	p.proxy.Allow(parsed.Port())
	return parsed
}

func (p *proxyFixture) open(secure *listen.TLS, environment ...string) {
	p.client = p.t.Driver().UnconnectedOver(secure, environment...)
	p.server = p.allow(p.client.URL())
}

// openUnreachable opens a server to which the proxy refuses a tunnel.
func (p *proxyFixture) openUnreachable() {
	p.client = p.t.Driver().UnconnectedOver(tlsWith(listen.Chain{}))
}

// farServer returns the members of connect that name the server by a host that is not loopback.
func (p *proxyFixture) farServer() object {
	return object{"url": onFarHost(p.client.URL()), "hosts": farHosts}
}

func (p *proxyFixture) call(connection object) message.ClientOutcome {
	p.client.LogPeer("a proxy listens at " + p.proxy.Address)
	return connectAndCall(p.client, connection)
}

// requests returns what the proxy has got, and puts that in the wire log.
func (p *proxyFixture) requests() []listen.ProxyRequest {
	requests := p.proxy.Requests()
	for _, request := range requests {
		p.client.LogPeer(strings.TrimSpace("the proxy got " + request.Verb + " " + request.Port))
	}
	return requests
}

func (p *proxyFixture) expectDirect(outcome message.ClientOutcome) {
	if p.t.Prefer(p.requests()).To(BeEmpty(), "the client used the proxy") {
		given(p.t, outcome)
		p.t.Observe("the client connected directly")
	}
}

func (p *proxyFixture) expectTunnel(outcome message.ClientOutcome) {
	requests := p.requests()
	if len(requests) == 0 {
		p.expectNoBypass()
	}
	others := where(requests, func(request listen.ProxyRequest) bool { return request.Verb != http.MethodConnect })
	if p.t.Prefer(others).To(BeEmpty(), "the proxy got a %s, not a CONNECT", quote(common.FirstOf(others).Verb)) {
		p.t.Expect(outcome).To(BeDelivered())
		p.t.Observe("the client used a tunnel")
	}
}

// expectNoBypass is for a server that the proxy does not lead to.
func (p *proxyFixture) expectNoBypass() {
	p.t.Require(p.client.Seen()).To(BeEmpty(), "the client reached the server without the proxy")
}
