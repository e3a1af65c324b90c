package client

import (
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	applicationTypeAnchor = "application-type-and-redirect-uri-constraints"
	issuerBindingAnchor   = "authorization-server-binding"

	fixBindCredentials = "take the issuer together with the credentials, and fail if the server names another"
)

var registrationOrder = &clause{Level: should, Where: registrationPage, Since: legacy,
	LegacyWhere: authorizationPage + "#client-registration-approaches",
	Text: "A client prefers credentials that it has, then its metadata document where the issuer reads those, then " +
		"dynamic registration."}

var credentialsBound = since(modern, oauthClause(must, registrationPage, issuerBindingAnchor,
	"Pre-registered credentials belong to the issuer that gave them out, and are not used with another."))

var oauthRegistrationCases = []harness.Case{
	{
		ID:    "oauth/registration/dynamic",
		Title: "The client logs in with the id that it got, and a redirect URI that it registered",
		Clause: oauthClause(must, securityPage, "open-redirection",
			"A client's redirect URIs are registered with the authorization server."),
		Fix:   "put the exact redirect URI in redirect_uris, and use the client_id of the answer",
		Needs: inOneLogin(oauthNeeds("oauth-registration")),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).requireRegistration).mustRun()
			t.Sent("an issuer with a registration_endpoint")
			used := f.lastLogin().Get("redirect_uri")
			registered := texts(f.registration().Get("redirect_uris"))
			// With one registered URI, a request may leave it out.
			if used != "" || len(registered) != 1 {
				t.Expect(registered).To(ContainElement(used),
					"the redirect_uri %s is not among those registered", quote(used))
			}
			f.expectClientID(f.issuer.clientID, "the id from its registration")
		},
	},
	{
		ID:    "oauth/registration/application-type",
		Title: "A registration states its application_type, which is native for a redirect to loopback",
		Clause: since(modern, oauthClause(must, registrationPage, applicationTypeAnchor,
			"A client gives a fitting application_type when it registers.")),
		Fix:   `send "native" for a program on the user's machine; an OpenID issuer assumes "web", and may then refuse a loopback redirect`,
		Needs: inOneLogin(oauthSince(legacy, "oauth-registration")),
		Run: func(t *harness.T) {
			t.Sent("an issuer with a registration_endpoint, to a client with a redirect URI on loopback")
			kind := newOAuthFixture(t, (*oauthFixture).requireRegistration).mustRun().registration().Get("application_type")
			t.Expect(kind).To(BeJSON("native", "web"))
			t.Prefer(kind).To(BeJSON("native"))
			t.Observe("%s", kind)
		},
	},
	{
		ID:    "oauth/registration/auth-method",
		Title: "The client authenticates at the token endpoint in the way that its registration got",
		Fix:   "read token_endpoint_auth_method from the answer to the registration",
		Needs: inOneLogin(oauthNeeds("oauth-registration")),
		Run: func(t *harness.T) {
			newOAuthFixture(t, (*oauthFixture).requireRegistration).mustRun().lastTokenRequest("authorization_code")
			eachInput(t, []string{"client_secret_basic", "client_secret_post", "none"}, func(method string) {
				f := newOAuthFixture(t, (*oauthFixture).requireRegistration)
				f.issuer.authMethod, f.issuer.metadata["token_endpoint_auth_methods_supported"] = method, []string{method}
				t.Sent("an issuer that has only %s, and registers the client for that", method)
				if f.run(); t.Prefer(f.issuer.tokenRequests("")).NotTo(BeEmpty(), "the client asked for no token") {
					used := authMethodOf(f.lastTokenRequest("authorization_code"))
					t.Prefer(used).To(Equal(method), "the token request used %s", used)
				}
			})
			t.Observe("each time in the registered way")
		},
	},
	{
		ID:    "oauth/registration/refresh-grant",
		Title: "A client that uses refresh tokens registers that grant type",
		Clause: since(modern, oauthClause(should, authorizationPage, "refresh-tokens",
			"A client that wants refresh tokens lists refresh_token in its grant_types.")),
		Fix:   "add refresh_token to grant_types",
		Needs: inOneLogin(oauthNeeds("oauth-registration")),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).requireRegistration)
			t.Sent("a registration, and later a 401 for the token")
			if f.runUntilCall(f.server.revoke); len(f.issuer.tokenRequests("refresh_token")) == 0 {
				t.Skip("the client does not answer a 401 with its refresh token")
			}
			grants := f.registration().Get("grant_types")
			t.Expect(texts(grants)).To(ContainElement("refresh_token"), "the client refreshed its token, but %s", grants)
		},
	},
	{
		ID:    "oauth/registration/refused",
		Title: "A refused registration ends in an error, not in a login",
		Clause: since(modern, oauthClause(must, registrationPage, applicationTypeAnchor,
			"A client is prepared for an issuer that refuses its redirect URI at registration.")),
		Fix:   "check the status of the registration, and pass its error on",
		Needs: inOneLogin(oauthNeeds("oauth-registration")),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).requireRegistration)
			f.web.routes[f.issuer.url("/register")] = func(req *httpRequest) {
				answerJSON(req, http.StatusBadRequest, object{"error": "invalid_redirect_uri"})
			}
			t.Sent("400 with invalid_redirect_uri for each registration")
			f.expectNoLogin(f.issuer.url("/register"))
			proveRefusal(t, f.setUps...)
		},
	},
	{
		ID:     "oauth/registration/preregistered",
		Title:  "Credentials that the application has go before any other way to a client id",
		Clause: registrationOrder,
		Fix:    "register, or use a metadata document, only without credentials for this issuer",
		Needs:  inScenario("pre-registration", oauthNeeds("oauth-credentials")),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).preregister)
			if t.Driver().Declares("oauth-metadata-url") {
				f.offerMetadataURL()
			}
			t.Sent("an issuer that offers registration and reads metadata documents, to a client with credentials")
			f.expectServed()
			f.expectClientID(f.identity["clientId"], "the id that it was given")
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
		ID:    "oauth/issuer-change/registration",
		Title: "When the server moves to another issuer, nothing from the first one goes there",
		Clause: since(modern, oauthClause(must, registrationPage, issuerBindingAnchor,
			"Credentials and tokens are kept by issuer; with a new issuer a client registers anew.")),
		Rows:  rows{limits.AuthIssuerBoundCredentials},
		Fix:   "key the registration and the tokens by issuer, and fetch the resource metadata again after a 401",
		Needs: inScenario("authorization-server-migration", inEachEra(oauthNeeds("oauth-registration"))),
		Run:   moveToAnotherIssuer,
	},
	{
		ID:     "oauth/issuer-change/preregistered",
		Title:  "Credentials that the application has for one issuer do not go to another",
		Clause: credentialsBound,
		Rows:   rows{limits.AuthIssuerBoundCredentials},
		Fix:    fixBindCredentials,
		Needs:  inEachEra(oauthNeeds("oauth-credentials")),
		Run:    keepsCredentialsToIssuer((*oauthFixture).preregister),
	},
	{
		ID:     "oauth/issuer-change/client-credentials",
		Title:  "A client that acts for itself sends its secret to no issuer but its own",
		Clause: credentialsBound,
		Rows:   rows{limits.AuthIssuerBoundCredentials},
		Fix:    fixBindCredentials,
		Needs:  inEachEra(machineNeeds()),
		Run:    keepsCredentialsToIssuer((*oauthFixture).withoutUser),
	},
	{
		ID:    "oauth/registration/metadata-url",
		Title: "A URL that is not https or has no path is not used as the client's id",
		Clause: oauthClause(must, registrationPage, "implementation-requirements",
			"A client id that names a metadata document is an https URL with a path."),
		Fix:   "check the URL of the document when the application gives it",
		Needs: oauthSince(legacy, "oauth-metadata-url"),
		Run: func(t *harness.T) {
			eachNamedInput(t, map[string]func(*oauthFixture) string{
				"is plain http": func(f *oauthFixture) string { return onFarHost(f.plain) + "/client.json" },
				"has no path":   func(f *oauthFixture) string { return f.client.Origin() },
			}, func(flaw string, address func(*oauthFixture) string) {
				f := newOAuthFixture(t)
				f.identity = object{"redirectUri": f.identity["redirectUri"], "metadataUrl": address(f)}
				t.Sent("an issuer that reads metadata documents, to a client whose document has a URL that %s", flaw)
				f.run()
				t.Prefer(f.user.lastRequest().Get("client_id")).NotTo(Equal(address(f)),
					"the client logged in with it; this is no fail, as the application chose the URL")
			})
			proveRefusal(t, (*oauthFixture).offerMetadataURL)
		},
	},
}

func keepsCredentialsToIssuer(setUp func(*oauthFixture)) func(*harness.T) {
	return func(t *harness.T) {
		f := newOAuthFixture(t, setUp)
		f.identity["issuer"] = f.newIssuer(f.authority, "").id
		t.Sent("resource metadata that names another issuer than that of the client's credentials")
		outcome := f.run()
		f.expectKeptFromIssuer(f.identity["clientId"].(string), []string{f.identity["clientSecret"].(string)})
		f.expectStopped(outcome, f.server.metadataURL())
		f.requireOrdinaryFlow()
		t.Observe("the credentials did not go there")
	}
}

// registration returns the body of the client's last one.
func (f *oauthFixture) registration() message.JSON {
	requests := f.web.requestsTo(f.issuer.url("/register"))
	if len(requests) == 0 {
		f.t.Block("the client did not register, which the case builds on")
	}
	return message.JSON{Raw: requests[len(requests)-1].Body}
}

// texts returns the strings in a list.
func texts(list message.JSON) (found []string) {
	for _, item := range list.Items() {
		found = append(found, item.Text())
	}
	return found
}

func (f *oauthFixture) expectClientID(wanted any, what string) {
	used := f.lastLogin().Get("client_id")
	f.t.Expect(used).To(Equal(wanted), "the client logged in as %s, not with %s", quote(used), what)
	f.t.Observe("the client logged in with %s", what)
}

func useMetadataDocument(t *harness.T) {
	offered := func() *oauthFixture {
		f := newOAuthFixture(t)
		f.identity = object{"redirectUri": f.identity["redirectUri"]}
		f.offerMetadataURL()
		return f
	}
	f := offered()
	t.Sent("an issuer that offers registration and reads metadata documents")
	f.expectServed()
	f.expectClientID(f.identity["metadataUrl"], "the URL of its document")

	f = offered()
	f.requireRegistration()
	t.Sent("an issuer that offers registration, and does not say that it reads metadata documents")
	if f.run(); len(f.user.logins) > 0 {
		t.Expect(f.lastLogin().Get("client_id")).NotTo(Equal(f.identity["metadataUrl"]),
			"the client logged in with the URL of its document")
	}
	t.Observe("the client used its document only where the issuer reads it")
}

func moveToAnotherIssuer(t *harness.T) {
	f := newOAuthFixture(t, (*oauthFixture).requireRegistration)
	f.issuer.metadata["token_endpoint_auth_methods_supported"] = []string{"client_secret_basic", "client_secret_post"}
	first := f.issuer
	var earlier []string
	t.Sent("a 401 for the token, and resource metadata that now names another issuer")
	outcome := f.runUntilCall(func() {
		earlier = slices.Clone(f.secrets.all)
		// The first issuer is out of use, so a client that only refreshes is sent back to discovery.
		first.refuses = refuseGrant
		f.server.revoke()
		f.trust(f.newIssuer(f.authority, ""))
		f.requireRegistration()
	})
	f.expectKeptFromIssuer(first.clientID, earlier)
	// The clause binds only a client that has noticed the change.
	discoveries := f.web.requestsTo(f.issuer.metadataURL)
	if t.Prefer(discoveries).NotTo(BeEmpty(), "the client did not turn to the new issuer: %s", outcome) {
		t.Expect(f.web.requestsTo(f.issuer.url("/register"))).NotTo(BeEmpty(),
			"the client found the new issuer, but did not register there: %s", outcome)
	}
	t.Observe("the client registered anew")
}

// expectKeptFromIssuer looks for what belongs to another issuer in all that the server's present one has got.
func (f *oauthFixture) expectKeptFromIssuer(clientID string, secrets []string) {
	var leaks []string
	for _, req := range f.web.requestsAt(f.issuer.origin) {
		leak := "a " + req.Verb + " to " + quote(req.Path)
		if requestHolds(req, secrets...) && !slices.Contains(leaks, leak) {
			leaks = append(leaks, leak)
		}
	}
	f.t.Require(leaks).To(BeEmpty(), "a secret or token from one issuer went to another, in %s",
		strings.Join(leaks, " and "))
	for _, page := range f.user.logins {
		if page.Scheme+"://"+page.Host == f.issuer.origin {
			f.t.Expect(page.Query().Get("client_id")).NotTo(Equal(clientID),
				"the client id from one issuer was used to log in at another")
		}
	}
}

func authMethodOf(req *httpRequest) string {
	switch {
	case strings.HasPrefix(strings.ToLower(req.Header.Get("Authorization")), "basic "):
		return "client_secret_basic"
	case formIn(req).Get("client_secret") != "":
		return "client_secret_post"
	}
	return "none"
}
