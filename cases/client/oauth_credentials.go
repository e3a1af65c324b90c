package client

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func machineNeeds(more ...string) needs {
	return needs{Transports: common.OnHTTP, Since: message.V20250618, Once: true,
		Client: features(append([]string{"oauth-client-credentials", "ca"}, more...)...)}
}

// These cases are for a client that acts for itself, with no user.
var oauthCredentialCases = []harness.Case{
	{
		ID:    "oauth/client-credentials/secret",
		Title: "A client with a secret gets a token for itself, and sends the secret in one way only",
		Clause: &clause{Level: must,
			Text:  "A client authenticates in one way in each request, and never puts its credentials in the URL.",
			Where: "https://www.rfc-editor.org/rfc/rfc6749#section-2.3"},
		Fix:   "send the secret either as Basic credentials or in the form",
		Needs: inScenario("client-credentials-basic", machineNeeds()),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).withoutUser)
			t.Sent("a 401, to a client with a secret and no user")
			f.expectOrdinaryFlow()
			req, secret := f.lastTokenRequest("client_credentials"), f.identity["clientSecret"].(string)
			_, password, basic := (&http.Request{Header: req.Header}).BasicAuth()
			inForm := formIn(req).Get("client_secret")
			t.Expect(req.Query.Encode()).NotTo(ContainSubstring(secret), "the secret is in the URL of the token request")
			if basic {
				t.Expect(inForm).To(BeEmpty(), "the token request has both Basic credentials and a client_secret")
			}
			t.Expect(secret).To(BeElementOf(password, inForm), "the token request does not have the secret")
		},
	},
	{
		ID:     "oauth/client-credentials/resource",
		Title:  "A client that acts for itself names the server as the resource of its token",
		Clause: resourceNamed,
		Fix:    "add resource to the token request",
		Needs:  inScenario("client-credentials-basic", machineNeeds()),
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).withoutUser).mustRun()
			t.Sent("a 401, to a client with a secret and no user")
			f.expectResource("the token request", formIn(f.lastTokenRequest("client_credentials")))
			t.Observe("the request named the server")
		},
	},
	{
		ID:    "oauth/client-credentials/private-key",
		Title: "A client with an RSA key signs a valid assertion for this issuer",
		Clause: &clause{Level: must, Text: "An assertion is signed, names the client as subject and the " +
			"authorization server as audience, and has an issuer and an expiry.",
			Where: "https://www.rfc-editor.org/rfc/rfc7523#section-3"},
		Rows: rows{limits.AuthSignaturesValid},
		Fix: "sign iss, sub, aud and exp, and verify an RSA signature before it goes out, since a faulty one can " +
			"reveal the key",
		Needs: machineNeeds("oauth-private-key"),
		Run:   assertWithKey,
	},
}

// assertionKey is shared by all runs, since an RSA key is slow to make.
var assertionKey = sync.OnceValues(func() (*rsa.PrivateKey, string) {
	key := orPanic(rsa.GenerateKey(rand.Reader, 2048))
	der := orPanic(x509.MarshalPKCS8PrivateKey(key))
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
})

func assertWithKey(t *harness.T) {
	const clientID = "preregistered"
	key, keyText := assertionKey()
	began := time.Now()
	f := newOAuthFixture(t)
	f.identity = object{"clientId": clientID, "privateKey": t.Secret(keyText), "issuer": f.issuer.id}
	f.issuer.metadata["token_endpoint_auth_methods_supported"] = []string{"private_key_jwt"}
	f.issuer.metadata["token_endpoint_auth_signing_alg_values_supported"] = []string{"RS256", "PS256"}
	t.Sent("a 401, to a client with an RSA key and no user")
	f.expectOrdinaryFlow()
	form := formIn(f.lastTokenRequest("client_credentials"))
	assertion, err := jwt.ParseSigned(form.Get("client_assertion"), []jose.SignatureAlgorithm{jose.RS256, jose.PS256})
	const unsigned = "the token request has no client_assertion of the type jwt-bearer that is signed by RS256 or PS256"
	t.Expect(err).NotTo(HaveOccurred(), unsigned)
	const bearerType = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	t.Expect(form.Get("client_assertion_type")).To(Equal(bearerType), unsigned)
	var claims jwt.Claims
	t.Expect(assertion.Claims(key.Public(), &claims)).To(Succeed(), "the assertion does not verify with the client's key")
	t.Expect(claims).To(And(HaveField("Subject", clientID), HaveField("Issuer", Not(BeEmpty()))),
		"the assertion has the sub %s and the iss %s", quote(claims.Subject), quote(claims.Issuer))
	t.Expect(claims.Audience).To(ContainElement(BeElementOf(f.issuer.id, f.issuer.url("/token"))),
		"the assertion has the aud %s", quote(strings.Join(claims.Audience, " ")))
	// With no exp, the time is the zero one.
	t.Expect(claims.Expiry.Time()).To(BeTemporally(">=", began.Truncate(time.Second)),
		"the assertion has no exp, or has expired")
	t.Observe("the assertion was valid")
}
