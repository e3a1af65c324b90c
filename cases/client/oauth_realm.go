package client

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	resourceWellKnown = "/.well-known/oauth-protected-resource"
	oauthWellKnown    = "/.well-known/oauth-authorization-server"
	openIDWellKnown   = "/.well-known/openid-configuration"

	readsDocuments = "client_id_metadata_document_supported"

	// maxRealmVisits is how many requests one realm serves.
	maxRealmVisits = 500
	// keptVisitBytes is the most that is kept of the body of each.
	keptVisitBytes = 16 * kib

	// farHost is not spelled as loopback, yet no client can leave the machine by it or look it up. The member hosts
	// of connect turns it into 127.0.0.1.
	farHost = "0.0.0.0"

	// officialAuthTool is the one that clients of the official suite call in its scenarios on authorization.
	officialAuthTool = "test-tool"
)

var farHosts = object{farHost: "127.0.0.1"}

// afar returns a URL of the harness under farHost.
func afar(address string) string { return strings.Replace(address, "127.0.0.1", farHost, 1) }

type visit = harness.Visit

// realm is a protected server with its issuer and its user. It starts out in order, and lets each flaw of a client
// pass, so that every flaw is found by its own case only.
type realm struct {
	t      *harness.T
	setUps []func(*realm)
	stage  *harness.Stage
	// authority is nil under the official contract, which has no way to name one: all is then in the clear.
	authority *listen.Authority
	// issuer is the one that the server names, and issuers holds all by their origin.
	issuer  *playedIssuer
	issuers map[string]*playedIssuer
	// plain is the origin of a site in the clear. Like the server and each issuer, it serves every route.
	plain string
	// routes holds what answers a URL.
	routes map[string]func(*visit)

	// identity is the member oauth of connect, and connection holds further members.
	identity, connection object
	// resource is the server's metadata, and challenge its WWW-Authenticate fields.
	resource  object
	challenge []string
	// valid holds the access tokens that the server takes.
	valid []string
	// lacks gives the scope that a request with a valid token still needs, or "".
	lacks func(*visit) string
	// respond changes each authorization response.
	respond func(url.Values)
	// atCall runs once, as the first tools/call with a valid token arrives.
	atCall func()
	// admitted is set once the server has let a request in since then.
	admitted bool

	// visits holds every request, logins each page that the user was sent to, and secrets all that was given out.
	visits  []*visit
	logins  []*url.URL
	secrets []string
}

// newRealm opens a realm on a new stage. Each set-up says in what way the client comes by its id.
func newRealm(t *harness.T, setUps ...func(*realm)) *realm { return newRealmIn(t, nil, setUps...) }

// newRealmIn is newRealm for a driver that has further entries in its environment.
func newRealmIn(t *harness.T, environment []string, setUps ...func(*realm)) *realm {
	r := &realm{t: t, setUps: setUps, issuers: map[string]*playedIssuer{}, routes: map[string]func(*visit){}, connection: object{}}
	if !t.UnderOfficialContract() {
		r.authority = made(listen.NewAuthority())
	}
	r.stage = t.StageOver(tlsUnder(r.authority), environment...)
	if t.UnderOfficialContract() {
		r.stage.Tools = []object{{"name": officialAuthTool, "inputSchema": object{"type": "object"}}}
	}
	r.stage.Guard(r.admit)
	r.plain = r.stage.Site(nil, r.route)
	r.issuer = r.newIssuer(r.authority, "")
	r.resource = object{"resource": r.stage.URL()}
	r.trust(r.issuer)
	r.publish(r.resourceMetadataURL(), r.resource)
	r.challengeWith("")
	r.identity = object{"redirectUri": r.plain + "/callback"}
	switch {
	case t.Declares("oauth-registration"):
	case t.Declares("oauth-credentials"):
		r.preregister()
	case t.Declares("oauth-metadata-url"):
		r.offerMetadataURL()
	}
	for _, setUp := range setUps {
		setUp(r)
	}
	return r
}

func tlsUnder(authority *listen.Authority) *listen.TLS {
	if authority == nil {
		return nil
	}
	return made(authority.Serve(listen.Chain{}))
}

func (r *realm) resourceMetadataURL() string { return r.stage.Origin() + resourceWellKnown + "/mcp" }

// challengeWith has the server name its metadata in a 401, and a scope if there is one.
func (r *realm) challengeWith(scope string) {
	r.challenge = []string{fmt.Sprintf("Bearer resource_metadata=%q", r.resourceMetadataURL())}
	if scope != "" {
		r.challenge[0] += fmt.Sprintf(", scope=%q", scope)
	}
}

// trust makes an issuer the server's only one. Credentials that the application holds are from there.
func (r *realm) trust(issuer *playedIssuer) {
	r.issuer, r.resource["authorization_servers"] = issuer, []string{issuer.id}
	if r.identity["issuer"] != nil {
		r.identity["issuer"] = issuer.id
	}
}

func (r *realm) preregister() {
	r.identity["clientId"], r.identity["clientSecret"], r.identity["issuer"] = "preregistered", r.newSecret(), r.issuer.id
}

// actAlone leaves the client with a secret and no user.
func (r *realm) actAlone() {
	r.identity = object{}
	r.preregister()
}

func (r *realm) requireRegistration() { delete(r.issuer.metadata, readsDocuments) }

func (r *realm) offerMetadataURL() {
	address := r.stage.Origin() + "/client.json"
	r.identity["metadataUrl"] = address
	r.publish(address, object{"client_id": address, "client_name": "mcp-conform", "redirect_uris": []any{r.identity["redirectUri"]}})
}

// secretStem begins every code, token and secret, so that the run has only one text to mask.
var secretStem = rand.Text()

func (r *realm) newSecret() string {
	secret := r.t.Secret(secretStem) + rand.Text()[:8]
	r.secrets = append(r.secrets, secret)
	return secret
}

// publish serves a document as it is at the time of each request.
func (r *realm) publish(address string, document object) {
	r.routes[address] = func(v *visit) { answerVisit(v, http.StatusOK, document) }
}

// move has another URL answer in place of one.
func (r *realm) move(from, to string) {
	handler := r.routes[from]
	delete(r.routes, from)
	r.routes[to] = handler
}

func answerVisit(v *visit, status int, body object, fields ...string) {
	v.Answer(status, wire.Text(encode(body)), fields...)
}

func redirectTo(address string) func(*visit) {
	return func(v *visit) { answerVisit(v, http.StatusTemporaryRedirect, object{}, "Location", address) }
}

func (r *realm) keep(v *visit) bool {
	if len(r.visits) == maxRealmVisits {
		answerVisit(v, http.StatusServiceUnavailable, object{"error": "temporarily_unavailable"})
		return false
	}
	v.Body = slices.Clone(v.Body[:min(len(v.Body), keptVisitBytes)])
	r.visits = append(r.visits, v)
	return true
}

func (r *realm) route(v *visit) {
	switch handler := r.routes[v.Origin+v.Path]; {
	case !r.keep(v):
	case handler == nil:
		answerVisit(v, http.StatusNotFound, object{"error": "not_found"})
	default:
		handler(v)
	}
}

func (r *realm) admit(v *visit) bool {
	if v.Origin+v.Path != r.stage.URL() {
		r.route(v)
		return false
	}
	if change := r.atCall; change != nil && isToolCall(v) && visitHolds(v, r.valid...) {
		r.atCall, r.admitted = nil, false
		change()
	}
	switch {
	case !r.keep(v):
	case r.routes[r.stage.URL()] != nil:
		r.routes[r.stage.URL()](v)
	case !visitHolds(v, r.valid...):
		var fields []string
		for _, challenge := range r.challenge {
			fields = append(fields, "WWW-Authenticate", challenge)
		}
		answerVisit(v, http.StatusUnauthorized, object{"error": "invalid_token"}, fields...)
	case r.lacks != nil && r.lacks(v) != "":
		answerVisit(v, http.StatusForbidden, object{"error": "insufficient_scope"}, "WWW-Authenticate",
			fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q, resource_metadata=%q`, r.lacks(v), r.resourceMetadataURL()))
	default:
		r.admitted = true
		return true
	}
	return false
}

func isToolCall(v *visit) bool { return harness.JSON{Raw: v.Body}.Get("method").Text() == "tools/call" }

// revoke has the server refuse every token so far.
func (r *realm) revoke() { r.valid = nil }

// visitHolds reports whether one of the texts is anywhere in a request, in Basic credentials too.
func visitHolds(v *visit, texts ...string) bool {
	user, password, _ := (&http.Request{Header: v.Header}).BasicAuth()
	return holdsAny(fmt.Sprint(v.Query, v.Header, string(v.Body), user, password), texts)
}

func holdsAny(whole string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(whole, text) })
}

// visitsTo returns the requests for a URL so far.
func (r *realm) visitsTo(address string) []*visit {
	return slices.DeleteFunc(slices.Clone(r.visits), func(v *visit) bool { return v.Origin+v.Path != address })
}
