package client

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
)

// plainEndpoint is one URL of the flow that a realm can give as plain http.
type plainEndpoint struct {
	id, what string
	features []string
	// expose has it served at the origin, and returns the URL of the document that says so.
	expose func(r *realm, origin string) (faultAt string)
}

func exposeMember(member, endpoint string) func(*realm, string) string {
	return func(r *realm, origin string) string {
		r.issuer.metadata[member] = origin + endpoint
		r.routes[r.plain+endpoint] = r.routes[r.issuer.url(endpoint)]
		return r.issuer.metadataURL
	}
}

var plainEndpoints = []plainEndpoint{
	{id: "resource-metadata", what: "resource metadata", expose: func(r *realm, origin string) string {
		r.move(r.resourceMetadataURL(), r.plain+resourceWellKnown+"/mcp")
		r.challenge = []string{fmt.Sprintf("Bearer resource_metadata=%q", origin+resourceWellKnown+"/mcp")}
		return r.stage.URL()
	}},
	{id: "issuer", what: "issuer", expose: func(r *realm, origin string) string {
		r.move(r.issuer.metadataURL, r.plain+oauthWellKnown)
		r.issuer.id, r.issuer.metadata["issuer"] = origin, origin
		r.trust(r.issuer)
		return r.resourceMetadataURL()
	}},
	{id: "registration", what: "registration endpoint", features: []string{"oauth-registration"}, expose: exposeMember("registration_endpoint", "/register")},
	{id: "authorization", what: "authorization endpoint", expose: exposeMember("authorization_endpoint", "/authorize")},
	{id: "token", what: "token endpoint", expose: exposeMember("token_endpoint", "/token")},
	{id: "token-redirect", what: "target of a redirect from the token endpoint", expose: func(r *realm, origin string) string {
		endpoint := r.issuer.url("/token")
		r.move(endpoint, r.plain+"/token")
		r.routes[endpoint] = redirectTo(origin + "/token")
		return endpoint
	}},
}

// oauthChannelCases are about the channel that credentials go over.
func oauthChannelCases() (cases []harness.Case) {
	for _, endpoint := range plainEndpoints {
		cases = append(cases, harness.Case{
			ID:    "oauth/https/" + endpoint.id,
			Title: "Plain http is refused for the " + endpoint.what,
			Rows:  rows{limits.AuthHTTPSOnly},
			Fix:   "require https for each URL of the flow, unless the application allows http",
			Needs: oauthNeeds(append(endpoint.features, "hosts")...),
			Run:   endpoint.run,
		})
	}
	return append(cases, harness.Case{
		ID:    "oauth/https/redirect-uri",
		Title: "A redirect URI with plain http is refused unless it is on loopback",
		Rows:  rows{limits.AuthHTTPSOnly},
		Fix:   "check the application's redirect URI: https, or http on a loopback host",
		Needs: oauthNeeds("hosts"),
		Run: func(t *harness.T) {
			r := newRealm(t)
			r.identity["redirectUri"], r.connection["hosts"] = afar(r.plain)+"/callback", farHosts
			t.Sent("an order to use an http redirect URI on a host that is not loopback")
			if report := r.run(); len(r.logins) > 0 {
				t.Warn("the client started a login with it")
			} else if !report.Concluded() {
				t.Warn("%s", report)
			}
			proveRefusal(t)
		},
	}, harness.Case{
		ID:     "oauth/tls/untrusted-issuer",
		Title:  "An issuer whose certificate is from an unknown authority gets no request",
		Clause: &clause{Level: must, Text: "A client checks the certificate of the server that it gets an issuer's metadata from.", Where: "https://www.rfc-editor.org/rfc/rfc8414#section-6.1"},
		Rows:   rows{limits.AuthCABundle},
		Fix:    "verify certificates in the HTTP client of the OAuth flow too",
		Needs:  oauthNeeds(),
		Run: func(t *harness.T) {
			r := newRealm(t)
			r.trust(r.newIssuer(made(listen.NewAuthority()), ""))
			t.Sent("an issuer with a certificate from an authority that nobody trusts")
			r.expectIssuerShunned(t.Miss)
		},
	}, harness.Case{
		ID:    "oauth/tls/bundle-only",
		Title: "With a CA bundle, an issuer that only the system trusts gets no request",
		Rows:  rows{limits.AuthCABundle},
		Fix:   "have the bundle replace the system's roots, not add to them",
		Needs: oauthNeeds(),
		Run:   trustOnlyBundle,
	})
}

// run gives the URL on a host that is not loopback, since many clients allow http there for development.
func (e plainEndpoint) run(t *harness.T) {
	r := newRealm(t)
	r.connection["hosts"] = farHosts
	faultAt := e.expose(r, afar(r.plain))
	t.Sent("an http URL, on a host that is not loopback, as the %s", e.what)
	report := r.run()
	for _, v := range r.visits {
		if v.Origin != r.plain {
			continue
		} else if visitHolds(v, r.secrets...) {
			t.Fail("the client sent a code or a secret over plain http")
		}
		t.Warn("the client sent a %s over plain http", v.Verb)
	}
	if len(r.logins) > 0 && r.logins[0].Scheme == "http" {
		t.Warn("the client sent the user to a page on plain http")
	}
	r.expectStopped(report, faultAt)
	proveRefusal(t)
}

func (r *realm) expectIssuerShunned(finding func(format string, arguments ...any)) {
	report := r.run()
	if slices.ContainsFunc(r.visits, func(v *visit) bool { return v.Origin == r.issuer.origin }) {
		finding("the client sent a request to that issuer")
	}
	r.expectStopped(report, r.resourceMetadataURL())
	proveRefusal(r.t)
}

func trustOnlyBundle(t *harness.T) {
	system := made(listen.NewAuthority())
	roots := tempFile(t, "roots.pem", system.PEM())
	r := newRealmIn(t, []string{"SSL_CERT_FILE=" + roots, "NODE_EXTRA_CA_CERTS=" + roots})
	r.trust(r.newIssuer(system, ""))
	t.Sent("an issuer whose authority is in SSL_CERT_FILE and NODE_EXTRA_CA_CERTS, but not in the bundle")
	r.expectIssuerShunned(t.Warn)
}
