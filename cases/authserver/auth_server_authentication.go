package authserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var issuerAuthenticationCases = []harness.Case{
	{
		ID:     "auth-server/client-secret",
		Title:  "A confidential client gets no token without its secret",
		Clause: oauthRule("3.2.2", "The server demands and checks the authentication of a confidential client."),
		Fix:    "look up how the client has to authenticate, whatever the request holds",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := clientWith(t, secretMethod(t))
			c.granted(c.approved())
			wrong, silent := c, c
			wrong.secret, silent.method = "mcp-conform-not-the-secret", publicClient
			expectNoToken(t, wrong.redeem("a token request with a wrong secret", c.approved()))
			expectNoToken(t, silent.redeem("a token request with the client id alone", c.approved()))
		},
	},
	{
		ID:     "auth-server/public-credentials",
		Title:  "A public client gets no token by client credentials",
		Clause: oauthRule("4.2", "The client credentials grant is for confidential clients alone."),
		Fix:    "refuse that grant to a client that has not authenticated",
		Needs:  makesRecords,
		Run:    keepsCredentialsGrantConfidential,
	},
	{
		ID:    "auth-server/assertion-checks",
		Title: "A client assertion that is forged, expired or meant for another server is refused",
		Clause: &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc7523#section-3",
			Text: "An assertion is rejected if its signature is not valid, its time has passed or its audience is " +
				"not this server."},
		Fix:   "verify the assertion with the client's registered keys, then check exp and aud",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			c := newKeyClient(t)
			c.expectAuthenticates()
			forger := c
			forger.key = newClientKey(t)
			flaws := [][2]string{
				{"signed with another key", forger.assertion(nil)},
				{"that expired an hour ago", c.assertion(object{"iat": time.Now().Add(-65 * time.Minute).Unix(),
					"exp": time.Now().Add(-time.Hour).Unix()})},
				{"for another audience", c.assertion(object{"aud": c.redirectURI})},
			}
			t.Each(len(flaws), func(i int) { expectNoToken(t, c.assert("an assertion "+flaws[i][0], flaws[i][1])) })
		},
	},
	{
		ID:    "auth-server/assertion-replay",
		Title: "A client assertion works once",
		Rows:  rows{limits.AuthMaxJTI},
		Fix:   "record each jti until its assertion expires",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			c := newKeyClient(t)
			used := c.expectAuthenticates()
			t.Prefer(givesToken(c.assert("an assertion that has been used", used))).To(BeFalse(),
				"the server gave a token, which RFC 7523 allows and OpenID Connect does not")
		},
	},
}

// keepsCredentialsGrantConfidential takes a refusal to count only if a client that differs by its secret gets a token.
func keepsCredentialsGrantConfidential(t *harness.T) {
	request := fields{"grant_type": credentialsGrant, "scope": t.Server().Auth().Access().Scope}
	expectNoToken(t, clientWith(t, publicClient).token("client credentials with no secret", request))
	public, registration := tryRegistering(t, oauthClient{method: publicClient, onlyGrant: credentialsGrant})
	if public.id != "" && public.method == publicClient {
		expectNoToken(t, public.token("client credentials of a public client that is registered for them", request))
	}
	confidential, reply := tryRegistering(t, oauthClient{method: secretMethod(t), onlyGrant: credentialsGrant})
	if confidential.id != "" {
		reply = confidential.token("client credentials with a secret", request)
	}
	if !givesToken(reply) {
		t.Skip("a confidential client gets no token that way either: %s got %s", reply.Sent, reply)
	}
	t.Sent("the registration of a public client for client credentials, and token requests with no secret")
	t.Observe("no token; the registration got HTTP %d", registration.Status)
}

// assert redeems a good code under that assertion.
func (c oauthClient) assert(what, assertion string) message.Reply {
	form := c.redemption(c.approved())
	form["client_assertion"] = assertion
	return c.token(what, form)
}

// expectAuthenticates skips the case unless a valid assertion works, and returns that assertion.
func (c oauthClient) expectAuthenticates() string {
	assertion := c.assertion(nil)
	if reply := c.assert("a valid assertion", assertion); !givesToken(reply) {
		c.t.Skip("an assertion with the issuer as its audience got %s", reply)
	}
	return assertion
}

func newKeyClient(t *harness.T) oauthClient {
	return registerClient(t, oauthClient{method: keyClient, key: newClientKey(t)})
}

// newClientKey prefers the kind that is quick to make. All keys have one id, so that a forgery is told by its signature.
func newClientKey(t *harness.T) jose.JSONWebKey {
	key := jose.JSONWebKey{KeyID: "mcp-conform", Use: "sig", Algorithm: string(jose.ES256)}
	var err error
	if issuerOffers(t, "token_endpoint_auth_signing_alg_values_supported", key.Algorithm) {
		key.Key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	} else {
		key.Algorithm = string(jose.RS256)
		key.Key, err = rsa.GenerateKey(rand.Reader, 2048)
	}
	if err != nil {
		panic(err)
	}
	return key
}

func signAssertion(key jose.JSONWebKey, claims object) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil)
	if err != nil {
		panic(err)
	}
	assertion, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		panic(err)
	}
	return assertion
}

// assertion signs a client assertion that is valid but for the changes.
func (c oauthClient) assertion(changes object) string {
	claims := object{"iss": c.id, "sub": c.id, "aud": c.t.AuthServer().Metadata().Result.Get("issuer").Text(),
		"jti": rand.Text(),
		"iat": time.Now().Unix(), "exp": time.Now().Add(5 * time.Minute).Unix()}
	maps.Copy(claims, changes)
	return c.t.Secret(signAssertion(c.key, claims))
}
