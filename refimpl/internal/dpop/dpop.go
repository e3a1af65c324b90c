// Package dpop makes and checks the proofs of RFC 9449, by which a client shows that it holds the key of its token.
package dpop

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	// Name is that of the header field, of the authentication scheme and of the token type.
	Name = "DPoP"
	// window is how far the time of a proof may be from the clock.
	window    = 5 * time.Minute
	proofType = "dpop+jwt"
)

// Algorithms leaves out RSA, with which the sender would choose the strength and the cost of the check.
var Algorithms = []jose.SignatureAlgorithm{jose.ES256, jose.ES384, jose.EdDSA}

// Request is what a proof is good for.
type Request struct {
	Method string
	URL    *url.URL
	// Token is empty in a request to the issuer.
	Token string
}

type claims struct {
	ID        string          `json:"jti"`
	Method    string          `json:"htm"`
	URL       string          `json:"htu"`
	IssuedAt  jwt.NumericDate `json:"iat"`
	TokenHash string          `json:"ath,omitempty"`
	Nonce     string          `json:"nonce,omitempty"`
}

// target spells a URL without its query and fragment, and alike in all its equivalent forms.
func target(address *url.URL) string {
	usual := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	plain := url.URL{Scheme: address.Scheme, Host: strings.TrimSuffix(strings.ToLower(address.Host), usual),
		Path: "/" + strings.TrimPrefix(address.Path, "/"), RawPath: address.RawPath}
	return plain.String()
}

func hashOf(token string) string {
	if token == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(token))
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

func thumbprintOf(key jose.JSONWebKey) (string, error) {
	digest, err := key.Thumbprint(crypto.SHA256)
	return base64.RawURLEncoding.EncodeToString(digest), err
}

// Key signs proofs by ES256. It never leaves the process.
type Key struct {
	Thumbprint string
	signer     jose.Signer
}

// NewKey makes one.
func NewKey() (key Key, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return key, err
	}
	if key.Thumbprint, err = thumbprintOf(jose.JSONWebKey{Key: private.Public()}); err != nil {
		return key, err
	}
	key.signer, err = jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: private},
		(&jose.SignerOptions{EmbedJWK: true}).WithType(proofType))
	return key, err
}

// Prove returns a new proof. The nonce may be empty.
func (k Key) Prove(r Request, nonce string) (string, error) {
	return jwt.Signed(k.signer).Claims(claims{rand.Text(), r.Method, target(r.URL), *jwt.NewNumericDate(time.Now()),
		hashOf(r.Token), nonce}).Serialize()
}

// Proof is one that has been verified.
type Proof struct{ Thumbprint, ID string }

// Verify takes the DPoP fields of a request, and follows section 4.3. Its errors repeat nothing of the proof.
func Verify(fields []string, r Request) (Proof, error) {
	if len(fields) != 1 {
		return Proof{}, errors.New("send exactly one proof")
	}
	signed, err := jwt.ParseSigned(fields[0], Algorithms) // It refuses a jwk that is not a public key.
	if err != nil {
		return Proof{}, errors.New("the proof is not a JWT that is signed by a listed algorithm")
	}
	header := signed.Headers[0]
	var said claims
	if header.ExtraHeaders[jose.HeaderType] != proofType || header.JSONWebKey == nil ||
		signed.Claims(header.JSONWebKey, &said) != nil || said.ID == "" {
		return Proof{}, errors.New("the proof is malformed, or not signed with its own key")
	}
	switch address, err := url.Parse(said.URL); {
	case err != nil || said.Method != r.Method || target(address) != target(r.URL):
		return Proof{}, errors.New("the proof is for another request")
	case r.Token != "" && said.TokenHash != hashOf(r.Token):
		return Proof{}, errors.New("the proof is for another token")
	case time.Since(said.IssuedAt.Time()).Abs() > window:
		return Proof{}, errors.New("the proof is not of this time")
	}
	thumbprint, err := thumbprintOf(*header.JSONWebKey)
	return Proof{thumbprint, said.ID}, err
}
