// Package dpop makes the proofs of RFC 9449, in a form in which a case can put a flaw into one before it is signed.
package dpop

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// Name is that of the header field, of the authentication scheme and of the token type.
	Name = "DPoP"
	// Type is the typ of a proof.
	Type = "dpop+jwt"
	// NonceField is the header field in which a nonce is given out.
	NonceField = "DPoP-Nonce"
	// WantsNonce is the error that asks for a nonce.
	WantsNonce = "use_dpop_nonce"
	// AlgorithmsMember lists the algorithms in the metadata of an issuer or a server, and so declares DPoP.
	AlgorithmsMember = "dpop_signing_alg_values_supported"
	// RequiredMember is set in the metadata of a server that takes no bearer tokens.
	RequiredMember = "dpop_bound_access_tokens_required"
)

// Algorithms are those that a Key can have, the quickest to make first.
var Algorithms = []jose.SignatureAlgorithm{jose.ES256, jose.EdDSA, jose.ES384, jose.ES512,
	jose.PS256, jose.RS256, jose.PS384, jose.RS384, jose.PS512, jose.RS512}

// Key is a private key with its algorithm.
type Key struct{ jose.JSONWebKey }

// NewKey makes a key for one of the algorithms that a peer has listed, if it can.
func NewKey(listed []string) (_ Key, ok bool) {
	at := slices.IndexFunc(Algorithms, func(a jose.SignatureAlgorithm) bool { return slices.Contains(listed, string(a)) })
	if at < 0 {
		return Key{}, false
	}
	return newKey(Algorithms[at]), true
}

func newKey(algorithm jose.SignatureAlgorithm) Key {
	key := Key{jose.JSONWebKey{Algorithm: string(algorithm)}}
	curves := map[jose.SignatureAlgorithm]elliptic.Curve{jose.ES256: elliptic.P256(), jose.ES384: elliptic.P384(),
		jose.ES512: elliptic.P521()}
	switch curve := curves[algorithm]; {
	case curve != nil:
		key.Key = orPanic(ecdsa.GenerateKey(curve, rand.Reader))
	case algorithm == jose.EdDSA:
		key.Key = ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	default:
		key.Key = orPanic(rsa.GenerateKey(rand.Reader, 2048))
	}
	return key
}

// Another returns a new key of the same kind.
func (k Key) Another() Key { return newKey(jose.SignatureAlgorithm(k.Algorithm)) }

// Thumbprint is the name by which a token or a code is bound to the key.
func (k Key) Thumbprint() string {
	return base64.RawURLEncoding.EncodeToString(orPanic(k.JSONWebKey.Thumbprint(crypto.SHA256)))
}

// Hash returns the ath for an access token.
func Hash(token string) string {
	digest := sha256.Sum256([]byte(token))
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

// Proof is one that has yet to be signed.
type Proof struct {
	Key    Key
	Header map[jose.HeaderKey]any
	Claims message.Object
}

// Proof returns a valid one. The token and the nonce may be empty.
func (k Key) Proof(method, address, token, nonce string) Proof {
	claims := message.Object{"jti": rand.Text(), "htm": method, "htu": address, "iat": time.Now().Unix()}
	if token != "" {
		claims["ath"] = Hash(token)
	}
	if nonce != "" {
		claims["nonce"] = nonce
	}
	return Proof{k, map[jose.HeaderKey]any{"typ": Type, "jwk": k.Public()}, claims}
}

// Sign returns the value of the header field.
func (p Proof) Sign() string {
	signer := orPanic(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(p.Key.Algorithm), Key: p.Key.Key},
		&jose.SignerOptions{ExtraHeaders: p.Header}))
	return orPanic(orPanic(signer.Sign([]byte(message.Encode(p.Claims)))).CompactSerialize())
}

// orPanic unwraps a value whose making only a fault of the harness can fail.
func orPanic[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}
