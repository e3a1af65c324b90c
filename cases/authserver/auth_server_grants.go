package authserver

import (
	"net/http"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// signedSamples is how many tokens are checked against the published keys.
const signedSamples = 8

var publicKeyAlgorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

// expectNoToken takes any refusal, and prefers one that is the client's fault.
func expectNoToken(t *harness.T, reply message.Reply) {
	t.Expect(givesToken(reply)).To(BeFalse(), "the server gave a token for %s", reply.Sent)
	t.Prefer(reply).To(HaveStatusClass(4))
}

var issuerGrantCases = []harness.Case{
	{
		ID:    "auth-server/pkce-verifier",
		Title: "A code gives no token with a wrong code verifier, or with none",
		Clause: oauthRule("4.1.3",
			"A code that was issued for a challenge is redeemed only with the verifier that matches it."),
		Fix:   "store the challenge with the code, and fail when the verifier is missing",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			c := someClient(t)
			c.granted(c.approved())
			flaws := [][2]string{{"another verifier", oauth2.GenerateVerifier()}, {"no verifier", ""}}
			t.Each(len(flaws), func(i int) {
				a := c.approved()
				a.verifier = flaws[i][1]
				expectNoToken(t, c.redeem("a token request with "+flaws[i][0], a))
			})
		},
	},
	{
		ID:    "auth-server/code-reuse",
		Title: "A code works once, and its reuse revokes what it gave",
		Clause: oauthRule("4.1.3",
			"A code gives a token only once. A second use is denied, and should revoke the tokens of the first."),
		Fix:   "mark the code as used in the step that reads it, and keep its link to the refresh token",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			c := someClient(t)
			a := c.approved()
			tokens := c.granted(a)
			expectNoToken(t, c.redeem("a token request with a code that has been used", a))
			if refreshTokenOf(tokens) != "" {
				t.Prefer(givesToken(c.refresh("a refresh after the code was used twice", tokens))).To(BeFalse(),
					"the refresh token still works")
			}
		},
	},
	{
		ID:     "auth-server/code-client",
		Title:  "A code gives no token to another client",
		Clause: oauthRule("4.1.3", "A code is redeemed only by the client that it was issued to."),
		Fix:    "store the client id with the code, and compare it",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := newClient(t)
			c.granted(c.approved())
			other := registerClient(t, oauthClient{method: c.method, redirectURI: c.redirectURI})
			expectNoToken(t, other.redeem("a token request with the code and verifier of another client", c.approved()))
		},
	},
	{
		ID:    "auth-server/refresh-rotation",
		Title: "A public client's refresh token is replaced on use, and an old one is refused",
		Clause: common.AuthClause(must, authSecurity, "token-theft",
			"The refresh tokens of public clients rotate: each use gives a new one, and the old one stops working."),
		Fix:   "give a new refresh token on each use, and revoke the newest when an old one comes back",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			c := clientWith(t, publicClient)
			first := c.refreshable()
			newest := first
			// Twice, since a server may take the token before the newest for a moment, in case a response was lost.
			for range 2 {
				next := c.refresh("a refresh", newest)
				t.Expect(next).To(BeServed())
				t.Expect(refreshTokenOf(next)).NotTo(BeElementOf("", refreshTokenOf(newest)),
					"the refresh token was not replaced")
				newest = next
			}
			expectNoToken(t, c.refresh("a refresh with a token that has been replaced twice", first))
			t.Prefer(givesToken(c.refresh("a refresh with the newest token, after an old one was replayed", newest))).
				To(BeFalse(),
					"the newest token still works, so a thief who refreshes first keeps the grant")
		},
	},
	{
		ID:     "auth-server/refresh-client",
		Title:  "A refresh token gives nothing to another client",
		Clause: oauthRule("4.3", "A refresh token is bound to the client that it was issued to."),
		Fix:    "store the client id with the refresh token, and compare it",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			tokens := someClient(t).refreshable()
			expectNoToken(t, newClient(t).refresh("a refresh with the token of another client", tokens))
		},
	},
	{
		ID:    "auth-server/token-error",
		Title: "An unknown grant type gets 400 with an OAuth error",
		Clause: oauthRule("3.2.4",
			"The token endpoint reports an error with the status 400 and a JSON object that has an error code."),
		Fix:   `answer 400 with {"error": "unsupported_grant_type"}`,
		Needs: makesRecords,
		Run: func(t *harness.T) {
			reply := someClient(t).token("a token request with a made-up grant_type",
				fields{"grant_type": "urn:mcp-conform:no-such-grant"})
			if reply.Status == http.StatusUnauthorized && oauthError(reply) == "invalid_client" {
				t.Skip("the server does not take the client's credentials; see auth-server/code-flow")
			}
			t.Expect(reply).To(HaveStatus(http.StatusBadRequest))
			t.Expect(reply.Result.Get("error")).To(HaveType("string"))
		},
	},
	{
		ID:    "auth-server/audience",
		Title: "A token is restricted to the resource that was asked for",
		Clause: &clause{Level: should, Where: "https://www.rfc-editor.org/rfc/rfc8707#section-2",
			Text: "An access token has the resource parameter, or a name for that resource, as its audience."},
		Fix:   "put the resource in aud, since an MCP server has to refuse a token that is not meant for it",
		Needs: makesRecords,
		Run:   restrictsAudience,
	},
	{
		ID:    "auth-server/signatures",
		Title: "Every signed token verifies with a published key",
		Rows:  rows{limits.AuthSignaturesValid},
		Fix: "publish a key before signing with it, and verify each RSA signature before it goes out, since a " +
			"faulty one can reveal the key",
		Needs: makesRecords,
		Run:   signsValidly,
	},
}

func restrictsAudience(t *harness.T) {
	c, given := someClient(t), t.Server().Auth().Access().Resource != ""
	if !given {
		c.resource = loopbackURL(t) + "/mcp"
	}
	tokens := c.granted(c.approved())
	if !claimsOf(tokens).Exists() {
		t.Skip("the access token is not a signed JWT")
	}
	audience := audienceOf(tokens)
	t.Sent("an authorization request and a token request that name a resource")
	t.Expect(audience).NotTo(BeEmpty(), "the token has no audience")
	if !given && !slices.Contains(audience, c.audience()) {
		t.Skip("the server put another audience in place of a made-up resource; pass --resource with one that it knows")
	}
	t.Prefer(audience).To(ContainElement(c.audience()),
		"the audience is %.100q, which is right only if the MCP server goes by that name", audience)
	t.Observe("that resource as the audience")
}

func signsValidly(t *harness.T) {
	c := someClient(t)
	var signed []*jose.JSONWebSignature
	for range signedSamples {
		tokens := c.granted(c.approved())
		for _, name := range []string{"access_token", "id_token"} {
			if token, err := jose.ParseSignedCompact(tokens.Result.Get(name).Text(), publicKeyAlgorithms); err == nil {
				signed = append(signed, token)
			}
		}
		if len(signed) == 0 {
			t.Skip("the tokens are not JWTs that are signed with a public key")
		}
	}
	published := t.Given(t.Server().Auth().Fetch("a request for the keys", issuerEndpoint(t, "jwks_uri"), nil,
		"")).Result.Get("keys").Items()
	t.Sent("%d token requests", signedSamples)
	for _, token := range signed {
		verified := false
		for _, text := range published[:min(len(published), 64)] {
			var key jose.JSONWebKey
			if !verified && len(text.Raw) < 16*kib && json.Unmarshal(text.Raw, &key) == nil {
				_, err := token.Verify(key)
				verified = err == nil
			}
		}
		t.Expect(verified).To(BeTrue(), "no published key verifies a token")
	}
	t.Observe("all signatures are valid")
}
