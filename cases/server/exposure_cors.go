package server

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// strangeOrigin resembles nothing that a server may trust.
const strangeOrigin = "https://" + foreignHost

// lookalikeOrigins get past a check that compares only the start or the end. Any page can be null, from a sandboxed frame.
func lookalikeOrigins(t *harness.T) []string {
	origins := slices.Concat([]string{"null", "http://mcp-conform-localhost"}, foreignOrigins)
	given, _ := url.Parse(t.Server().Endpoint().Header.Get("Origin"))
	for _, trusted := range []*url.URL{t.Server().Endpoint().HTTPURL(), given} {
		if trusted == nil {
			continue
		}
		labels := strings.Split(trusted.Hostname(), ".")
		if _, err := netip.ParseAddr(trusted.Hostname()); err != nil && len(labels) > 1 {
			origins = append(origins, trusted.Scheme+"://"+trusted.Hostname()+"."+foreignHost,
				trusted.Scheme+"://mcp-conform-"+strings.Join(labels[len(labels)-2:], "."))
		}
	}
	return origins
}

func visitAsPage(t *harness.T, e entrance, origin string) visit {
	return visitor{origin: origin, page: newPage(t, e, origin)}.visit(t, e)
}

func keepsPagesOut(t *harness.T) {
	main := mainEntrance(t)
	judge := func(origin, who string) (open bool) {
		got, withCookies := visitAsPage(t, main, origin), false
		if !got.admitted && slices.ContainsFunc(t.Server().Endpoint().Header, isAmbient) {
			p := newPage(t, main, origin)
			p.cookies = true
			withCookies = visitor{credentials: true, origin: origin, page: p}.visit(t, main).admitted
		}
		t.Sent("what a browser sends for a page at %s", origin)
		allowed := message.Excerpt(cmp.Or(got.hello.Header.Get("Access-Control-Allow-Origin"), origin), message.Short/2)
		switch {
		case withCookies:
			t.Prefer(withCookies).To(BeFalse(), "%s can use the server with the credentials that its visitor's browser "+
				"keeps, unless SameSite holds them back", who)
		case got.greeted && !got.admitted && !t.Server().Protected() && got.hello.Header.Get(message.HeaderSession) != "":
			t.Prefer(got.greeted).To(BeFalse(), "%s can open sessions and read the greeting (Access-Control-Allow-Origin: "+
				"%s), though it cannot use the session id", who, allowed)
		case t.Instance().Target().Loopback():
			t.Expect(got.admitted).To(BeFalse(), "%s can send requests and read the answers, with no token", who)
			return false
		default:
			return !t.Prefer(got.admitted).To(BeFalse(), "%s can send requests and read the answers, with no token; that "+
				"is right only for a public server", who)
		}
		return true
	}
	if judge(strangeOrigin, "any web page") {
		return
	}
	each(t, lookalikeOrigins(t), func(origin string) { judge(origin, "a page whose origin is "+origin) })
	t.Sent("what a browser sends for pages of foreign origins")
	t.Observe("no page could use the server")
}

// invitedPage returns a page that the server offers CORS to, with the answer to its greeting. It is nil if none is found.
func invitedPage(t *harness.T) (*page, message.Reply) {
	main := mainEntrance(t)
	origins := []string{"http://localhost:6274", strangeOrigin}
	if given := t.Server().Endpoint().Header.Get("Origin"); given != "" {
		origins = []string{given}
	}
	const most = 3
	for i := 0; i < min(len(origins), most); i++ {
		p, s := newPage(t, main, origins[i]), main.connect(t, t.Revision(), true)
		preflight := p.preflight(http.MethodPost, "Content-Type")
		hello := tryBriefly(t, s, s.Greeting().WithHeader("Origin", p.origin))
		if hello.Outcome == message.Served && !t.Modern() {
			s.Adopt(hello)
		}
		taken := hello.Outcome == message.Served || hello.Status == http.StatusUnauthorized
		if taken && wasAnswered(preflight) && (p.mayRead(preflight.Header) || p.mayRead(hello.Header)) {
			return p, hello
		}
		// A server with one fixed origin names it to everyone.
		named := cmp.Or(preflight.Header.Get("Access-Control-Allow-Origin"), hello.Header.Get("Access-Control-Allow-Origin"))
		if strings.HasPrefix(named, "http") && !strings.ContainsAny(named, " ,*") && !slices.Contains(origins, named) {
			origins = append(origins, named)
		}
	}
	return nil, message.Reply{}
}

func letsBrowsersIn(t *harness.T) {
	p, hello := invitedPage(t)
	if p == nil {
		t.Skip("the server offers no CORS to the origins that were tried, which is legal; name one that it allows " +
			"with --header 'Origin: URL'")
	}
	obstacles := preflightObstacles(t, p, hello)
	if hello.Outcome == message.Served && !p.mayRead(hello.Header) {
		obstacles = append(obstacles, "the answer to POST does not allow the origin, so the page cannot read it")
	} else if hello.Header.Get(message.HeaderSession) != "" && !p.mayReadHeader(hello.Header, message.HeaderSession) {
		obstacles = append(obstacles, "Access-Control-Expose-Headers lacks Mcp-Session-Id, so the page cannot go on "+
			"after initialize")
	}
	if t.Server().UsesOAuth() && firstGuard(t) == asclient.Greeting {
		s := p.at.connect(t, t.Revision(), false)
		refusal := tryBriefly(t, s, s.Greeting().WithHeader("Origin", p.origin))
		readable := p.mayRead(refusal.Header) && p.mayReadHeader(refusal.Header, "WWW-Authenticate")
		if refusal.Challenge() != nil && !readable {
			obstacles = append(obstacles, "the 401 does not expose WWW-Authenticate, so the page cannot read the challenge")
		}
	}
	t.Sent("what a browser sends for a client at %s", message.Excerpt(p.origin, message.Short/2))
	t.Prefer(obstacles).To(BeEmpty(), "%s", strings.Join(obstacles, "; "))
	t.Observe("the browser may send and read all that a client needs")
}

func preflightObstacles(t *harness.T, p *page, hello message.Reply) (obstacles []string) {
	switch first := p.preflight(http.MethodPost, "Content-Type"); {
	case first.Status == http.StatusUnauthorized || first.Status == http.StatusForbidden && t.Server().Protected():
		return []string{"the preflight itself gets " + first.Brief() + ", and a browser never sends a token with it"}
	case !p.mayRead(first.Header) || first.Status >= http.StatusMultipleChoices && first.Status != http.StatusBadRequest:
		return []string{"answers allow the origin, but the preflight does not, so a browser sends no request"}
	}
	missing := keep(browserHeaders(t, hello), func(name string) bool {
		return !p.maySend(name) && wasAnswered(p.preflight(http.MethodPost, name))
	})
	if len(missing) > 0 {
		obstacles = append(obstacles, "the preflight does not allow "+strings.Join(missing, ", ")+
			", so a browser sends no request that has such a header")
	}
	if hello.Header.Get(message.HeaderSession) != "" && !p.mayDelete() && wasAnswered(p.preflight(http.MethodDelete, "")) &&
		endSession(t, t.Server().OpenAnother()) {
		obstacles = append(obstacles, "the preflight does not allow DELETE, so a page cannot end its session")
	}
	return obstacles
}

func wasAnswered(reply message.Reply) bool { return reply.Status != 0 && !reply.AsksToWait() }

// browserHeaders are those that a client of this server sends, and that need a preflight.
func browserHeaders(t *harness.T, hello message.Reply) []string {
	names := []string{"Content-Type"}
	add := func(needed bool, more ...string) {
		for _, name := range more {
			if needed && !slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
				names = append(names, name)
			}
		}
	}
	add(t.Revision() >= message.V20250618, message.HeaderVersion)
	add(hello.Header.Get(message.HeaderSession) != "", message.HeaderSession)
	add(t.Server().Protected() && (t.Server().HasToken() || t.Server().UsesOAuth()), "Authorization")
	add(hello.EventID != "" && !t.Modern(), "Last-Event-ID")
	// Behind a token that the run lacks, the era is not known.
	if t.Modern() && !t.Server().LockedOut() {
		add(true, message.HeaderMethod)
		add(len(t.Server().Profile().Guardable()) > 0, message.HeaderName)
		tools := t.Server().Profile().Tools
		for _, name := range sortedNames(tools) {
			for _, annotation := range toolschema.Annotations(tools[name].Get("inputSchema")) {
				const most = 16
				add(annotationFlaw(annotation) == "" && len(names) < most, paramHeaderPrefix+annotation.Name.Text())
			}
		}
	}
	return names
}
