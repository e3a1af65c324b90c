// Package proofs holds what the cases about DPoP share among the roles: the flawed proofs, and the rule for metadata.
package proofs

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Flaw turns a valid proof into the DPoP fields of a request.
type Flaw struct {
	What   string
	Fields func(valid dpop.Proof) []string
}

// Changed is a flaw that is put in before the proof is signed.
func Changed(what string, change func(*dpop.Proof)) Flaw {
	return Flaw{what, func(p dpop.Proof) []string {
		change(&p)
		return []string{p.Sign()}
	}}
}

// Fixed is the same text whatever the valid proof.
func Fixed(what string, fields ...string) Flaw {
	return Flaw{what, func(dpop.Proof) []string { return fields }}
}

// Without is a proof that lacks a claim.
func Without(claim string) Flaw {
	return Changed("a proof with no "+claim, func(p *dpop.Proof) { delete(p.Claims, claim) })
}

// Kept is a valid proof that is also stored, so that it can be sent again.
func Kept(proof *string) Flaw {
	return Flaw{Valid.What, func(p dpop.Proof) []string {
		*proof = p.Sign()
		return []string{*proof}
	}}
}

var (
	// Valid has no flaw.
	Valid = Changed("a valid proof", func(*dpop.Proof) {})
	// Absent is no proof at all.
	Absent = Fixed("no proof")

	// ByAnotherKey is valid in itself.
	ByAnotherKey = Changed("a proof by another key", func(p *dpop.Proof) {
		p.Key = p.Key.Another()
		p.Header["jwk"] = p.Key.Public()
	})
	// ForAnotherMethod is for GET.
	ForAnotherMethod = Changed("a proof for another method", func(p *dpop.Proof) { p.Claims["htm"] = http.MethodGet })
	// WithMadeUpNonce is for a peer that gives nonces out.
	WithMadeUpNonce = Changed("a proof with a made-up nonce", func(p *dpop.Proof) { p.Claims["nonce"] = "made-up" })
)

// Forged can be made without the key.
var Forged = []Flaw{
	Fixed("a proof that is no JWT", "not-a-proof"),
	Changed("a proof that its own key has not signed", func(p *dpop.Proof) { p.Key = p.Key.Another() }),
	{"a proof with the algorithm none", func(p dpop.Proof) []string {
		p.Header["alg"] = "none"
		signed := p.Sign()
		return []string{signed[:strings.LastIndexByte(signed, '.')+1]}
	}},
	Changed("a proof by HS256", func(p *dpop.Proof) {
		secret := []byte(rand.Text() + rand.Text())
		p.Key = dpop.Key{JSONWebKey: jose.JSONWebKey{Key: secret, Algorithm: string(jose.HS256)}}
		p.Header["jwk"] = message.Object{"kty": "oct", "k": base64.RawURLEncoding.EncodeToString(secret)}
	}),
}

// Malformed are signed with the key, but have the wrong form.
var Malformed = []Flaw{
	Changed("a proof of the type JWT", func(p *dpop.Proof) { p.Header["typ"] = "JWT" }),
	Changed("a proof that holds its private key", func(p *dpop.Proof) { p.Header["jwk"] = p.Key.JSONWebKey }),
	Without("jti"), Without("htm"), Without("htu"), Without("iat"),
	{"two proofs", func(p dpop.Proof) []string {
		first := p.Sign()
		p.Claims["jti"] = rand.Text()
		return []string{first, p.Sign()}
	}},
}

// Misbound were made for another request. Their URLs are only compared, and lead to no other machine.
var Misbound = []Flaw{
	ForAnotherMethod,
	Changed("a proof for another path", func(p *dpop.Proof) {
		p.Claims["htu"] = strings.TrimSuffix(p.Claims["htu"].(string), "/") + "/mcp-conform-elsewhere"
	}),
	Changed("a proof for another host", func(p *dpop.Proof) {
		scheme, rest, _ := strings.Cut(p.Claims["htu"].(string), "://")
		_, path, _ := strings.Cut(rest, "/")
		p.Claims["htu"] = scheme + "://mcp-conform.invalid/" + path
	}),
}

// Stale are from that long ago, and from that far ahead. The peer's clock is that much ahead of ours.
func Stale(ahead, by time.Duration, inWords string) []Flaw {
	at := func(offset time.Duration) func(*dpop.Proof) {
		return func(p *dpop.Proof) { p.Claims["iat"] = time.Now().Add(ahead + offset).Unix() }
	}
	return []Flaw{Changed("a proof from "+inWords+" ago", at(-by)), Changed("a proof from "+inWords+" ahead", at(by))}
}

// Holder is the holder of a key, who sends proofs to one URL and keeps the nonce that it has been given there.
type Holder struct {
	Key            dpop.Key
	Address, Nonce string
}

// NewHolder skips the case if the harness has none of the algorithms in a peer's metadata.
func NewHolder(t *harness.T, metadata message.JSON, address string) *Holder {
	key, ok := dpop.NewKey(metadata.Get(dpop.AlgorithmsMember).Texts())
	if !ok {
		t.Skip("the metadata lists no algorithm for DPoP that the harness has")
	}
	return &Holder{Key: key, Address: address}
}

// Send has a POST made with the flaw's proofs, and once more if the answer only asks for a nonce.
func (h *Holder) Send(t *harness.T, flaw Flaw, token string, post func(proofs []string) message.Reply) (reply message.Reply) {
	for range 2 {
		fields := flaw.Fields(h.Key.Proof(http.MethodPost, h.Address, token, h.Nonce))
		for _, field := range fields {
			t.Secret(field)
		}
		reply = post(fields)
		nonce := reply.Header.Get(dpop.NonceField)
		if nonce == "" || nonce == h.Nonce {
			break
		}
		if h.Nonce = nonce; ErrorOf(reply) != dpop.WantsNonce {
			break
		}
	}
	return reply
}

// ErrorOf returns the error code in a server's DPoP challenge, or else in an issuer's answer.
func ErrorOf(reply message.Reply) string {
	if code := reply.ChallengeOf(dpop.Name)["error"]; code != "" {
		return code
	}
	return reply.Result.Get("error").Text()
}

// ExpectAlgorithms judges the list in the metadata of a server or an issuer.
func ExpectAlgorithms(t *harness.T, metadata message.JSON) {
	list := metadata.Get(dpop.AlgorithmsMember)
	t.Expect(list.Items()).NotTo(BeEmpty(), "%s, which is no list of algorithms", list)
	t.Each(len(list.Items()), func(i int) {
		t.Expect(list.At(i).Text()).NotTo(BeElementOf("", "none", "HS256", "HS384", "HS512"),
			"%s, which is no asymmetric algorithm", list.At(i))
	})
	t.Observe("only asymmetric algorithms")
}
