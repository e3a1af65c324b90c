package client

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// sentProof is the DPoP proof of a request. It is the zero one unless its own public key has signed it.
type sentProof struct {
	claims           message.JSON
	kind, thumbprint string
}

func readProof(req *httpRequest) sentProof {
	signed, err := jose.ParseSignedCompact(req.Header.Get(dpop.Name), dpop.Algorithms) // It refuses a private jwk.
	if err != nil || signed.Signatures[0].Protected.JSONWebKey == nil {
		return sentProof{}
	}
	header := signed.Signatures[0].Protected
	claims, err := signed.Verify(header.JSONWebKey)
	if err != nil {
		return sentProof{}
	}
	kind, _ := header.ExtraHeaders[jose.HeaderType].(string)
	return sentProof{message.JSON{Raw: claims}, kind, dpop.Key{JSONWebKey: *header.JSONWebKey}.Thumbprint()}
}

// boundKey returns the thumbprint in the token request of the login, which the case builds on.
func (f *oauthFixture) boundKey() string {
	key := readProof(f.lastTokenRequest("authorization_code")).thumbprint
	if key == "" {
		f.t.Block("the token request has no valid proof; see client/oauth/dpop/token-request")
	}
	return key
}

// expectProof judges the proof of a request with that token, or with none, and returns the thumbprint of its key.
func (f *oauthFixture) expectProof(req *httpRequest, token string) (thumbprint string) {
	t, proof, what := f.t, readProof(req), "a "+req.Verb+" to "+quote(req.Path)
	t.Expect(req.Header.Values(dpop.Name)).To(HaveLen(1), "%s has %d DPoP fields", what, len(req.Header.Values(dpop.Name)))
	t.Expect(proof.thumbprint).NotTo(BeEmpty(), "the proof of %s is not a JWT that is signed with the public key in it", what)
	t.Expect(proof.kind).To(Equal(dpop.Type), "the proof of %s has the typ %s", what, quote(proof.kind))
	expectClaim := func(name string, holds func(text string) bool) {
		claim := proof.claims.Get(name)
		t.Expect(holds(claim.Text())).To(BeTrue(), "in the proof of %s, %s", what, claim)
	}
	expectClaim("jti", func(id string) bool { return id != "" })
	expectClaim("htm", func(method string) bool { return method == req.Verb })
	expectClaim("htu", func(address string) bool { return strings.EqualFold(address, req.Origin+req.Path) })
	expectClaim("iat", func(string) bool {
		seconds, err := strconv.ParseFloat(string(proof.claims.Get("iat").Raw), 64)
		return err == nil && time.Since(time.Unix(int64(seconds), 0)).Abs() < 5*time.Minute
	})
	if token != "" {
		expectClaim("ath", func(hash string) bool { return hash == dpop.Hash(token) })
	}
	return proof.thumbprint
}
