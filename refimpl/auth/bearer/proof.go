package bearer

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

func dpopChallenge() string {
	return fmt.Sprintf("%s algs=%q", dpop.Name, strings.Trim(fmt.Sprint(dpop.Algorithms), "[]"))
}

// checkProof takes the origin from the resource, since the Host field is the sender's to choose.
func (g Guard) checkProof(r *http.Request, token, thumbprint string, seen *dpop.Seen) *refusal {
	address := &url.URL{Scheme: g.Resource.Scheme, Host: g.Resource.Host, Path: r.URL.Path, RawPath: r.URL.RawPath}
	proof, err := dpop.Verify(r.Header.Values(dpop.Name), dpop.Request{Method: r.Method, URL: address, Token: token})
	if err == nil && proof.Thumbprint != thumbprint {
		return invalid("The token is bound to another key")
	} else if err == nil {
		err = seen.Spend(proof)
	}
	if err != nil {
		return &refusal{http.StatusUnauthorized, codes.Unauthenticated, "invalid_dpop_proof", err.Error()}
	}
	return nil
}
