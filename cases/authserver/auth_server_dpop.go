package authserver

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/proofs"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func dpopRule(section, text string) *clause {
	return &clause{Level: must, Where: common.DPoP + section, Text: text}
}

var proofsChecked = dpopRule("4.3", "The receiver of a proof checks its form, its signature, its request and its time.")

var issuerDPoPCases = common.Experimental([]harness.Case{
	{
		ID:    "auth-server/dpop/metadata",
		Title: "The algorithms for DPoP are all asymmetric",
		Clause: &clause{Level: must, Where: common.DPoPExtension + "authorization-server-metadata",
			Text: "The metadata lists the algorithms for proofs, and neither none nor a MAC is among them."},
		Fix: "list only algorithms such as ES256 in " + dpop.AlgorithmsMember,
		Run: func(t *harness.T) {
			t.Sent("a request for the metadata")
			proofs.ExpectAlgorithms(t, dpopMetadata(t))
		},
	},
	{
		ID:    "auth-server/dpop/bound-token",
		Title: "A token is of the type DPoP if, and only if, it is bound to the key of the proof",
		Clause: dpopRule("5", "A token that is bound to the proof's key has the token_type DPoP. In a JWT, cnf.jkt is "+
			"the thumbprint of that key."),
		Fix:   "put the thumbprint of the proof's key in cnf.jkt, and answer with the token_type DPoP",
		Needs: makesRecords,
		Run:   bindsToken,
	},
	{
		ID:     "auth-server/dpop/malformed-proof",
		Title:  "A proof that is forged, lacks a claim or has the wrong form gives no token",
		Clause: proofsChecked,
		Fix:    "demand one signed proof of the type dpop+jwt, with a public key and with jti, htm, htu and iat",
		Needs:  makesRecords,
		Run:    refusesProofs(slices.Concat(proofs.Forged, proofs.Malformed)),
	},
	{
		ID:     "auth-server/dpop/misbound-proof",
		Title:  "A proof that was made for another request gives no token",
		Clause: proofsChecked,
		Fix:    "compare htm with POST, and htu with the URL of the token endpoint",
		Needs:  makesRecords,
		Run:    refusesProofs(proofs.Misbound),
	},
	{
		ID:     "auth-server/dpop/stale-proof",
		Title:  "A proof from a week ago or ahead gives no token",
		Clause: proofsChecked,
		Fix:    "compare iat with the clock, in both directions",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := newProvingClient(t, someClient)
			c.boundTokens()
			if c.Nonce != "" {
				t.Skip("the server gives out nonces, by which it may date a proof in place of its iat")
			}
			c.expectRefused(proofs.Stale(0, 7*24*time.Hour, "a week"))
		},
	},
	{
		ID:     "auth-server/dpop/replayed-proof",
		Title:  "A server that notices a proof that it has seen before answers with an OAuth error",
		Clause: dpopRule("5", "An invalid proof gets an OAuth error response."),
		Fix:    "answer a jti that has been seen with 400 and invalid_dpop_proof",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c, used := newProvingClient(t, someClient), ""
			c.boundTokens()
			c.redeemWith(proofs.Kept(&used), c.approved())
			reply := c.redeemWith(proofs.Fixed("a proof that has been used", used), c.approved())
			if givesToken(reply) {
				t.Skip("the server takes a proof again within its window; to track jti is optional")
			}
			t.Expect(oauthError(reply)).NotTo(BeEmpty(), "%s, which is no OAuth error", reply)
		},
	},
	{
		ID:    "auth-server/dpop/refresh-binding",
		Title: "A public client's refresh token works only with the key that it was issued to",
		Clause: dpopRule("5", "A refresh token that a public client gets with a proof is bound to that key, "+
			"and each refresh is checked for it."),
		Fix:   "store the thumbprint with the refresh token, and demand a proof by that key",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			c := newProvingClient(t, func(t *harness.T) oauthClient { return clientWith(t, publicClient) })
			refresh := func(flaw proofs.Flaw) message.Reply {
				return c.send("a refresh", flaw, fields{"grant_type": "refresh_token", "refresh_token": refreshTokenOf(c.boundTokens())})
			}
			if reply := refresh(proofs.Valid); !givesToken(reply) {
				t.Skip("a refresh with a valid proof got %s; the server may want --scope with offline_access", reply)
			}
			t.Each(len(notTheKey), func(i int) { expectNoToken(t, refresh(notTheKey[i])) })
		},
	},
	{
		ID:     "auth-server/dpop/code-binding",
		Title:  "A code that was asked for with dpop_jkt works only with that key",
		Clause: dpopRule("10", "A token request is rejected unless its proof has the key that dpop_jkt has named."),
		Fix:    "store dpop_jkt with the code, and demand a proof by that key",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := newProvingClient(t, someClient)
			c.thumbprint = c.Key.Thumbprint()
			c.boundTokens()
			t.Each(len(notTheKey), func(i int) { expectNoToken(t, c.redeemWith(notTheKey[i], c.approved())) })
		},
	},
	{
		ID:     "auth-server/dpop/required-by-client",
		Title:  "A client that has registered as always using DPoP gets no token without a proof",
		Clause: dpopRule("5.2", "If a client has dpop_bound_access_tokens, a token request of its without a proof is rejected."),
		Fix:    "look at the client's dpop_bound_access_tokens before a bearer token is issued",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := newProvingClient(t, func(t *harness.T) oauthClient {
				c, reply := tryRegistering(t, oauthClient{method: someMethod(t), alwaysDPoP: true})
				if string(reply.Result.Get("dpop_bound_access_tokens").Raw) != "true" {
					t.Skip("the server registers no client with dpop_bound_access_tokens")
				}
				return c
			})
			c.boundTokens()
			c.expectRefused([]proofs.Flaw{proofs.Absent})
		},
	},
}...)

var notTheKey = []proofs.Flaw{proofs.ByAnotherKey, proofs.Absent}

// dpopMetadata skips the case unless the metadata declares DPoP.
func dpopMetadata(t *harness.T) message.JSON {
	metadata := t.AuthServer().Metadata().Result
	if !metadata.Get(dpop.AlgorithmsMember).Exists() {
		t.Skip("the server does not declare DPoP")
	}
	return metadata
}

// provingClient sends its token requests with proofs.
type provingClient struct {
	oauthClient
	*proofs.Holder
}

// newProvingClient leaves no client behind on a server without DPoP.
func newProvingClient(t *harness.T, client func(*harness.T) oauthClient) provingClient {
	address, _, _ := strings.Cut(issuerEndpoint(t, "token_endpoint"), "?")
	holder := proofs.NewHolder(t, dpopMetadata(t), address)
	return provingClient{client(t), holder}
}

func (c provingClient) send(what string, flaw proofs.Flaw, form fields) message.Reply {
	return c.Send(c.t, flaw, "", func(fields []string) message.Reply {
		header, body := c.tokenRequest(form)
		header[dpop.Name] = fields
		return c.t.Server().Auth().Fetch(what+" with "+flaw.What, issuerEndpoint(c.t, "token_endpoint"), header, body)
	})
}

func (c provingClient) redeemWith(flaw proofs.Flaw, a authorization) message.Reply {
	return c.send("a token request", flaw, c.redemption(a))
}

func isBound(tokens message.Reply) bool {
	return givesToken(tokens) && strings.EqualFold(tokens.Result.Get("token_type").Text(), dpop.Name)
}

// boundTokens skips the case unless a valid proof gives a bound token.
func (c provingClient) boundTokens() message.Reply {
	reply := c.redeemWith(proofs.Valid, c.approved())
	if !isBound(reply) {
		c.t.Skip("a valid proof gives no token of the type DPoP; see auth-server/dpop/bound-token")
	}
	return reply
}

func (c provingClient) expectRefused(flaws []proofs.Flaw) {
	c.t.Each(len(flaws), func(i int) { expectNoToken(c.t, c.redeemWith(flaws[i], c.approved())) })
}

func refusesProofs(flaws []proofs.Flaw) func(*harness.T) {
	return func(t *harness.T) {
		c := newProvingClient(t, someClient)
		c.boundTokens()
		c.expectRefused(flaws)
	}
}

func bindsToken(t *harness.T) {
	c := newProvingClient(t, someClient)
	reply := c.redeemWith(proofs.Valid, c.approved())
	if !givesToken(reply) {
		t.Aside(func() { c.granted(c.approved()) })
		t.Prefer(givesToken(reply)).To(BeTrue(), "%s, though a request with no proof gets a token", reply)
		return
	}
	named := claimsOf(reply).Get("cnf", "jkt")
	if !isBound(reply) && !named.Exists() {
		t.Skip("the server gave a bearer token, which it may")
	}
	t.Expect(isBound(reply)).To(BeTrue(), "the token is bound, but %s", reply.Result.Get("token_type"))
	if named.Exists() {
		t.Expect(named.Text()).To(Equal(c.Key.Thumbprint()), "the token is bound to another key than that of the proof")
	} else if claimsOf(reply).Exists() {
		t.Prefer(named.Exists()).To(BeTrue(),
			"the token is a JWT with no cnf.jkt, which is right only if servers learn the key by introspection")
	}
	t.Observe("a token of the type DPoP")
}
