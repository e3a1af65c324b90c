// Package bearer puts an MCP endpoint behind OAuth access tokens in the JWT form of RFC 9068,
// bearer tokens or DPoP-bound ones (RFC 9449), and serves its protected resource metadata (RFC 9728).
package bearer

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

const (
	metadataPath = "/.well-known/oauth-protected-resource"
	// clockSkew is allowed for a token's start, and not for its end.
	clockSkew = time.Minute
)

var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.PS256, jose.ES256, jose.ES384, jose.EdDSA}

// Keys finds an issuer's public keys by their id. An error means that they cannot be had for now.
type Keys func(ctx context.Context, id string) ([]jose.JSONWebKey, error)

// Guard admits requests whose token comes from Issuer, is meant for Resource and holds all of Scopes.
type Guard struct {
	// Resource is the endpoint's URL, with the scheme http or https on every transport.
	Resource *url.URL
	Issuer   string
	Keys     Keys
	Scopes   []string
}

// refusal is an answer in the terms of RFC 6750, section 3.1, with its gRPC status.
type refusal struct {
	status            int
	grpc              codes.Code
	code, description string
}

func invalid(description string) *refusal {
	return &refusal{http.StatusUnauthorized, codes.Unauthenticated, "invalid_token", description}
}

type claims struct {
	jwt.Claims
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
	Binding  *struct {
		Thumbprint string `json:"jkt"`
	} `json:"cnf"`
}

func (g Guard) admitted(ctx context.Context, token claims) context.Context {
	return server.WithPrincipal(ctx, server.Principal{Issuer: g.Issuer, Subject: token.Subject, ClientID: token.ClientID})
}

// HTTP guards every request to next, and serves the metadata.
func (g Guard) HTTP(next http.Handler) http.Handler {
	return g.guard(func(w http.ResponseWriter, r *http.Request, _ time.Time) { next.ServeHTTP(w, r) })
}

// WebSocket is HTTP, and also ends the connection when the token of its upgrade expires.
func (g Guard) WebSocket(next http.Handler) http.Handler {
	return g.guard(func(w http.ResponseWriter, r *http.Request, expiry time.Time) {
		ctx, cancel := context.WithDeadline(r.Context(), expiry)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// GRPC guards every call to next, before its message is read. It serves no metadata, and takes no DPoP.
func (g Guard) GRPC(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, refused := g.check(r, nil)
		if refused == nil {
			next.ServeHTTP(w, r.WithContext(g.admitted(r.Context(), token)))
			return
		}
		w.Header().Set("Content-Type", "application/grpc+proto")
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", strconv.Itoa(int(refused.grpc)))
		w.Header().Set(http.TrailerPrefix+"Grpc-Message", refused.description)
		w.Header().Set("WWW-Authenticate", g.challenge(`Bearer realm="mcp"`, refused))
	})
}

func (g Guard) guard(next func(http.ResponseWriter, *http.Request, time.Time)) http.Handler {
	metadata := url.URL{Scheme: g.Resource.Scheme, Host: g.Resource.Host,
		Path: metadataPath + strings.TrimSuffix(g.Resource.Path, "/")}
	proofs := new(dpop.Seen)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == metadata.Path && r.Method == http.MethodGet:
			g.serveMetadata(w)
			return
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			http.NotFound(w, r)
			return
		}
		token, refused := g.check(r, proofs)
		if refused == nil {
			next(w, r.WithContext(g.admitted(r.Context(), token)), token.Expiry.Time())
			return
		}
		if r.ProtoMajor == 1 && r.ContentLength != 0 {
			w.Header().Set("Connection", "close") // Otherwise net/http waits for the body before it answers.
		}
		// The error stands in the challenge of the scheme that the client has used.
		asBearer, asBound := refused, new(refusal)
		if scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, dpop.Name) {
			asBearer, asBound = asBound, asBearer
		}
		where := `, resource_metadata="` + metadata.String() + `"`
		w.Header().Add("WWW-Authenticate", g.challenge(`Bearer realm="mcp"`, asBearer)+where)
		w.Header().Add("WWW-Authenticate", g.challenge(dpopChallenge(), asBound)+where)
		writeJSON(w, refused.status, struct {
			Error       string `json:"error,omitempty"`
			Description string `json:"error_description"`
		}{refused.code, refused.description})
	})
}

func (g Guard) serveMetadata(w http.ResponseWriter) {
	writeJSON(w, http.StatusOK, struct {
		Resource string                    `json:"resource"`
		Issuers  []string                  `json:"authorization_servers"`
		Scopes   []string                  `json:"scopes_supported,omitempty"`
		Methods  []string                  `json:"bearer_methods_supported"`
		Proofs   []jose.SignatureAlgorithm `json:"dpop_signing_alg_values_supported"`
	}{g.Resource.String(), []string{g.Issuer}, g.Scopes, []string{"header"}, dpop.Algorithms})
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // Nobody is left to tell of a failure.
}

func (g Guard) challenge(challenge string, refused *refusal) string {
	if refused.code != "" {
		challenge += `, error="` + refused.code + `", error_description="` + refused.description + `"`
	}
	if len(g.Scopes) > 0 {
		challenge += `, scope="` + strings.Join(g.Scopes, " ") + `"`
	}
	return challenge
}

// check takes a DPoP-bound token only if it has somewhere to record the proof.
func (g Guard) check(r *http.Request, proofs *dpop.Seen) (claims, *refusal) {
	const required = "A bearer token is required"
	given := r.Header.Values("Authorization")
	if len(given) == 0 {
		return claims{}, &refusal{http.StatusUnauthorized, codes.Unauthenticated, "", required}
	}
	scheme, text, _ := strings.Cut(given[0], " ")
	bound := proofs != nil && strings.EqualFold(scheme, dpop.Name)
	switch text = strings.TrimLeft(text, " "); {
	case !bound && !strings.EqualFold(scheme, "Bearer"):
		return claims{}, &refusal{http.StatusUnauthorized, codes.InvalidArgument, "", required}
	case len(given) > 1 || text == "":
		return claims{}, &refusal{http.StatusBadRequest, codes.InvalidArgument, "invalid_request", "Send exactly one token"}
	}
	token, refused := g.verify(r.Context(), text)
	if refused != nil {
		return claims{}, refused
	}
	granted := strings.Split(token.Scope, " ")
	switch now := time.Now(); {
	case token.Issuer != g.Issuer:
		return claims{}, invalid("The token is from another issuer")
	case !slices.ContainsFunc(token.Audience, g.isResource):
		return claims{}, invalid("The token is for another resource")
	case token.Expiry == nil || !now.Before(token.Expiry.Time()):
		return claims{}, invalid("The token has expired")
	case token.NotBefore.Time().After(now.Add(clockSkew)):
		return claims{}, invalid("The token is not valid yet")
	case token.Subject == "":
		return claims{}, invalid("The token has no subject")
	case bound != (token.Binding != nil):
		return claims{}, invalid("The token is not of this scheme")
	case bound:
		if refused := g.checkProof(r, text, token.Binding.Thumbprint, proofs); refused != nil {
			return claims{}, refused
		}
	}
	if slices.ContainsFunc(g.Scopes, func(scope string) bool { return !slices.Contains(granted, scope) }) {
		return claims{}, &refusal{http.StatusForbidden, codes.PermissionDenied, "insufficient_scope",
			"The token lacks a scope"}
	}
	return token, nil
}

// isResource ignores the case of the scheme and the host.
func (g Guard) isResource(audience string) bool {
	parsed, err := url.Parse(audience)
	if err != nil || !strings.EqualFold(parsed.Host, g.Resource.Host) {
		return false
	}
	parsed.Host = g.Resource.Host
	return parsed.String() == g.Resource.String()
}

func (g Guard) verify(ctx context.Context, text string) (token claims, _ *refusal) {
	signed, err := jwt.ParseSigned(text, algorithms)
	if err != nil {
		return token, invalid("The token is not a signed JWT")
	}
	header := signed.Headers[0]
	// The type tells an access token from an ID token of the same issuer.
	if kind, _ := header.ExtraHeaders[jose.HeaderType].(string); strings.TrimPrefix(strings.ToLower(kind),
		"application/") != "at+jwt" {
		return token, invalid("The token is not of the type at+jwt")
	}
	keys, err := g.Keys(ctx, header.KeyID)
	if err != nil {
		return token, &refusal{http.StatusServiceUnavailable, codes.Unavailable, "",
			"The keys of the issuer cannot be fetched"}
	}
	for _, key := range keys {
		if key.Use != "enc" && (key.Algorithm == "" || key.Algorithm == header.Algorithm) &&
			signed.Claims(key, &token) == nil {
			return token, nil
		}
	}
	return token, invalid("The signature is not valid")
}
