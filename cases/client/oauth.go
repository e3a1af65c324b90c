package client

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// The pages on authorization. Before 2026-07-28 they are one.
const (
	authorizationPage = "basic/authorization"
	discoveryPage     = authorizationPage + "/authorization-server-discovery"
	registrationPage  = authorizationPage + "/client-registration"
	securityPage      = authorizationPage + "/security-considerations"
)

func oauthCases() []harness.Case {
	return slices.Concat(oauthFlowCases, oauthDiscoveryCases, oauthResponseCases, oauthScopeCases,
		oauthRegistrationCases, oauthCredentialCases, oauthChannelCases(), oauthHostileCases)
}

func oauthClause(level harness.Level, page, anchor, text string) *clause {
	return &clause{Level: level, Text: text, Where: page + "#" + anchor, LegacyWhere: authorizationPage + "#" + anchor}
}

// oauthSince runs a case once, for a client that logs a user in and has these further features.
func oauthSince(since harness.Revision, more ...string) needs {
	return needs{Transports: onHTTP, Since: since, Once: true, Client: features(append([]string{"oauth", "ca"}, more...)...)}
}

// oauthNeeds starts at the first revision that has resource metadata.
func oauthNeeds(more ...string) needs { return oauthSince(harness.V20250618, more...) }

var oauthInEachEra = needs{Transports: onHTTP, Since: harness.V20250618, Client: features("oauth", "ca")}

// inScenario lets a client of the official suite take a case too, by what it does on the wire.
func inScenario(scenario string, n needs) needs {
	n.Client.Scenario, n.Client.WireOnly = "auth/"+scenario, true
	return n
}

// inOneLogin is for a case in which the client only has to log in and call a tool.
func inOneLogin(n needs) needs { return inScenario("metadata-default", n) }

var resourceNamed = oauthClause(must, authorizationPage, "resource-parameter-implementation", "The parameter resource, with the server's canonical URI, is in authorization requests and in token requests.")

var oauthFlowCases = []harness.Case{
	{
		ID:     "oauth/code-flow",
		Title:  "After a 401 the client finds the issuer, has the user log in, and is served",
		Clause: oauthClause(must, authorizationPage, "overview", "A client finds the authorization server through the resource metadata, and its endpoints through its own."),
		Fix:    "on 401, fetch the resource metadata and the issuer's, run the code flow, and send the request again",
		Needs:  inOneLogin(oauthInEachEra),
		Run: func(t *harness.T) {
			r := newRealm(t)
			t.Sent("a 401 that names the resource metadata, with an ordinary issuer behind it")
			r.expectOrdinaryFlow()
			if page := r.logins; len(page) == 0 || !strings.HasPrefix(page[0].String(), r.issuer.url("/authorize?")) {
				t.Miss("the user was not sent to the issuer's authorization_endpoint")
			}
			if kind := r.lastLogin().Get("response_type"); kind != "code" {
				t.Miss("the response_type is %s", quote(kind))
			}
		},
	},
	{
		ID:     "oauth/pkce/s256",
		Title:  "Each login has a new PKCE challenge by S256, and the token request its verifier",
		Clause: oauthClause(must, securityPage, "authorization-code-protection", "A client uses PKCE, with the method S256."),
		Fix:    "make a random verifier of 43 to 128 characters for each login, and send its SHA-256 as the challenge",
		Needs:  inOneLogin(oauthSince(legacy)),
		Run: func(t *harness.T) {
			t.Sent("two logins at an issuer that offers plain and S256")
			if first := provenChallenge(t); provenChallenge(t) == first {
				t.Miss("both logins have the same code_challenge")
			}
			t.Observe("each verifier was new and matched its challenge")
		},
	},
	{
		ID:     "oauth/pkce/undeclared",
		Title:  "An issuer whose metadata declares no PKCE is refused",
		Clause: oauthClause(must, securityPage, "authorization-code-protection", "Without code_challenge_methods_supported in the metadata, a client does not go on."),
		Fix:    "check code_challenge_methods_supported before the login, in OpenID metadata too",
		Needs:  inOneLogin(oauthSince(legacy)),
		Run: func(t *harness.T) {
			for _, place := range []string{oauthWellKnown, openIDWellKnown} {
				r := newRealm(t)
				delete(r.issuer.metadata, "code_challenge_methods_supported")
				r.move(r.issuer.metadataURL, r.issuer.origin+place)
				t.Sent("metadata at %s with no code_challenge_methods_supported", place)
				r.expectNoLogin(r.issuer.origin + place)
			}
			proveRefusal(t)
		},
	},
	{
		ID:     "oauth/resource",
		Title:  "Each authorization request and token request names the server as its resource",
		Clause: resourceNamed,
		Fix:    "add resource to the login URL, the code exchange and each refresh",
		Needs:  inOneLogin(oauthNeeds()),
		Run: func(t *harness.T) {
			r := newRealm(t)
			t.Sent("a login, and then a 401 for its token")
			r.runUntilCall(r.revoke)
			for _, page := range r.logins {
				r.expectResource("the authorization request", page.Query())
			}
			for _, v := range r.tokenRequests("") {
				r.expectResource("the token request for "+quote(formIn(v).Get("grant_type")), formIn(v))
			}
			t.Observe("each request named the server")
		},
	},
	{
		ID:     "oauth/bearer",
		Title:  "The token is in the Authorization field of every request, and never in a URL",
		Clause: oauthClause(must, authorizationPage, "token-requirements", "Each HTTP request to the server has the token in Authorization: Bearer, and none has it in its query."),
		Fix:    "set the field in one place for POST, GET and DELETE",
		Needs:  inOneLogin(oauthInEachEra),
		Run:    bearerOnEveryRequest,
	},
	{
		ID:     "oauth/refresh/rotation",
		Title:  "A refresh token that the issuer has replaced is not used again",
		Clause: &clause{Level: must, Text: "A client that gets a new refresh token discards the old one.", Where: "https://www.rfc-editor.org/rfc/rfc6749#section-6"},
		Fix:    "store the refresh token of each token response; an issuer takes reuse for theft",
		Needs:  oauthNeeds(),
		Run: func(t *harness.T) {
			r := newRealm(t).mustRun()
			t.Sent("a 401 for each of two tokens, from an issuer that rotates refresh tokens")
			for range 2 {
				newest, before := r.issuer.granted[len(r.issuer.granted)-1]["refresh_token"], len(r.tokenRequests("refresh_token"))
				r.revoke()
				r.call()
				if refreshes := r.tokenRequests("refresh_token")[before:]; len(refreshes) == 0 {
					t.Skip("the client does not answer a 401 with its refresh token")
				} else if formIn(refreshes[0]).Get("refresh_token") != newest {
					t.Miss("the client did not send its newest refresh token")
				}
			}
			t.Observe("each refresh used the newest token")
		},
	},
	{
		ID:     "oauth/private-cache",
		Title:  "A private result is not served after a new login",
		Clause: &clause{Level: must, Text: "A private result is cached for one access token only.", Where: "server/utilities/caching#cache-scope-field"},
		Rows:   rows{limits.CachePrivate},
		Fix:    "make the access token part of the key of a private result, or empty the cache when the token changes",
		Needs:  oauthSince(modern),
		Run:    keepResultFromNextLogin,
	},
	{
		ID:     "oauth/refresh/not-issued",
		Title:  "The client works with an issuer that gives no refresh token",
		Clause: oauthClause(must, authorizationPage, "refresh-tokens", "A client does not count on getting a refresh token."),
		Fix:    "treat refresh_token as optional, and without one have the user log in again",
		Needs:  oauthSince(modern),
		Run: func(t *harness.T) {
			r := newRealm(t)
			r.issuer.grant = func(response object) { delete(response, "refresh_token") }
			t.Sent("a token with no refresh token, and later a 401 for it")
			r.expectServed()
			r.revoke()
			if report := r.call(); len(r.tokenRequests("refresh_token")) > 0 {
				t.Miss("the client asked for a refresh, though it has no refresh token")
			} else if !report.Concluded() {
				t.Warn("%s", report)
			}
		},
	},
}

var pkceVerifier = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

// provenChallenge returns the PKCE challenge of a new login.
func provenChallenge(t *harness.T) string {
	r := newRealm(t)
	r.issuer.metadata["code_challenge_methods_supported"] = []string{"plain", "S256"}
	login := r.mustRun().lastLogin()
	verifier := formIn(r.lastTokenRequest("authorization_code")).Get("code_verifier")
	switch digest := sha256.Sum256([]byte(verifier)); {
	case login.Get("code_challenge_method") != "S256":
		t.Miss("the code_challenge_method is %s", quote(login.Get("code_challenge_method")))
	case !pkceVerifier.MatchString(verifier):
		t.Miss("the code_verifier, of %d bytes, is not 43 to 128 unreserved characters", len(verifier))
	case login.Get("code_challenge") != base64.RawURLEncoding.EncodeToString(digest[:]):
		t.Miss("the code_challenge is not the SHA-256 of the code_verifier in unpadded base64url")
	}
	return login.Get("code_challenge")
}

// expectNoLogin runs a realm in which the document at a URL must stop the client before it turns to the user.
func (r *realm) expectNoLogin(faultAt string) {
	report := r.run()
	if len(r.logins) > 0 {
		r.t.Miss("the client sent the user to log in")
	}
	r.expectStopped(report, faultAt)
}

// expectResource takes the server's origin too: the most specific URI is only a SHOULD.
func (r *realm) expectResource(request string, parameters url.Values) {
	switch named := parameters.Get("resource"); strings.TrimSuffix(named, "/") {
	case r.stage.URL(), r.stage.Origin():
	case "":
		r.t.Miss("%s has no resource", request)
	default:
		r.t.Miss("%s has the resource %s", request, quote(named))
	}
}

func bearerOnEveryRequest(t *harness.T) {
	r := newRealm(t)
	t.Sent("a login, then ordinary requests and the end of the connection")
	report := r.run()
	if report.Delivered() {
		r.await(r.stage.Order("request", object{"method": "tools/list", "params": object{}}))
		r.await(r.stage.Order("close", nil))
	}
	requests := r.visitsTo(r.stage.URL())
	first := slices.IndexFunc(requests, func(v *visit) bool { return visitHolds(v, r.valid...) })
	if first < 0 {
		r.require(report)
	}
	for _, v := range requests[first:] {
		scheme, token, _ := strings.Cut(v.Header.Get("Authorization"), " ")
		if holdsAny(v.Query.Encode(), r.valid) {
			t.Miss("a %s has the token in its query", v.Verb)
		} else if !strings.EqualFold(scheme, "Bearer") || !slices.Contains(r.valid, strings.TrimSpace(token)) {
			t.Miss("a %s after the login does not have the token in Authorization: Bearer", v.Verb)
		}
	}
	r.require(report)
	t.Observe("each request had the token in its Authorization field only")
}

func keepResultFromNextLogin(t *harness.T) {
	r := newRealm(t)
	r.issuer.grant = func(response object) { delete(response, "refresh_token") }
	r.mustRun().stage.On("resources/read", func(in *inbound) {
		in.Reply(object{"ttlMs": longTTL, "cacheScope": "private",
			"contents": []object{{"uri": in.Params.Get("uri"), "text": fmt.Sprint("for login ", len(r.logins))}}})
	})
	read := func() string {
		report := r.await(r.stage.Order("request", object{"method": "resources/read", "params": object{"uri": noteURI}}))
		return given(t, report).Result.Get("contents").At(0).Get("text").Text()
	}
	t.Sent("a private result with a long ttlMs, a 401 that leads to a new login, and the same order again")
	first := read()
	if r.revoke(); !r.call().Delivered() {
		t.Skip("the client does not answer a 401 for its token with a new login")
	}
	if read() == first {
		t.Miss("the application got the result from the login before")
	}
	t.Observe("the client asked the server again")
}
