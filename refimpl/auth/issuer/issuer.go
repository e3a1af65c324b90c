// Package issuer is an OAuth 2.1 authorization server for tests. It approves every request without a login,
// lets anyone register, and keeps its key and records in memory. It must not guard anything real.
package issuer

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

const keyBits = 2048

// Options configures an Issuer.
type Options struct {
	// URL is the issuer's identifier. Its endpoints lie under it.
	URL *url.URL
	// Key signs the access tokens, and comes from NewKey.
	Key jose.JSONWebKey
	// Resources are the audiences that may be asked for; the first is the default. With none, any may be.
	Resources []string
	// Scopes are advertised, and granted to a request that names none. Any other scope is granted on request.
	Scopes []string
	// Provider, if set, adds the grants of enterprise-managed authorization and of workload identity.
	Provider *Provider
	// DocumentAuthority, if set, is all that is trusted for client ID metadata documents, which may then be on loopback.
	DocumentAuthority *x509.CertPool
	Limits            limits.Values
	// ConfirmLimits lists Limits in the metadata, under limits.Capability.
	ConfirmLimits bool
}

// Issuer is an http.Handler for all the endpoints.
type Issuer struct {
	options   Options
	name      string
	documents *documents
	proofs    dpop.Seen

	// mu makes each step on the stores, such as spending a code, happen at most once.
	mu         sync.Mutex
	clients    store[client]
	codes      store[grant]
	families   store[family]
	assertions store[struct{}]
}

// New returns an issuer with two clients: the public "test-public", and "test-client" with the secret "test-secret".
// Both have the redirect URI http://127.0.0.1/callback, on any port.
func New(options Options) *Issuer {
	values := options.Limits
	return &Issuer{
		options: options, name: options.URL.String(), documents: newDocuments(options.DocumentAuthority),
		clients:    newStore[client](values.Int(limits.AuthMaxClients)),
		codes:      newStore[grant](values.Int(limits.AuthMaxCodes)),
		families:   newStore[family](values.Int(limits.AuthMaxRefreshTokens)),
		assertions: newStore[struct{}](values.Int(limits.AuthMaxJTI)),
	}
}

// NewKey makes a signing key. Call it before listening, as it takes seconds on a busy machine.
func NewKey() jose.JSONWebKey {
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		panic(err) // Only a size that is too small can fail.
	}
	return jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"}
}

// Keys is a bearer.Keys, for a resource server in the same process.
func (i *Issuer) Keys(_ context.Context, id string) ([]jose.JSONWebKey, error) {
	return i.publicKeys().Key(id), nil
}

func (i *Issuer) publicKeys() *jose.JSONWebKeySet {
	return &jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.options.Key.Public()}}
}

func (i *Issuer) endpoint(name string) string { return strings.TrimSuffix(i.name, "/") + "/" + name }

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serve := func(allowed string, handler http.HandlerFunc) {
		for method := range strings.SplitSeq(allowed, ", ") {
			if r.Method == method {
				handler(w, r)
				return
			}
		}
		w.Header().Set("Allow", allowed)
		(&fault{http.StatusMethodNotAllowed, invalidRequest, "Use " + allowed}).write(w)
	}
	switch base := strings.TrimSuffix(i.options.URL.Path, "/"); r.URL.Path {
	// It gives no ID tokens, and so has no OpenID metadata.
	case "/.well-known/oauth-authorization-server" + base:
		serve("GET", i.serveMetadata)
	case base + "/jwks":
		serve("GET", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, i.publicKeys()) })
	case base + "/authorize":
		serve("GET, POST", i.authorize)
	case base + "/token":
		serve("POST", i.token)
	case base + "/register":
		serve("POST", i.register)
	default:
		http.NotFound(w, r)
	}
}

func (i *Issuer) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	var confirmed *limits.Values
	if i.options.ConfirmLimits {
		confirmed = &i.options.Limits
	}
	grants, profiles := grantTypes, []string(nil)
	if i.options.Provider == nil {
		grants = slices.DeleteFunc(slices.Clone(grants), func(kind string) bool { return kind == assertionGrant })
	} else {
		profiles = []string{identityGrantProfile}
	}
	writeJSON(w, http.StatusOK, struct {
		Issuer        string                    `json:"issuer"`
		Authorization string                    `json:"authorization_endpoint"`
		Token         string                    `json:"token_endpoint"`
		Registration  string                    `json:"registration_endpoint"`
		Keys          string                    `json:"jwks_uri"`
		Scopes        []string                  `json:"scopes_supported,omitempty"`
		ResponseTypes []string                  `json:"response_types_supported"`
		ResponseModes []string                  `json:"response_modes_supported"`
		GrantTypes    []string                  `json:"grant_types_supported"`
		AuthMethods   []string                  `json:"token_endpoint_auth_methods_supported"`
		Algorithms    []jose.SignatureAlgorithm `json:"token_endpoint_auth_signing_alg_values_supported"`
		PKCE          []string                  `json:"code_challenge_methods_supported"`
		SendsIss      bool                      `json:"authorization_response_iss_parameter_supported"`
		Documents     bool                      `json:"client_id_metadata_document_supported"`
		Proofs        []jose.SignatureAlgorithm `json:"dpop_signing_alg_values_supported"`
		Profiles      []string                  `json:"authorization_grant_profiles_supported,omitempty"`
		Limits        *limits.Values            `json:"mcp-conform/limits,omitzero"`
	}{
		i.name, i.endpoint("authorize"), i.endpoint("token"), i.endpoint("register"), i.endpoint("jwks"), i.options.Scopes,
		[]string{"code"}, []string{"query"}, grants, authMethods, assertionAlgorithms, []string{"S256"}, true,
		true, dpop.Algorithms, profiles, confirmed,
	})
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // Nobody is left to tell of a failure.
}
