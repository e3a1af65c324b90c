package oauth

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	keyBits       = 2048
	clientTimeout = 10 * time.Second
)

// signingKey is RSA, the one kind that RFC 9068 makes every resource server support. It never leaves the process.
var signingKey = sync.OnceValue(func() jose.JSONWebKey {
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		panic(err) // Only a size that is too small can fail.
	}
	return jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"}
})

// Issuer publishes the key of the tokens that the harness signs. It hands out no token to anyone.
type Issuer struct {
	Name   string
	server *http.Server
}

// listen serves at an http URL, and returns that URL with the port that it got.
func listen(address string, handler func(*url.URL) http.HandlerFunc) (*url.URL, *http.Server, error) {
	location, err := url.Parse(address)
	if err != nil || location.Scheme != "http" || location.Hostname() == "" || location.Port() == "" {
		return nil, nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:9000", address)
	}
	listener, err := net.Listen("tcp", location.Host)
	if err != nil {
		return nil, nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	location.Host = net.JoinHostPort(location.Hostname(), port)
	server := &http.Server{Handler: handler(location), ReadTimeout: clientTimeout, WriteTimeout: clientTimeout}
	go func() { _ = server.Serve(wire.Watched(listener)) }()
	return location, server, nil
}

// NewIssuer listens at an http URL, whose port may be 0.
func NewIssuer(address string) (*Issuer, error) {
	location, server, err := listen(address, serveIssuer)
	if err != nil {
		return nil, err
	}
	return &Issuer{location.String(), server}, nil
}

func serveIssuer(name *url.URL) http.HandlerFunc {
	base := strings.TrimSuffix(name.String(), "/")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch asked := "http://" + name.Host + r.URL.EscapedPath(); {
		case asked == base+"/jwks":
			key := signingKey()
			_ = json.MarshalWrite(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
		case slices.Contains(IssuerMetadataURLs(name), asked):
			_ = json.MarshalWrite(w, Metadata{Issuer: name.String(), Authorization: base + "/authorize",
				Token: base + "/token",
				Keys:  base + "/jwks", ResponseTypes: []string{"code"}, PKCE: []string{"S256"}})
		default:
			http.NotFound(w, r)
		}
	}
}

// Close stops listening.
func (i *Issuer) Close() { _ = i.server.Close() }

// Sign returns a JWT of that typ.
func (i *Issuer) Sign(kind string, claims map[string]any) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: signingKey()},
		new(jose.SignerOptions).WithType(jose.ContentType(kind)))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(claims).Serialize()
}
