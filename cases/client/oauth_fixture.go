package client

import (
	"cmp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/listen"
)

const (
	resourceWellKnown = "/.well-known/oauth-protected-resource"
	oauthWellKnown    = "/.well-known/oauth-authorization-server"
	openIDWellKnown   = "/.well-known/openid-configuration"

	readsDocuments = "client_id_metadata_document_supported"

	// farHost is not spelled as loopback, yet no client can leave the machine by it or look it up. The member hosts
	// of connect turns it into 127.0.0.1.
	farHost = "0.0.0.0"

	// officialAuthTool is the one that clients of the official suite call in its scenarios on authorization.
	officialAuthTool = "test-tool"
)

var farHosts = object{farHost: "127.0.0.1"}

// onFarHost returns a URL of the harness under farHost.
func onFarHost(address string) string { return strings.Replace(address, "127.0.0.1", farHost, 1) }

// oauthFixture is a protected server with its issuer and its user. It starts out correct, and lets each flaw of
// a client pass, so that every flaw is found by its own case only.
type oauthFixture struct {
	t      *harness.T
	setUps []func(*oauthFixture)
	client *contract.Client
	// authority is nil under the official contract, which has no way to name one: all is then in the clear.
	authority *listen.Authority
	// issuer is the one that the server names, and issuers holds all by their origin.
	issuer  *scriptedIssuer
	issuers map[string]*scriptedIssuer
	// plain is the origin of a site in the clear. Like the server and each issuer, it serves every route.
	plain string
	// identity is the member oauth of connect, and connection holds further members.
	identity, connection object
	// provider is the user's identity provider, and assertion the ID token or the workload's JWT, if the client has one.
	provider  *scriptedIssuer
	assertion string

	web     *router
	server  *protectedServer
	user    *scriptedUser
	secrets *secretStore
}

// newOAuthFixture opens a fixture around a new client. Each set-up says in what way the client comes by its id.
func newOAuthFixture(t *harness.T, setUps ...func(*oauthFixture)) *oauthFixture {
	return newOAuthFixtureIn(t, nil, setUps...)
}

// newOAuthFixtureIn is newOAuthFixture for a driver that has further entries in its environment.
func newOAuthFixtureIn(t *harness.T, environment []string, setUps ...func(*oauthFixture)) *oauthFixture {
	f := &oauthFixture{t: t, setUps: setUps, issuers: map[string]*scriptedIssuer{}, connection: object{},
		web: &router{routes: map[string]func(*httpRequest){}}, secrets: &secretStore{t: t}}
	f.user = &scriptedUser{secrets: f.secrets, issuerAt: f.issuerAt}
	if !t.Driver().PlaysScenarios() {
		f.authority = orPanic(listen.NewAuthority())
	}
	f.client = t.Driver().UnconnectedOver(tlsUnder(f.authority), environment...)
	if t.Driver().PlaysScenarios() {
		f.client.Tools = []object{{"name": officialAuthTool, "inputSchema": object{"type": "object"}}}
	}
	f.server = protect(f.client, f.web)
	f.plain = f.client.Site(nil, f.web.route)
	f.trust(f.newIssuer(f.authority, ""))
	f.identity = object{"redirectUri": f.plain + "/callback"}
	switch {
	case t.Driver().Declares("oauth-registration"):
	case t.Driver().Declares("oauth-credentials"):
		f.preregister()
	case t.Driver().Declares("oauth-metadata-url"):
		f.offerMetadataURL()
	}
	for _, setUp := range setUps {
		setUp(f)
	}
	return f
}

func tlsUnder(authority *listen.Authority) *listen.TLS {
	if authority == nil {
		return nil
	}
	return orPanic(authority.Serve(listen.Chain{}))
}

// issuerAt lets a client that has missed a change of issuer still hear from the one that it asked.
func (f *oauthFixture) issuerAt(origin string) string { return cmp.Or(f.issuers[origin], f.issuer).id }

// trust makes an issuer the server's only one. Credentials that the application holds are from there.
func (f *oauthFixture) trust(issuer *scriptedIssuer) {
	f.issuer, f.server.metadata["authorization_servers"] = issuer, []string{issuer.id}
	if f.identity["issuer"] != nil {
		f.identity["issuer"] = issuer.id
	}
}

func (f *oauthFixture) preregister() {
	f.identity["clientId"], f.identity["clientSecret"] = "preregistered", f.secrets.mint()
	f.identity["issuer"] = f.issuer.id
}

// withoutUser leaves the client with a secret and no user.
func (f *oauthFixture) withoutUser() {
	f.identity = object{}
	f.preregister()
}

func (f *oauthFixture) requireRegistration() { delete(f.issuer.metadata, readsDocuments) }

func (f *oauthFixture) offerMetadataURL() {
	address := f.client.Origin() + "/client.json"
	f.identity["metadataUrl"] = address
	f.web.publish(address, object{"client_id": address, "client_name": "mcp-conform",
		"redirect_uris": []any{f.identity["redirectUri"]}})
}
