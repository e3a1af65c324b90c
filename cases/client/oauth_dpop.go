package client

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxNonces is how many nonces an endless series has.
const maxNonces = 100

var (
	usesDPoP = inScenario("dpop", oauthNeeds("oauth-dpop"))

	noncesUsed = common.DPoPClause(must, "server-provided-nonces",
		"After use_dpop_nonce, a client repeats its request with a proof that has the nonce.")
)

var oauthDPoPCases = common.Experimental([]harness.Case{
	{
		ID:     "oauth/dpop/token-request",
		Title:  "The token request has a valid proof",
		Clause: common.DPoPClause(must, "obtaining-dpop-bound-access-tokens", "A client sends a proof with its token request."),
		Fix:    "sign a JWT of the type dpop+jwt with the public key, jti, htm, htu and iat, and send it in the field DPoP",
		Needs:  usesDPoP,
		Run: func(t *harness.T) {
			f := newOAuthFixture(t, (*oauthFixture).withDPoP)
			t.Sent("an issuer and a server that declare DPoP")
			outcome := f.runBound()
			f.expectProof(f.lastTokenRequest("authorization_code"), "")
			t.Expect(outcome).To(f.getThrough(), "%s", outcome)
			t.Observe("the proof was valid")
		},
	},
	{
		ID:    "oauth/dpop/requests",
		Title: "Each request to the server has the token under the scheme DPoP, and a new proof for it",
		Clause: common.DPoPClause(must, "access-token-presentation",
			"A request has the token under the scheme DPoP, and a valid proof."),
		Fix:   "make a proof for each HTTP request, with its method, a new jti and the token's hash, by the token's key",
		Needs: inEachEra(usesDPoP),
		Run:   provesEachRequest,
	},
	{
		ID:    "oauth/dpop/code-binding",
		Title: "The authorization request names the client's key",
		Clause: common.DPoPClause(should, "authorization-code-binding",
			"A client binds its authorization code to its key."),
		Fix:   "add dpop_jkt, with the key's thumbprint, to the login URL",
		Needs: usesDPoP,
		Run: func(t *harness.T) {
			f := newBoundFixture(t)
			t.Sent("an issuer and a server that declare DPoP")
			named := f.lastLogin().Get("dpop_jkt")
			t.Expect(named).NotTo(BeEmpty(), "the authorization request has no dpop_jkt")
			t.Require(named).To(Equal(f.boundKey()), "dpop_jkt is not the thumbprint of the key in the token request's proof")
			t.Observe("dpop_jkt named the key")
		},
	},
	{
		ID:    "oauth/dpop/refresh",
		Title: "A public client proves the same key when it refreshes its token",
		Clause: &clause{Level: must, Where: common.DPoP + "5",
			Text: "Each time that a public client uses a refresh token, it sends a proof by the key that got it."},
		Fix:   "keep the key for as long as the refresh token, and add a proof to each refresh",
		Needs: oauthNeeds("oauth-dpop"),
		Run: func(t *harness.T) {
			f := newBoundFixture(t)
			key := f.boundKey()
			t.Sent("a 401 for the bound token")
			refresh := f.refreshed()
			if requestHolds(refresh, f.issuer.clientSecret) || f.identity["clientSecret"] != nil {
				t.Skip("the client has a secret, so its refresh token is not bound to its key")
			}
			t.Expect(f.expectProof(refresh, "")).To(Equal(key), "the refresh has a proof by another key")
			t.Observe("the refresh had a proof by the same key")
		},
	},
	{
		ID:    "oauth/dpop/challenge",
		Title: "The client finds the metadata of a server that sends only a DPoP challenge",
		Clause: common.DPoPClause(must, "www-authenticate-challenge",
			"A server that requires DPoP need send no other challenge, and a client with DPoP reads that one."),
		Fix:   "read resource_metadata and scope from the DPoP challenge",
		Needs: usesDPoP,
		Run: func(t *harness.T) {
			newBoundFixture(t)
			f := newOAuthFixture(t, (*oauthFixture).withDPoP)
			f.server.metadata[dpop.RequiredMember] = true
			f.server.challenge = []string{fmt.Sprintf("%s, resource_metadata=%q", dpopChallenge, f.server.hideMetadata())}
			t.Sent("a 401 with only a DPoP challenge, which names metadata that is at no well-known place")
			f.expectServed()
		},
	},
	{
		ID:     "oauth/dpop/issuer-nonce",
		Title:  "The client repeats a token request with the issuer's nonce",
		Clause: noncesUsed,
		Fix:    "on use_dpop_nonce, send the request again with DPoP-Nonce as the nonce of a new proof",
		Needs:  inScenario("dpop-nonce", usesDPoP),
		Run: func(t *harness.T) {
			newBoundFixture(t)
			f := newOAuthFixture(t, (*oauthFixture).withDPoP)
			f.issuer.refuses = demandNonce(http.StatusBadRequest, func() string { return "issuer-1" })
			t.Sent("400 with use_dpop_nonce for each token request without the issuer's nonce")
			f.expectServed()
		},
	},
	{
		ID:     "oauth/dpop/server-nonce",
		Title:  "The client repeats a request with the server's nonce, and again when that changes",
		Clause: noncesUsed,
		Fix:    "keep the last DPoP-Nonce of each server, and on use_dpop_nonce send the request again with a new proof",
		Needs:  inScenario("dpop-nonce", usesDPoP),
		Run: func(t *harness.T) {
			newBoundFixture(t)
			f, nonce := newOAuthFixture(t, (*oauthFixture).withDPoP), "server-1"
			f.server.refuses = demandNonce(http.StatusUnauthorized, func() string { return nonce })
			f.server.atCall = func() { nonce = "server-2" }
			t.Sent("401 with use_dpop_nonce for each request without the server's nonce, which changes at the call")
			f.expectServed()
			t.Prefer(len(f.user.logins)).To(BeNumerically("<=", 1), "the client sent the user to log in again for a nonce")
		},
	},
	{
		ID:    "oauth/dpop/endless-nonces",
		Title: "The client gives up on an issuer or a server that never takes its nonce",
		Fix:   "repeat a request for a new nonce only once or twice",
		Needs: inScenario("dpop-nonce", usesDPoP),
		Run:   outlastsNonces,
	},
}...)

var dpopChallenge = fmt.Sprintf("%s algs=%q", dpop.Name, strings.Trim(fmt.Sprint(dpop.Algorithms), "[]"))

func (f *oauthFixture) withDPoP() {
	f.identity["dpop"] = true
	f.issuer.metadata[dpop.AlgorithmsMember], f.server.metadata[dpop.AlgorithmsMember] = dpop.Algorithms, dpop.Algorithms
	f.server.challenge = append(f.server.challenge,
		fmt.Sprintf("%s, resource_metadata=%q", dpopChallenge, f.server.metadataURL()))
	f.issuer.grant = func(response object) { response["token_type"] = dpop.Name }
}

// runBound is run that skips a client of the official suite, which declares nothing, if it sends no proof.
func (f *oauthFixture) runBound() message.ClientOutcome {
	outcome := f.run()
	proves := func(req *httpRequest) bool { return req.Header.Get(dpop.Name) != "" }
	if f.t.Driver().PlaysScenarios() && !slices.ContainsFunc(f.web.requests, proves) {
		f.t.Skip("the client sends no proofs, which is optional")
	}
	return outcome
}

// newBoundFixture returns one that the client has got through with DPoP.
func newBoundFixture(t *harness.T) *oauthFixture {
	f := newOAuthFixture(t, (*oauthFixture).withDPoP)
	if outcome := f.runBound(); !f.gotThrough(outcome) {
		t.Block("with an issuer and a server that declare DPoP, %s; see client/oauth/dpop/token-request", outcome)
	}
	return f
}

// refreshed has the server refuse the token, and returns the refresh that follows.
func (f *oauthFixture) refreshed() *httpRequest {
	f.server.revoke()
	if f.call(); len(f.issuer.tokenRequests("refresh_token")) == 0 {
		f.t.Skip("the client does not answer a 401 with its refresh token")
	}
	return f.lastTokenRequest("refresh_token")
}

// demandNonce refuses each request without the present nonce: with 401 as a server does, or with 400 as an issuer.
func demandNonce(status int, present func() string) func(*httpRequest) bool {
	return func(req *httpRequest) bool {
		nonce := present()
		if nonce == "" || readProof(req).claims.Get("nonce").Text() == nonce {
			return false
		}
		fields := []string{dpop.NonceField, nonce}
		if status == http.StatusUnauthorized {
			fields = append(fields, "WWW-Authenticate", fmt.Sprintf("%s, error=%q", dpopChallenge, dpop.WantsNonce))
		}
		answerJSON(req, status, object{"error": dpop.WantsNonce}, fields...)
		return true
	}
}

func provesEachRequest(t *harness.T) {
	f := newBoundFixture(t)
	t.Sent("a bound token, then ordinary requests and the end of the connection")
	f.useAndClose()
	key, used := f.boundKey(), map[string]bool{}
	requests := f.web.requestsTo(f.client.URL())
	first := slices.IndexFunc(requests, func(req *httpRequest) bool { return requestHolds(req, f.server.valid...) })
	each(t, requests[first:], func(req *httpRequest) {
		scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		t.Expect(strings.EqualFold(scheme, dpop.Name)).To(BeTrue(), "a %s has the scheme %s", req.Verb, quote(scheme))
		t.Expect(f.expectProof(req, strings.TrimSpace(token))).To(Equal(key),
			"a %s has a proof by another key than that of the token request", req.Verb)
		id := readProof(req).claims.Get("jti").Text()
		t.Expect(used[id]).To(BeFalse(), "a %s has the jti of an earlier proof", req.Verb)
		used[id] = true
	})
	t.Observe("each request had a proof of its own")
}

func outlastsNonces(t *harness.T) {
	newBoundFixture(t)
	eachInput(t, []string{"an issuer", "a server"}, func(party string) {
		f, given := newOAuthFixture(t, (*oauthFixture).withDPoP), 0
		next := func() string {
			if given++; given > maxNonces {
				return ""
			}
			return fmt.Sprint("nonce-", given)
		}
		if party == "an issuer" {
			f.issuer.refuses = demandNonce(http.StatusBadRequest, next)
		} else {
			f.server.refuses = demandNonce(http.StatusUnauthorized, next)
		}
		t.Sent("%s that answers each proof with a new nonce", party)
		outcome := f.run()
		if given > maxNonces {
			t.NoBound("the client had not given up after %d nonces", maxNonces)
		}
		t.Prefer(outcome).To(HaveConcluded())
	})
	t.Observe("the client gave up")
}
