package server

import (
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/proofs"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	declaresDPoP  = needsAuth(auth.Protection, common.OnHTTP, message.V20250618)
	hasBoundToken = needsAuth(auth.BoundToken, common.OnHTTP, message.V20250618)

	proofsChecked = common.DPoPClause(must, "mcp-server-validation",
		"A server makes each check of RFC 9449, section 4.3, and answers 401 if one fails.")
)

var authDPoPCases = common.Experimental([]harness.Case{
	{
		ID:    "auth/dpop/metadata",
		Title: "A server with DPoP lists its algorithms, and only asymmetric ones",
		Clause: common.DPoPClause(must, "protected-resource-metadata",
			"The resource metadata has a list of algorithms for proofs that is not empty, and holds neither none nor a MAC."),
		Fix:   `add "` + dpop.AlgorithmsMember + `": ["ES256"] to the resource metadata`,
		Needs: declaresDPoP,
		Run: func(t *harness.T) {
			metadata, _ := dpopMetadata(t)
			proofs.ExpectAlgorithms(t, metadata)
		},
	},
	{
		ID:    "auth/dpop/challenge",
		Title: "A 401 has a DPoP challenge with the algorithms of the metadata",
		Clause: common.DPoPClause(should, "www-authenticate-challenge", "A 401 has a DPoP challenge with algs. If it has algs, they "+
			"must be those of the metadata, and a server that requires DPoP must send the challenge."),
		Fix:   `add WWW-Authenticate: DPoP algs="ES256", resource_metadata="URL"`,
		Needs: declaresDPoP,
		Run:   challengesForDPoP,
	},
	{
		ID:     "auth/dpop/accepted",
		Title:  "A bound token with a valid proof is served",
		Clause: common.DPoPClause(must, "access-token-presentation", "A bound token comes under the scheme DPoP, beside its proof."),
		Fix:    "take the scheme DPoP, compare htu with the URL that clients use, and the proof's key with cnf.jkt",
		Needs:  hasBoundToken,
		Run: func(t *harness.T) {
			_, reply := tryBoundToken(t)
			if t.Server().OnlyDPoP() && !admitted(t, reply) {
				t.Skip("it got %s, and no other token shows that the server trusts the issuer", reply)
			}
			t.Expect(reply).To(beAdmitted(t))
		},
	},
	{
		ID:    "auth/dpop/bearer-downgrade",
		Title: "A bound token is turned away under the scheme Bearer",
		Clause: common.DPoPClause(must, "bearer-scheme-downgrade-protection",
			"A bound token that comes as a bearer token gets 401 with a challenge."),
		Fix:   "refuse a token that has cnf.jkt unless it comes under the scheme DPoP",
		Needs: hasBoundToken,
		Run: func(t *harness.T) {
			c := newBoundClient(t)
			const what = "a bound token as a bearer token"
			reply := c.present("Bearer", c.token, what, proofs.Absent)
			expectUnauthorized(t, reply)
			t.Expect(reply.Challenge()).NotTo(BeNil(), "HTTP 401 with no challenge")
			// Some servers call the two together a malformed request, which is a refusal too.
			t.Expect(c.present("Bearer", c.token, what, proofs.Valid)).NotTo(beAdmitted(t))
		},
	},
	{
		ID:     "auth/dpop/proof-required",
		Title:  "A bound token is turned away without a proof by its own key",
		Clause: proofsChecked,
		Fix:    "demand a proof whose signature verifies, and whose key has the thumbprint in cnf.jkt",
		Needs:  hasBoundToken,
		Run:    turnsAway(slices.Concat([]proofs.Flaw{proofs.Absent, proofs.ByAnotherKey}, proofs.Forged)...),
	},
	{
		ID:     "auth/dpop/malformed-proof",
		Title:  "A proof that lacks a claim or has the wrong form is turned away",
		Clause: proofsChecked,
		Fix:    "demand one proof of the type dpop+jwt, with a public key and with jti, htm, htu and iat",
		Needs:  hasBoundToken,
		Run:    turnsAway(proofs.Malformed...),
	},
	{
		ID:     "auth/dpop/misbound-proof",
		Title:  "A proof that was made for another request or token is turned away",
		Clause: proofsChecked,
		Fix:    "compare htm and htu with the request, and ath with the SHA-256 of the token",
		Needs:  hasBoundToken,
		Run: turnsAway(slices.Concat(proofs.Misbound, []proofs.Flaw{proofs.Without("ath"),
			proofs.Changed("a proof for another token", func(p *dpop.Proof) { p.Claims["ath"] = dpop.Hash(madeUpToken) })})...),
	},
	{
		ID:    "auth/dpop/stale-proof",
		Title: "A proof from over five minutes ago or ahead is turned away",
		Clause: common.DPoPClause(must, "mcp-server-validation",
			"A proof whose iat is more than five minutes from the server's clock gets 401."),
		Fix:   "compare iat with the clock, in both directions",
		Needs: hasBoundToken,
		Run:   refusesStaleProofs,
	},
	{
		ID:     "auth/dpop/replayed-proof",
		Title:  "A server that notices a proof that it has seen before answers 401",
		Clause: proofsChecked,
		Fix:    "answer a jti that has been seen with 401 and invalid_dpop_proof",
		Needs:  hasBoundToken,
		Run: func(t *harness.T) {
			c, used := newBoundClient(t), ""
			c.knock(proofs.Kept(&used))
			reply := c.knock(proofs.Fixed("a proof that has been used", used))
			if admitted(t, reply) {
				t.Skip("the server takes a proof again within its window; to track jti is optional")
			}
			expectUnauthorized(t, reply)
		},
	},
	{
		ID:     "auth/dpop/nonce",
		Title:  "A server that demands its nonce turns away a made-up one",
		Clause: proofsChecked,
		Fix:    "check that the nonce is one that the server has given out lately",
		Needs:  hasBoundToken,
		Run: func(t *harness.T) {
			c := newBoundClient(t)
			if c.Nonce == "" || admitted(t, c.knock(proofs.Without("nonce"))) {
				t.Skip("the server demands no nonce, which is optional")
			}
			expectUnauthorized(t, c.knock(proofs.WithMadeUpNonce))
		},
	},
	{
		ID:    "auth/dpop/proof-error",
		Title: "The challenge says that it was the proof that was invalid",
		Clause: common.DPoPClause(should, "mcp-server-validation",
			"The error for a proof that fails a check is invalid_dpop_proof."),
		Fix:   `put error="invalid_dpop_proof" in the DPoP challenge`,
		Needs: hasBoundToken,
		Run: func(t *harness.T) {
			reply := newBoundClient(t).knock(proofs.ForAnotherMethod)
			if reply.Status != http.StatusUnauthorized {
				t.Skip("the proof got no 401; see auth/dpop/misbound-proof")
			}
			t.Expect(proofs.ErrorOf(reply)).To(Equal("invalid_dpop_proof"), "the DPoP challenge has the error %.60q",
				proofs.ErrorOf(reply))
		},
	},
	{
		ID:    "auth/dpop/token-checked",
		Title: "A valid proof does not make up for a token that is forged, has expired or is not meant for the server",
		Clause: common.DPoPClause(must, "integration-with-mcp-security-model",
			"A bound token is validated like any other, and for its audience too."),
		Fix:   "run the same checks on the token under both schemes",
		Needs: hasBoundToken,
		Run:   checksBoundTokens,
	},
	{
		ID:    "auth/dpop/required",
		Title: "A server that says that it requires DPoP takes no token that is not bound",
		Clause: common.DPoPClause(must, "protected-resource-metadata",
			"With "+dpop.RequiredMember+", a request without a bound token and a valid proof is turned away."),
		Fix:   "refuse a token that has no cnf.jkt, or take " + dpop.RequiredMember + " out of the metadata",
		Needs: hasBoundToken,
		Run: func(t *harness.T) {
			if !t.Server().OnlyDPoP() {
				t.Skip("the server does not say that it requires DPoP")
			}
			c, unbound := newBoundClient(t), t.Server().Auth().Token()
			t.Expect(c.present("Bearer", unbound, "a bearer token", proofs.Absent)).NotTo(beAdmitted(t))
			t.Expect(c.present(dpop.Name, unbound, "a token that is not bound", proofs.Valid)).NotTo(beAdmitted(t))
		},
	},
}...)

func challengesForDPoP(t *harness.T) {
	metadata, refusal := dpopMetadata(t)
	t.Sent("a request with no token")
	challenge := refusal.ChallengeOf(dpop.Name)
	if t.Server().OnlyDPoP() {
		t.Require(challenge).NotTo(BeNil(), "no DPoP challenge, though the server requires DPoP")
	}
	t.Expect(challenge).NotTo(BeNil(), "no DPoP challenge")
	t.Expect(challenge).To(HaveKey("algs"), "the DPoP challenge has no algs")
	if listed := metadata.Get(dpop.AlgorithmsMember); listed.Exists() {
		distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
		t.Require(distinct(strings.Fields(challenge["algs"]))).To(Equal(distinct(listed.Texts())),
			"the challenge has the algs %.80q, but %s", challenge["algs"], listed)
	}
	t.Observe("a challenge with the same algorithms")
}

func checksBoundTokens(t *harness.T) {
	type flawed struct{ what, token string }
	c, tokens := newBoundClient(t), []flawed{}
	if isSignedJWT(c.token) {
		tokens = []flawed{{"with a forged signature", forge(t, c.token)}, {"with the algorithm none", withoutSignature(c.token)}}
	}
	if t.Server().Auth().Access().ActAsIssuer != "" {
		mint := func(claims object) string {
			return t.Server().Auth().Mint(message.With(claims, object{"cnf": object{"jkt": c.Key.Thumbprint()}}))
		}
		tokens = append(tokens,
			flawed{"that has expired", mint(object{"exp": time.Now().Add(-time.Hour).Unix(), "iat": time.Now().Add(-2 * time.Hour).Unix()})},
			flawed{"for another resource", mint(object{"aud": elsewhere(t)})},
			flawed{"with no audience", mint(object{"aud": nil})},
			flawed{"that names another issuer", mint(object{"iss": elsewhere(t)})})
	}
	if len(tokens) == 0 {
		t.Skip("needs a token that only the issuer can make; have the server trust the harness, and pass --act-as-issuer URL")
	}
	each(t, tokens, func(f flawed) {
		t.Expect(c.present(dpop.Name, f.token, "a bound token "+f.what, proofs.Valid)).NotTo(beAdmitted(t))
	})
}

// refusesStaleProofs comes close to the five minutes only where the server tells its time, which may differ from ours.
func refusesStaleProofs(t *harness.T) {
	c := newBoundClient(t)
	flaws := proofs.Stale(0, 10*time.Minute, "ten minutes")
	if theirs, err := http.ParseTime(c.knock(proofs.Valid).Header.Get("Date")); err == nil {
		flaws = append(flaws, proofs.Stale(time.Until(theirs), 330*time.Second, "five and a half minutes")...)
	}
	eachInput(t, flaws, func(flaw proofs.Flaw) { expectUnauthorized(t, c.knock(flaw)) })
}
