package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// maxDocumentBytes bounds metadata and registrations, as x/oauth2 does token responses.
const maxDocumentBytes = 1 << 20

// metadata is that of an authorization server (RFC 8414).
type metadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	Scopes                []string `json:"scopes_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	AuthMethods           []string `json:"token_endpoint_auth_methods_supported"`
	SendsIss              bool     `json:"authorization_response_iss_parameter_supported"`
	ReadsClientDocuments  bool     `json:"client_id_metadata_document_supported"`
	ProofAlgorithms       []string `json:"dpop_signing_alg_values_supported"`
}

// authority is an issuer, with what the server's own metadata says to ask it for.
type authority struct {
	metadata
	resource       string
	resourceScopes []string
}

// errAbsent means that no document was served, as against one that was refused.
var errAbsent = errors.New("is not served")

func (a *Authorizer) discover(ctx context.Context, named string) (found authority, err error) {
	server := webURL(a.server.URL)
	origin := server.Scheme + "://" + server.Host
	if a.server.overGRPC() && a.config.Issuer != "" {
		found.resource = origin + server.EscapedPath()
		found.metadata, err = a.describe(ctx, a.config.Issuer)
		return found, err
	}
	const wellKnown = "/.well-known/oauth-protected-resource"
	places := []string{origin + wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), origin + wellKnown}
	if named != "" {
		places = []string{named}
	}
	described, place, err := first[struct {
		Resource string   `json:"resource"`
		Issuers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported"`
		OnlyDPoP bool     `json:"dpop_bound_access_tokens_required"`
	}](ctx, a, places)
	switch {
	case errors.Is(err, errAbsent) && a.server.OwnIssuer:
		return a.ownIssuer(ctx, origin, origin+server.EscapedPath())
	case err != nil:
		return found, fmt.Errorf("the resource metadata %w", err)
	case !a.isServer(described.Resource, named == "" && place == origin+wellKnown):
		return found, errors.New("the resource metadata is for another resource")
	case len(described.Issuers) == 0:
		return found, errors.New("the resource metadata names no issuer")
	case described.OnlyDPoP && !a.config.DPoP:
		return found, errors.New("the server takes only DPoP-bound tokens")
	}
	issuer := described.Issuers[0]
	if known := cmp.Or(a.config.Issuer, a.current.Load().Issuer); slices.Contains(described.Issuers, known) {
		issuer = cmp.Or(known, issuer)
	}
	found.resource, found.resourceScopes = described.Resource, described.Scopes
	found.metadata, err = a.describe(ctx, issuer)
	return found, err
}

func (a *Authorizer) ownIssuer(ctx context.Context, origin, resource string) (authority, error) {
	described, err := a.describe(ctx, origin)
	if errors.Is(err, errAbsent) {
		described, err = metadata{Issuer: origin, ChallengeMethods: []string{"S256"},
			AuthorizationEndpoint: origin + "/authorize", TokenEndpoint: origin + "/token",
			RegistrationEndpoint: origin + "/register"}, nil
	}
	return authority{metadata: described, resource: resource}, err
}

func (s Server) overGRPC() bool { return strings.HasPrefix(s.URL.Scheme, "grpc") }

// webURL gives a URL of any transport the http or https form that it has in metadata, with no default port.
func webURL(address *url.URL) *url.URL {
	web := *address
	web.Scheme, web.Host = "http", strings.ToLower(address.Host)
	usual := ":80"
	if slices.Contains([]string{"https", "wss", "grpcs"}, address.Scheme) {
		web.Scheme, usual = "https", ":443"
	}
	if strings.HasPrefix(address.Scheme, "grpc") && address.Port() == "" {
		web.Host += ":50051"
	}
	web.Host = strings.TrimSuffix(web.Host, usual)
	return &web
}

// isServer reports whether a resource is the server, a final slash aside (RFC 9728, section 3.3). The document that
// the client has itself sought at the root may name the origin. A gRPC server has no path.
func (a *Authorizer) isServer(resource string, soughtAtRoot bool) bool {
	parsed, err := url.Parse(resource)
	if err != nil || parsed.User != nil || strings.Contains(resource, "#") {
		return false
	}
	named, server := webURL(parsed), webURL(a.server.URL)
	path := strings.TrimSuffix(named.EscapedPath(), "/")
	return named.Scheme == server.Scheme && named.Host == server.Host &&
		(a.server.overGRPC() || path == strings.TrimSuffix(server.EscapedPath(), "/") || path == "" && soughtAtRoot)
}

func (a *Authorizer) describe(ctx context.Context, issuer string) (metadata, error) {
	parsed, err := safeURL(issuer, a.config.AllowLoopbackHTTP)
	if err != nil {
		return metadata{}, fmt.Errorf("the issuer %w", err)
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	origin, path := parsed.Scheme+"://"+parsed.Host, strings.TrimSuffix(parsed.EscapedPath(), "/")
	described, _, err := first[metadata](ctx, a,
		[]string{origin + oauth + path, origin + openID + path, origin + path + openID})
	if err != nil {
		return metadata{}, fmt.Errorf("the issuer's metadata %w", err)
	} else if described.Issuer != issuer {
		return metadata{}, errors.New("the issuer's metadata is that of another issuer")
	}
	if _, err := safeURL(described.TokenEndpoint, a.config.AllowLoopbackHTTP); err != nil {
		return metadata{}, fmt.Errorf("the token endpoint %w", err)
	}
	return described, nil
}

// first returns the document at the first place that serves one, and that place. Its errors follow the name of the
// document.
func first[Document any](ctx context.Context, a *Authorizer, places []string) (document Document, _ string, _ error) {
	for _, place := range slices.Compact(places) {
		status, body, err := a.fetch(ctx, http.MethodGet, place, nil)
		if err != nil {
			return document, "", err
		}
		// Many sites answer any path with a page.
		if status == http.StatusOK && bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
			if json.Unmarshal(body, &document) != nil {
				return document, "", errors.New("is malformed")
			}
			return document, place, nil
		}
	}
	return document, "", errAbsent
}

func (a *Authorizer) fetch(
	ctx context.Context, method, address string, content []byte,
) (status int, body []byte, err error) {
	if _, err := safeURL(address, a.config.AllowLoopbackHTTP); err != nil {
		return 0, nil, fmt.Errorf("has a URL that %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "application/json")
	if content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := a.web.Do(request)
	if err != nil {
		return 0, nil, fmt.Errorf("cannot be reached: %w", errors.Unwrap(err)) // Without the URL, which is the peer's text.
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes+1)); err != nil {
		return 0, nil, fmt.Errorf("cannot be read: %w", err)
	} else if len(body) > maxDocumentBytes {
		return 0, nil, fmt.Errorf("is over %d bytes", maxDocumentBytes)
	}
	return response.StatusCode, body, nil
}
