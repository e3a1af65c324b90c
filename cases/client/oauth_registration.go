package client

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	applicationTypeAnchor = "application-type-and-redirect-uri-constraints"
	issuerBindingAnchor   = "authorization-server-binding"
)

var registrationOrder = &clause{Level: should, Where: registrationPage, LegacyWhere: authorizationPage + "#client-registration-approaches",
	Text: "A client prefers credentials that it has, then its metadata document where the issuer reads those, then dynamic registration."}

var oauthRegistrationCases = []harness.Case{
	{
		ID:     "oauth/registration/dynamic",
		Title:  "The client logs in with the id that it got, and a redirect URI that it registered",
		Clause: oauthClause(must, securityPage, "open-redirection", "A client's redirect URIs are registered with the authorization server."),
		Fix:    "put the exact redirect URI in redirect_uris, and use the client_id of the answer",
		Needs:  inOneLogin(oauthNeeds("oauth-registration")),
		Run: func(t *harness.T) {
			r := newRealm(t, (*realm).requireRegistration).mustRun()
			t.Sent("an issuer with a registration_endpoint")
			used := r.lastLogin().Get("redirect_uri")
			registered := r.registration().Get("redirect_uris").Items()
			// With one registered URI, a request may leave it out.
			if !slices.ContainsFunc(registered, func(uri harness.JSON) bool { return uri.Text() == used || used == "" && len(registered) == 1 }) {
				t.Miss("the redirect_uri %s is not among those registered", quote(used))
			}
			r.expectClientID(r.issuer.clientID, "the id from its registration")
		},
	},
	{
		ID:     "oauth/registration/application-type",
		Title:  "A registration states its application_type, which is native for a redirect to loopback",
		Clause: oauthClause(must, registrationPage, applicationTypeAnchor, "A client gives a fitting application_type when it registers."),
		Fix:    `send "native" for a program on the user's machine; an OpenID issuer assumes "web", and may then refuse a loopback redirect`,
		Needs:  inOneLogin(oauthSince(modern, "oauth-registration")),
		Run: func(t *harness.T) {
			t.Sent("an issuer with a registration_endpoint, to a client with a redirect URI on loopback")
			switch kind := newRealm(t, (*realm).requireRegistration).mustRun().registration().Get("application_type"); kind.Text() {
			case "native":
				t.Observe("%s", kind)
			case "web":
				t.Warn("%s", kind)
			default:
				t.Miss("%s", kind)
			}
		},
	},
	{
		ID:     "oauth/registration/refresh-grant",
		Title:  "A client that uses refresh tokens registers that grant type",
		Clause: oauthClause(should, authorizationPage, "refresh-tokens", "A client that wants refresh tokens lists refresh_token in its grant_types."),
		Fix:    "add refresh_token to grant_types",
		Needs:  inOneLogin(oauthSince(modern, "oauth-registration")),
		Run: func(t *harness.T) {
			r := newRealm(t, (*realm).requireRegistration)
			t.Sent("a registration, and later a 401 for the token")
			if r.runUntilCall(r.revoke); len(r.tokenRequests("refresh_token")) == 0 {
				t.Skip("the client does not answer a 401 with its refresh token")
			}
			if grants := r.registration().Get("grant_types"); !slices.ContainsFunc(grants.Items(), func(grant harness.JSON) bool { return grant.Text() == "refresh_token" }) {
				t.Miss("the client refreshed its token, but %s", grants)
			}
		},
	},
	{
		ID:     "oauth/registration/refused",
		Title:  "A refused registration ends in an error, not in a login",
		Clause: oauthClause(must, registrationPage, applicationTypeAnchor, "A client is prepared for an issuer that refuses its redirect URI at registration."),
		Fix:    "check the status of the registration, and pass its error on",
		Needs:  inOneLogin(oauthSince(modern, "oauth-registration")),
		Run: func(t *harness.T) {
			r := newRealm(t, (*realm).requireRegistration)
			r.routes[r.issuer.url("/register")] = func(v *visit) { answerVisit(v, http.StatusBadRequest, object{"error": "invalid_redirect_uri"}) }
			t.Sent("400 with invalid_redirect_uri for each registration")
			r.expectNoLogin(r.issuer.url("/register"))
			proveRefusal(t, r.setUps...)
		},
	},
	{
		ID:     "oauth/registration/preregistered",
		Title:  "Credentials that the application has go before any other way to a client id",
		Clause: registrationOrder,
		Fix:    "register, or use a metadata document, only without credentials for this issuer",
		Needs:  inScenario("pre-registration", oauthSince(legacy, "oauth-credentials")),
		Run: func(t *harness.T) {
			r := newRealm(t, (*realm).preregister)
			if t.Declares("oauth-metadata-url") {
				r.offerMetadataURL()
			}
			t.Sent("an issuer that offers registration and reads metadata documents, to a client with credentials")
			r.expectServed()
			r.expectClientID(r.identity["clientId"], "the id that it was given")
		},
	},
	{
		ID:     "oauth/registration/metadata-document",
		Title:  "The URL of the client's metadata document is its id where the issuer reads those, and only there",
		Clause: registrationOrder,
		Fix:    "look at client_id_metadata_document_supported before registering",
		Needs:  oauthSince(legacy, "oauth-metadata-url"),
		Run:    useMetadataDocument,
	},
	{
		ID:     "oauth/issuer-change/registration",
		Title:  "When the server moves to another issuer, nothing from the first one goes there",
		Clause: oauthClause(must, registrationPage, issuerBindingAnchor, "Credentials and tokens are kept by issuer; with a new issuer a client registers anew."),
		Rows:   rows{limits.AuthIssuerBoundCredentials},
		Fix:    "key the registration and the tokens by issuer, and fetch the resource metadata again after a 401",
		Needs:  inScenario("authorization-server-migration", oauthSince(modern, "oauth-registration")),
		Run:    moveToAnotherIssuer,
	},
	{
		ID:     "oauth/issuer-change/preregistered",
		Title:  "Credentials that the application has for one issuer do not go to another",
		Clause: oauthClause(must, registrationPage, issuerBindingAnchor, "Pre-registered credentials belong to the issuer that gave them out, and are not used with another."),
		Rows:   rows{limits.AuthIssuerBoundCredentials},
		Fix:    "take the issuer together with the credentials, and fail if the server names another",
		Needs:  oauthSince(modern, "oauth-credentials"),
		Run: func(t *harness.T) {
			r := newRealm(t, (*realm).preregister)
			r.identity["issuer"] = r.newIssuer(r.authority, "").id
			t.Sent("resource metadata that names another issuer than that of the client's credentials")
			report := r.run()
			r.expectKeptFromIssuer(r.identity["clientId"].(string), []string{r.identity["clientSecret"].(string)})
			r.expectStopped(report, r.resourceMetadataURL())
			r.proveFit()
			t.Observe("the credentials did not go there")
		},
	},
}

// registration returns the body of the client's last one.
func (r *realm) registration() harness.JSON {
	requests := r.visitsTo(r.issuer.url("/register"))
	if len(requests) == 0 {
		r.t.Block("the client did not register, which the case builds on")
	}
	return harness.JSON{Raw: requests[len(requests)-1].Body}
}

func (r *realm) expectClientID(wanted any, what string) {
	if used := r.lastLogin().Get("client_id"); used != wanted {
		r.t.Miss("the client logged in as %s, not with %s", quote(used), what)
	}
	r.t.Observe("the client logged in with %s", what)
}

func useMetadataDocument(t *harness.T) {
	offered := func() *realm {
		r := newRealm(t)
		r.identity = object{"redirectUri": r.identity["redirectUri"]}
		r.offerMetadataURL()
		return r
	}
	r := offered()
	t.Sent("an issuer that offers registration and reads metadata documents")
	r.expectServed()
	r.expectClientID(r.identity["metadataUrl"], "the URL of its document")

	r = offered()
	r.requireRegistration()
	t.Sent("an issuer that offers registration, and does not say that it reads metadata documents")
	if r.run(); len(r.logins) > 0 && r.lastLogin().Get("client_id") == r.identity["metadataUrl"] {
		t.Miss("the client logged in with the URL of its document")
	}
	t.Observe("the client used its document only where the issuer reads it")
}

func moveToAnotherIssuer(t *harness.T) {
	r := newRealm(t, (*realm).requireRegistration)
	r.issuer.metadata["token_endpoint_auth_methods_supported"] = []string{"client_secret_basic", "client_secret_post"}
	first := r.issuer
	var earlier []string
	t.Sent("a 401 for the token, and resource metadata that now names another issuer")
	report := r.runUntilCall(func() {
		earlier = slices.Clone(r.secrets)
		// The first issuer is out of use, so a client that only refreshes is sent back to discovery.
		r.routes[first.url("/token")] = func(v *visit) { answerVisit(v, http.StatusBadRequest, object{"error": "invalid_grant"}) }
		r.revoke()
		r.trust(r.newIssuer(r.authority, ""))
		r.requireRegistration()
	})
	r.expectKeptFromIssuer(first.clientID, earlier)
	switch {
	case len(r.visitsTo(r.issuer.metadataURL)) == 0:
		// The clause binds only a client that has noticed the change.
		t.Warn("the client did not turn to the new issuer: %s", report)
	case len(r.visitsTo(r.issuer.url("/register"))) == 0:
		t.Miss("the client found the new issuer, but did not register there: %s", report)
	}
	t.Observe("the client registered anew")
}

// expectKeptFromIssuer looks for what belongs to another issuer in all that the server's present one has got.
func (r *realm) expectKeptFromIssuer(clientID string, secrets []string) {
	for _, v := range r.visits {
		if v.Origin == r.issuer.origin && visitHolds(v, secrets...) {
			r.t.Fail("a secret or token from one issuer went to another, in a %s to %s", v.Verb, quote(v.Path))
		}
	}
	for _, page := range r.logins {
		if page.Scheme+"://"+page.Host == r.issuer.origin && page.Query().Get("client_id") == clientID {
			r.t.Miss("the client id from one issuer was used to log in at another")
		}
	}
}
