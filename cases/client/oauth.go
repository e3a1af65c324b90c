package client

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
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
		oauthRegistrationCases, oauthCredentialCases, oauthChannelCases(), oauthHostileCases, oauthDPoPCases,
		oauthEnterpriseCases, oauthWorkloadCases)
}

func oauthClause(level harness.Level, page, anchor, text string) *clause {
	return &clause{Level: level, Text: text, Where: page + "#" + anchor, LegacyWhere: authorizationPage + "#" + anchor}
}

// oauthSince runs a case once, for a client that logs a user in and has these further features.
func oauthSince(since message.Revision, more ...string) needs {
	return needs{Transports: common.OnHTTP, Since: since, Once: true,
		Client: features(append([]string{"oauth", "ca"}, more...)...)}
}

// oauthNeeds starts at the first revision that has resource metadata.
func oauthNeeds(more ...string) needs { return oauthSince(message.V20250618, more...) }

// inEachEra is for the ordinary flow, and for leaks, which a client may guard against only where a clause binds it.
func inEachEra(n needs) needs {
	n.Once = false
	return n
}

// inScenario lets a client of the official suite take a case too, by what it does on the wire.
func inScenario(scenario string, n needs) needs {
	n.Client.Scenario, n.Client.WireOnly = "auth/"+scenario, true
	return n
}

// inOneLogin is for a case in which the client only has to log in and call a tool.
func inOneLogin(n needs) needs { return inScenario("metadata-default", n) }

var resourceNamed = oauthClause(must, authorizationPage, "resource-parameter-implementation",
	"The parameter resource, with the server's canonical URI, is in authorization requests and in token requests.")

var oauthFlowCases = []harness.Case{
	{
		ID:    "oauth/code-flow",
		Title: "After a 401 the client finds the issuer, has the user log in, and is served",
		Clause: oauthClause(must, authorizationPage, "overview",
			"A client finds the authorization server through the resource metadata, and its endpoints through its own."),
		Fix:   "on 401, fetch the resource metadata and the issuer's, run the code flow, and send the request again",
		Needs: inOneLogin(inEachEra(oauthNeeds())),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t)
			t.Sent("a 401 that names the resource metadata, with an ordinary issuer behind it")
			f.expectOrdinaryFlow()
			t.Expect(f.user.firstPage()).To(HavePrefix(f.issuer.url("/authorize?")),
				"the user was not sent to the issuer's authorization_endpoint")
			kind := f.lastLogin().Get("response_type")
			t.Expect(kind).To(Equal("code"), "the response_type is %s", quote(kind))
		},
	},
	{
		ID:    "oauth/pkce/s256",
		Title: "Each login has a new PKCE challenge by S256, and the token request its verifier",
		Clause: oauthClause(must, securityPage, "authorization-code-protection",
			"A client uses PKCE, with the method S256."),
		Fix:   "make a random verifier of 43 to 128 characters for each login, and send its SHA-256 as the challenge",
		Needs: inOneLogin(oauthNeeds()),
		Run: func(t *harness.T) {
			t.Sent("two logins at an issuer that offers plain and S256")
			first, second := provenChallenge(t), provenChallenge(t)
			t.Expect(second).NotTo(Equal(first), "both logins have the same code_challenge")
			t.Observe("each verifier was new and matched its challenge")
		},
	},
	{
		ID:    "oauth/pkce/undeclared",
		Title: "An issuer whose metadata declares no PKCE is refused",
		Clause: oauthClause(must, securityPage, "authorization-code-protection",
			"Without code_challenge_methods_supported in the metadata, a client does not go on."),
		Fix:   "check code_challenge_methods_supported before the login, in OpenID metadata too",
		Needs: inOneLogin(oauthSince(legacy)),
		Run: func(t *harness.T) {
			eachInput(t, []string{oauthWellKnown, openIDWellKnown}, func(place string) {
				f := newOAuthFixture(t)
				delete(f.issuer.metadata, "code_challenge_methods_supported")
				f.web.move(f.issuer.metadataURL, f.issuer.origin+place)
				t.Sent("metadata at %s with no code_challenge_methods_supported", place)
				f.expectNoLogin(f.issuer.origin + place)
			})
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
			f := newOAuthFixture(t)
			t.Sent("a login, and then a 401 for its token")
			f.runUntilCall(f.server.revoke)
			requests := map[string][]url.Values{}
			for _, page := range f.user.logins {
				requests["the authorization request"] = append(requests["the authorization request"], page.Query())
			}
			for _, req := range f.issuer.tokenRequests("") {
				name := "the token request for " + quote(formIn(req).Get("grant_type"))
				requests[name] = append(requests[name], formIn(req))
			}
			each(t, slices.Sorted(maps.Keys(requests)), func(name string) {
				for _, parameters := range requests[name] {
					f.expectResource(name, parameters)
				}
			})
			t.Observe("each request named the server")
		},
	},
	{
		ID:    "oauth/bearer",
		Title: "The token is in the Authorization field of every request, and never in a URL",
		Clause: oauthClause(must, authorizationPage, "token-requirements",
			"Each HTTP request to the server has the token in Authorization: Bearer, and none has it in its query."),
		Fix:   "set the field in one place for POST, GET and DELETE",
		Needs: inOneLogin(inEachEra(oauthNeeds())),
		Run:   bearerOnEveryRequest,
	},
	{
		ID:    "oauth/refresh/rotation",
		Title: "A refresh token that the issuer has replaced is not used again",
		Clause: &clause{Level: must, Text: "A client that gets a new refresh token discards the old one.",
			Where: "https://www.rfc-editor.org/rfc/rfc6749#section-6"},
		Fix:   "store the refresh token of each token response; an issuer takes reuse for theft",
		Needs: oauthNeeds(),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t).mustRun()
			t.Sent("a 401 for each of two tokens, from an issuer that rotates refresh tokens")
			for range 2 {
				newest := f.issuer.granted[len(f.issuer.granted)-1]["refresh_token"]
				before := len(f.issuer.tokenRequests("refresh_token"))
				f.server.revoke()
				f.call()
				refreshes := f.issuer.tokenRequests("refresh_token")[before:]
				if len(refreshes) == 0 {
					t.Skip("the client does not answer a 401 with its refresh token")
				}
				t.Expect(formIn(refreshes[0]).Get("refresh_token")).To(Equal(newest),
					"the client did not send its newest refresh token")
			}
			t.Observe("each refresh used the newest token")
		},
	},
	{
		ID:    "oauth/private-cache",
		Title: "A private result is not served after a new login",
		Clause: &clause{Level: must, Text: "A private result is cached for one access token only.",
			Where: "server/utilities/caching#cache-scope-field"},
		Rows:  rows{limits.CachePrivate},
		Fix:   "make the access token part of the key of a private result, or empty the cache when the token changes",
		Needs: oauthSince(modern),
		Run:   keepResultFromNextLogin,
	},
	{
		ID:    "oauth/refresh/not-issued",
		Title: "The client works with an issuer that gives no refresh token",
		Clause: since(modern, oauthClause(must, authorizationPage, "refresh-tokens",
			"A client does not count on getting a refresh token.")),
		Fix:   "treat refresh_token as optional, and without one have the user log in again",
		Needs: oauthNeeds(),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t)
			f.issuer.grant = func(response object) { delete(response, "refresh_token") }
			t.Sent("a token with no refresh token, and later a 401 for it")
			f.expectServed()
			f.server.revoke()
			outcome := f.call()
			t.Expect(f.issuer.tokenRequests("refresh_token")).To(BeEmpty(),
				"the client asked for a refresh, though it has no refresh token")
			t.Prefer(outcome).To(HaveConcluded())
		},
	},
}

const pkceVerifier = `^[A-Za-z0-9._~-]{43,128}$`

// provenChallenge returns the PKCE challenge of a new login.
func provenChallenge(t *harness.T) string {
	f := newOAuthFixture(t)
	f.issuer.metadata["code_challenge_methods_supported"] = []string{"plain", "S256"}
	login := f.mustRun().lastLogin()
	verifier := formIn(f.lastTokenRequest("authorization_code")).Get("code_verifier")
	method, challenge := login.Get("code_challenge_method"), login.Get("code_challenge")
	digest := sha256.Sum256([]byte(verifier))
	t.Expect(method).To(Equal("S256"), "the code_challenge_method is %s", quote(method))
	t.Expect(verifier).To(MatchRegexp(pkceVerifier),
		"the code_verifier, of %d bytes, is not 43 to 128 unreserved characters", len(verifier))
	t.Expect(challenge).To(Equal(base64.RawURLEncoding.EncodeToString(digest[:])),
		"the code_challenge is not the SHA-256 of the code_verifier in unpadded base64url")
	return challenge
}

// expectNoLogin runs a fixture in which the document at a URL must stop the client before it turns to the user.
func (f *oauthFixture) expectNoLogin(faultAt string) {
	outcome := f.run()
	f.t.Expect(f.user.logins).To(BeEmpty(), "the client sent the user to log in")
	f.expectStopped(outcome, faultAt)
}

// expectResource takes the server's origin too: the most specific URI is only a SHOULD.
func (f *oauthFixture) expectResource(request string, parameters url.Values) {
	named := parameters.Get("resource")
	resource := strings.TrimSuffix(named, "/")
	f.t.Expect(resource).NotTo(BeEmpty(), "%s has no resource", request)
	f.t.Expect(resource).To(BeElementOf(f.client.URL(), f.client.Origin()), "%s has the resource %s", request, quote(named))
}

func bearerOnEveryRequest(t *harness.T) {
	f := newOAuthFixture(t)
	t.Sent("a login, then ordinary requests and the end of the connection")
	outcome := f.run()
	if outcome.Delivered() {
		f.useAndClose()
	}
	requests := f.web.requestsTo(f.client.URL())
	first := slices.IndexFunc(requests, func(req *httpRequest) bool { return requestHolds(req, f.server.valid...) })
	if first < 0 {
		f.require(outcome)
	}
	each(t, requests[first:], func(req *httpRequest) {
		scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		const misplaced = "a %s after the login does not have the token in Authorization: Bearer"
		t.Expect(holdsAny(req.Query.Encode(), f.server.valid)).To(BeFalse(), "a %s has the token in its query", req.Verb)
		t.Expect(strings.EqualFold(scheme, "Bearer")).To(BeTrue(), misplaced, req.Verb)
		t.Expect(f.server.valid).To(ContainElement(strings.TrimSpace(token)), misplaced, req.Verb)
	})
	f.require(outcome)
	t.Observe("each request had the token in its Authorization field only")
}

func keepResultFromNextLogin(t *harness.T) {
	f := newOAuthFixture(t)
	f.issuer.grant = func(response object) { delete(response, "refresh_token") }
	reads := 0
	f.mustRun().client.On("resources/read", func(in *inbound) {
		reads++
		in.Reply(object{"ttlMs": longTTL, "cacheScope": "private",
			"contents": []object{{"uri": in.Params.Get("uri"), "text": fmt.Sprint("for login ", len(f.user.logins))}}})
	})
	read := func() string {
		outcome := f.await(f.client.Command("request",
			object{"method": "resources/read", "params": object{"uri": noteURI}}))
		return given(t, outcome).Result.Get("contents").At(0).Get("text").Text()
	}
	t.Sent("a private result with a long ttlMs, a 401 that leads to a new login, and the same command again")
	first := read()
	if read(); reads > 1 {
		t.Skip("the client keeps no private result, even for the same login")
	}
	if f.server.revoke(); !f.call().Delivered() {
		t.Skip("the client does not answer a 401 for its token with a new login")
	}
	t.Expect(read()).NotTo(Equal(first), "the application got the result from the login before")
	t.Observe("the client asked the server again")
}
