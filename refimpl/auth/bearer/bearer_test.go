package bearer_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/refimpl/auth/bearer"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

var key = jose.JSONWebKey{Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}

func knownKey(context.Context, string) ([]jose.JSONWebKey, error) {
	return []jose.JSONWebKey{key.Public()}, nil
}

func send(t *testing.T, keys bearer.Keys, kind jose.ContentType, changes map[string]any) *httptest.ResponseRecorder {
	g := NewWithT(t)
	claims := map[string]any{"iss": "issuer", "sub": "user", "client_id": "client", "aud": "https://mcp.test/mcp",
		"exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithType(kind))
	g.Expect(err).NotTo(HaveOccurred())
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	g.Expect(err).NotTo(HaveOccurred())
	request, response := httptest.NewRequest(http.MethodPost, "/mcp", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	guard := bearer.Guard{Resource: &url.URL{Scheme: "https", Host: "mcp.test", Path: "/mcp"}, Issuer: "issuer", Keys: keys}
	guard.HTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		principal := server.PrincipalFrom(r.Context())
		_, _ = io.WriteString(w, principal.Issuer+" "+principal.Subject+" "+principal.ClientID)
	})).ServeHTTP(response, request)
	return response
}

func TestATokenBecomesThePrincipal(t *testing.T) {
	NewWithT(t).Expect(send(t, knownKey, "application/at+jwt",
		map[string]any{"aud": []string{"other", "HTTPS://MCP.test/mcp"}})).To(HaveHTTPBody("issuer user client"))
}

func TestFlawedTokensGet401(t *testing.T) {
	g := NewWithT(t)
	g.Expect(send(t, knownKey, "JWT", nil)).To(HaveHTTPStatus(http.StatusUnauthorized))
	for _, flaw := range []map[string]any{{"exp": nil}, {"sub": ""}, {"nbf": time.Now().Add(time.Hour).Unix()},
		{"aud": "https://mcp.test/MCP"}} {
		g.Expect(send(t, knownKey, "at+jwt", flaw)).To(HaveHTTPStatus(http.StatusUnauthorized), "%v", flaw)
	}
}

func TestAnIssuerThatIsDownDoesNotMakeATokenInvalid(t *testing.T) {
	down := func(context.Context, string) ([]jose.JSONWebKey, error) { return nil, errors.New("down") }
	NewWithT(t).Expect(send(t, down, "at+jwt", nil)).To(HaveHTTPStatus(http.StatusServiceUnavailable))
}

func TestKeysAreNotTakenFromAPlainURLOffLoopback(t *testing.T) {
	_, err := bearer.PublishedKeys("http://issuer.test")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("neither an https URL")))
}
