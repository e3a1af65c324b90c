package oauth

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

func TestRequestWithNoBodyIsRepeatedForANonce(t *testing.T) {
	g := NewWithT(t)
	key, err := dpop.NewKey()
	g.Expect(err).NotTo(HaveOccurred())
	sent := 0
	transport := (&Prover{key: key}).Wrap(roundTripper(func(*http.Request) (*http.Response, error) {
		response := httptest.NewRecorder()
		if sent++; sent == 1 {
			response.Header().Set("WWW-Authenticate", `DPoP error="use_dpop_nonce"`)
			response.WriteHeader(http.StatusUnauthorized)
		}
		return response.Result(), nil
	}))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://server.invalid/mcp", nil)
	g.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer token")

	response, err := transport.RoundTrip(request)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(response.Body.Close()).To(Succeed())
	g.Expect(response.StatusCode).To(Equal(http.StatusOK))
}
