package server

import (
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// page is a web page as the Fetch standard confines it: https://fetch.spec.whatwg.org/#http-cors-protocol.
type page struct {
	t      *harness.T
	at     entrance
	origin string
	// cookies is set if the page has the browser add its user's credentials, for which no wildcard counts.
	cookies bool
	asked   map[string]message.Reply
}

func newPage(t *harness.T, at entrance, origin string) *page {
	return &page{t: t, at: at, origin: origin, asked: map[string]message.Reply{}}
}

// preflight asks for one header at most, since some servers turn the whole down for one that they do not allow.
func (p *page) preflight(verb, header string) message.Reply {
	if reply, known := p.asked[verb+header]; known {
		return reply
	}
	s := p.at.overHTTP().connect(p.t, message.V20250326, false)
	defer s.Close()
	r := s.Bodiless(http.MethodOptions).WithHeader("Accept", "*/*").WithHeader("Origin", p.origin).
		WithHeader("Access-Control-Request-Method", verb).
		WithHeader("Access-Control-Request-Headers", strings.ToLower(header))
	if own := p.t.Server().Endpoint().URL; p.at.path == own.Path {
		r.Path = own.RequestURI()
	}
	p.asked[verb+header] = tryBriefly(p.t, s, r)
	return p.asked[verb+header]
}

func (p *page) passes(preflight message.Reply) bool {
	return preflight.Status >= http.StatusOK && preflight.Status < http.StatusMultipleChoices && p.mayRead(preflight.Header)
}

func (p *page) mayRead(header http.Header) bool {
	allowed := strings.Join(header.Values("Access-Control-Allow-Origin"), ", ")
	if p.cookies {
		return allowed == p.origin && header.Get("Access-Control-Allow-Credentials") == "true"
	}
	return allowed == p.origin || allowed == "*"
}

func (p *page) mayReadHeader(header http.Header, name string) bool {
	return listsItem(header, "Access-Control-Expose-Headers", func(item string) bool {
		return strings.EqualFold(item, name) || item == "*" && !p.cookies
	})
}

func (p *page) maySend(name string) bool {
	reply := p.preflight(http.MethodPost, name)
	return p.passes(reply) && listsItem(reply.Header, "Access-Control-Allow-Headers", func(item string) bool {
		return strings.EqualFold(item, name) || item == "*" && !p.cookies && !strings.EqualFold(name, "Authorization")
	})
}

// mayDelete compares letter case, as browsers do for methods.
func (p *page) mayDelete() bool {
	reply := p.preflight(http.MethodDelete, "")
	return p.passes(reply) && listsItem(reply.Header, "Access-Control-Allow-Methods", func(item string) bool {
		return item == http.MethodDelete || item == "*" && !p.cookies
	})
}

// restrict leaves of a request what the page gets past the browser. Plain text needs no preflight.
func (p *page) restrict(r *asclient.Request) *asclient.Request {
	offered := p.passes(p.preflight(http.MethodPost, "Content-Type"))
	for _, field := range r.Header {
		switch name := http.CanonicalHeaderKey(field.Name); {
		case name == "Accept" || name == "Origin" || name == "Host" || p.cookies && isAmbient(field):
		case offered && p.maySend(name):
		case name == "Content-Type":
			r.WithHeader(name, "text/plain; application/json")
		default:
			r.WithHeader(name, "")
		}
	}
	return r
}

// isAmbient reports a credential that a browser adds by itself.
func isAmbient(field wire.Field) bool {
	return strings.EqualFold(field.Name, "Cookie") ||
		strings.EqualFold(field.Name, "Authorization") && strings.HasPrefix(strings.ToLower(field.Value), "basic ")
}

func listsItem(header http.Header, name string, wanted func(string) bool) bool {
	for item := range strings.SplitSeq(strings.Join(header.Values(name), ","), ",") {
		if wanted(strings.TrimSpace(item)) {
			return true
		}
	}
	return false
}
