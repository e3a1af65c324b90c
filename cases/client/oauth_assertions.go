package client

import (
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	tokenTypes = "urn:ietf:params:oauth:token-type:"
	// maxAttempts is how often a client may ask in vain before it counts as not giving up.
	maxAttempts = 10
)

func assertingNeeds(feature string) needs {
	return needs{Transports: common.OnHTTP, Since: message.V20250618, Once: true, Client: features(feature, "ca")}
}

var (
	inEnterprise = inScenario("enterprise-managed-authorization", assertingNeeds("oauth-enterprise"))
	asWorkload   = inScenario("wif-jwt-bearer", assertingNeeds("oauth-workload"))
)

var oauthEnterpriseCases = []harness.Case{
	{
		ID:    "oauth/enterprise/exchange",
		Title: "The client asks the identity provider for a grant that is meant for the server's issuer",
		Clause: &clause{Level: must, Where: common.EnterpriseExtension + "4-token-exchange",
			Text: "The token exchange asks for an ID-JAG, and has the issuer's identifier as its audience. " +
				"A resource, if it has one, is the server."},
		Fix:   "take audience from the issuer's metadata, and resource from the server's",
		Needs: inEnterprise,
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).withProvider)
			t.Sent("a 401, to a client with a user's ID token")
			f.expectAsserted(f.provider.url("/token"))
			form := formIn(firstRequest(f.provider.tokenRequests("")))
			for name, wanted := range inOrder(map[string]string{"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
				"requested_token_type": tokenTypes + "id-jag", "subject_token_type": tokenTypes + "id_token", "audience": f.issuer.id}) {
				t.Expect(form.Get(name)).To(Equal(wanted), "the token exchange has the %s %s", name, quote(form.Get(name)))
			}
			t.Expect(form.Get("subject_token")).To(Equal(f.assertion), "the subject_token is not the ID token")
			if form.Has("resource") {
				f.expectResource("the token exchange", form)
			}
		},
	},
	{
		ID:    "oauth/enterprise/grant",
		Title: "The issuer gets the grant and the client's credentials, and only the identity provider gets the ID token",
		Clause: &clause{Level: must, Where: common.EnterpriseExtension + "5-access-token-request",
			Text: "The client presents the ID-JAG as the assertion of a JWT bearer grant, and authenticates as it is registered."},
		Fix:   "send the provider's access_token as the assertion, with the credentials that are for this issuer",
		Needs: inEnterprise,
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).withProvider)
			t.Sent("a 401, to a client with a user's ID token")
			f.expectAsserted(f.provider.url("/token"))
			f.expectOnlyAt(f.provider.origin, "the ID token", f.assertion)
			secret, req := f.identity["clientSecret"].(string), f.lastTokenRequest(common.AssertionGrant)
			f.expectOnlyAt(f.issuer.origin, "the client's secret for the issuer", secret)
			t.Expect(f.provider.granted).To(ContainElement(HaveKeyWithValue("access_token", formIn(req).Get("assertion"))),
				"the assertion is not a grant of the identity provider")
			t.Expect(req).To(holding(secret), "the token request does not have the client's secret")
		},
	},
	{
		ID:    "oauth/enterprise/denied",
		Title: "When the identity provider says no, the client stops and says so",
		Fix:   "pass the provider's error on, and try no other way to a token",
		Needs: inEnterprise,
		Run: func(t *harness.T) {
			f := newAssertedFixture(t, (*oauthFixture).withProvider)
			t.Sent("400 with invalid_grant for each token exchange")
			f.expectGivesUp(f.provider)
			f.expectOnlyAt(f.provider.origin, "the ID token", f.assertion)
			t.Prefer(f.issuer.tokenRequests("")).To(BeEmpty(), "the client asked the issuer for a token all the same")
		},
	},
	{
		ID:    "oauth/enterprise/other-token",
		Title: "A token of the identity provider that is no grant does not go to the issuer",
		Clause: &clause{Level: should, Where: common.IdentityGrant + "4.3.4",
			Text: "The answer to the exchange says by its issued_token_type that it holds an ID-JAG."},
		Fix:   "check issued_token_type, since an access token of the provider would let the issuer act as the user",
		Needs: inEnterprise,
		Run: func(t *harness.T) {
			f := newAssertedFixture(t, (*oauthFixture).withProvider)
			other := f.secrets.mint()
			f.provider.grant = func(response object) {
				response["access_token"], response["issued_token_type"] = other, tokenTypes+"access_token"
			}
			t.Sent("an access token of the identity provider in place of a grant")
			outcome := f.run()
			t.Expect(f.web.requestsAt(f.issuer.origin)).NotTo(ContainElement(holding(other)), "the client sent it to the issuer")
			f.expectStopped(outcome, f.provider.url("/token"))
			t.Observe("the client refused")
		},
	},
	{
		ID:    "oauth/enterprise/other-audience",
		Title: "A grant for one issuer does not go to another",
		Fix:   "keep a grant with the issuer that it was asked for, and get a new one if the server names another",
		Needs: assertingNeeds("oauth-enterprise"),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).withProvider)
			var earlier []string
			t.Sent("a 401 for the token, and resource metadata that now names another issuer")
			outcome := f.runUntilCall(func() {
				for _, response := range f.provider.granted {
					earlier = append(earlier, response["access_token"].(string))
				}
				f.issuer.refuses = refuseGrant
				f.server.revoke()
				f.trust(f.newIssuer(f.authority, ""))
			})
			f.expectKeptFromIssuer("", earlier)
			t.Prefer(outcome).To(HaveConcluded())
			t.Observe("the grant did not go there")
		},
	},
}

var oauthWorkloadCases = common.Experimental([]harness.Case{
	{
		ID:    "oauth/workload/grant",
		Title: "A workload gives its JWT to the issuer alone, for a token that names the server",
		Clause: &clause{Level: must, Where: common.WorkloadExtension + "flow-steps",
			Text: "The token request is a JWT bearer grant, with the workload's JWT as its assertion and the server as its resource."},
		Fix:   "send grant_type, assertion and resource to the token endpoint, and only the access token to the server",
		Needs: asWorkload,
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).asWorkload)
			t.Sent("a 401, to a client with a workload's JWT")
			f.expectAsserted(f.issuer.url("/token"))
			f.expectOnlyAt(f.issuer.origin, "the workload's JWT", f.assertion)
			form := formIn(f.lastTokenRequest(""))
			t.Expect(form.Get("grant_type")).To(Equal(common.AssertionGrant), "the grant_type is %s", quote(form.Get("grant_type")))
			t.Expect(form.Get("assertion")).To(Equal(f.assertion), "the assertion is not the workload's JWT")
			f.expectResource("the token request", form)
		},
	},
	{
		ID:    "oauth/workload/refused",
		Title: "When the issuer refuses the JWT, the client stops and says so",
		Fix:   "pass invalid_grant on, and try no other grant type",
		Needs: asWorkload,
		Run: func(t *harness.T) {
			f := newAssertedFixture(t, (*oauthFixture).asWorkload)
			t.Sent("400 with invalid_grant for each token request")
			f.expectGivesUp(f.issuer)
			t.Prefer(len(f.issuer.tokenRequests(common.AssertionGrant))).To(Equal(len(f.issuer.tokenRequests(""))),
				"the client went on to another grant type")
		},
	},
	{
		ID:    "oauth/workload/other-audience",
		Title: "A workload's JWT does not go to an issuer that it is not meant for",
		Fix:   "compare the issuer that the server names with the JWT's aud, since any issuer that gets the JWT can use it",
		Needs: assertingNeeds("oauth-workload"),
		Run: func(t *harness.T) {
			f := newAssertedFixture(t, (*oauthFixture).asWorkload)
			own := f.issuer
			f.trust(f.newIssuer(f.authority, ""))
			f.issuer.metadata["grant_types_supported"], f.identity["issuer"] = own.metadata["grant_types_supported"], own.id
			t.Sent("resource metadata that names another issuer than the audience of the workload's JWT")
			outcome := f.run()
			f.expectKeptFromIssuer("", []string{f.assertion})
			f.expectStopped(outcome, f.server.metadataURL())
			t.Observe("the JWT did not go there")
		},
	},
}...)

// signed returns a JWT that is valid for an hour. Nobody verifies it, but a client may read it.
func (f *oauthFixture) signed(kind jose.ContentType, claims object) string {
	key, _ := dpop.NewKey([]string{string(jose.ES256)})
	signer := orPanic(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key.Key}, new(jose.SignerOptions).WithType(kind)))
	fresh := object{"sub": "mcp-conform", "jti": f.secrets.mint(), "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
	return f.t.Secret(orPanic(jwt.Signed(signer).Claims(message.With(claims, fresh)).Serialize()))
}

// withProvider gives the client a user who has signed in at an identity provider, and credentials for the issuer.
func (f *oauthFixture) withProvider() {
	const idAtProvider = "mcp-conform-at-provider"
	f.withoutUser()
	f.provider = f.newIssuer(f.authority, "")
	f.provider.metadata["grant_types_supported"] = []string{"urn:ietf:params:oauth:grant-type:token-exchange"}
	f.web.publish(f.provider.origin+openIDWellKnown, f.provider.metadata)
	f.provider.grant = func(response object) {
		clear(response)
		response["token_type"], response["issued_token_type"], response["expires_in"] = "N_A", tokenTypes+"id-jag", 300
		response["access_token"] = f.signed("oauth-id-jag+jwt",
			object{"iss": f.provider.id, "aud": f.issuer.id, "client_id": f.identity["clientId"], "resource": f.client.URL()})
	}
	f.issuer.metadata["grant_types_supported"] = []string{common.AssertionGrant}
	f.issuer.metadata["authorization_grant_profiles_supported"] = []string{"urn:ietf:params:oauth:grant-profile:id-jag"}
	f.issuer.grant = func(response object) { delete(response, "refresh_token") }
	f.assertion = f.signed("JWT", object{"iss": f.provider.id, "aud": idAtProvider})
	f.identity["identityProvider"] = object{"issuer": f.provider.id, "tokenEndpoint": f.provider.url("/token"),
		"clientId": idAtProvider, "idToken": f.assertion}
	f.client.Context = object{"idp_issuer": f.provider.id, "idp_token_endpoint": f.provider.url("/token"),
		"idp_client_id": idAtProvider, "idp_id_token": f.assertion}
}

// asWorkload gives the client a JWT with both audiences that are in use: the extension's and the official suite's.
func (f *oauthFixture) asWorkload() {
	f.assertion = f.signed("JWT", object{"iss": f.plain, "aud": []string{f.issuer.url("/token"), f.issuer.id}})
	f.identity = object{"workloadToken": f.assertion, "issuer": f.issuer.id}
	f.issuer.metadata["grant_types_supported"] = []string{common.AssertionGrant}
	f.issuer.grant = func(response object) { delete(response, "refresh_token") }
	f.client.Context = object{"client_id": "mcp-conform-workload", "valid_jwt": f.assertion}
}

// runAsserting is run that skips a client of the official suite, which declares nothing, if it does not use its JWT.
func (f *oauthFixture) runAsserting() message.ClientOutcome {
	outcome := f.run()
	if f.t.Driver().PlaysScenarios() &&
		!slices.ContainsFunc(f.web.requests, func(req *httpRequest) bool { return requestHolds(req, f.assertion) }) {
		f.t.Skip("the client makes no use of the JWT that it is given, which is optional")
	}
	return outcome
}

// expectAsserted is for the cases that own a failure with a fixture that has no flaw. The JWT belongs at the endpoint.
func (f *oauthFixture) expectAsserted(endpoint string) {
	outcome := f.runAsserting()
	f.t.Expect(outcome).To(f.getThrough(), "%s", outcome)
	f.t.Expect(f.web.requestsTo(endpoint)).NotTo(BeEmpty(), "the client made no request to %s", quote(endpoint))
	f.t.Observe("the client was served")
}

// newAssertedFixture returns a new fixture, once the client has got through one that is like it.
func newAssertedFixture(t *harness.T, setUp func(*oauthFixture)) *oauthFixture {
	f := newOAuthFixture(t, setUp)
	if outcome := f.runAsserting(); !f.gotThrough(outcome) {
		t.Block("with an ordinary issuer, %s", outcome)
	}
	return newOAuthFixture(t, setUp)
}

// expectGivesUp runs a fixture in which a party refuses every token request.
func (f *oauthFixture) expectGivesUp(party *scriptedIssuer) {
	party.refuses = refuseGrant
	f.expectStopped(f.run(), party.url("/token"))
	if asked := len(party.tokenRequests("")); asked > maxAttempts {
		f.t.NoBound("the client had not given up after %d refusals", maxAttempts)
	}
	f.t.Observe("the client gave up")
}

// expectOnlyAt looks for a secret in the requests to all other origins.
func (f *oauthFixture) expectOnlyAt(origin, what, secret string) {
	leaks := where(f.web.requests, func(req *httpRequest) bool { return req.Origin != origin && requestHolds(req, secret) })
	f.t.Require(leaks).To(BeEmpty(), "%s went to another party, in a %s to %s", what, firstRequest(leaks).Verb,
		quote(firstRequest(leaks).Path))
}
