package issuer

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

// What one client may make the issuer store.
const (
	maxRedirectURIs     = 16
	maxRedirectURIBytes = 512
	maxClientKeys       = 4
)

// client is the part of a client's metadata (RFC 7591) that the issuer acts on.
type client struct {
	ID           string             `json:"client_id"`
	RedirectURIs []string           `json:"redirect_uris,omitempty"`
	GrantTypes   []string           `json:"grant_types"`
	AuthMethod   string             `json:"token_endpoint_auth_method"`
	Keys         jose.JSONWebKeySet `json:"jwks,omitzero"`
	AlwaysDPoP   bool               `json:"dpop_bound_access_tokens,omitzero"`
	secret       digest
}

var builtIn = []client{
	{ID: "test-public", RedirectURIs: []string{"http://127.0.0.1/callback"},
		GrantTypes: []string{codeGrant, refreshGrant}, AuthMethod: noAuth},
	{ID: "test-client", RedirectURIs: []string{"http://127.0.0.1/callback"}, GrantTypes: grantTypes,
		AuthMethod: basicAuth, secret: digestOf("test-secret")},
}

func (i *Issuer) findClient(ctx context.Context, id string) (client, bool) {
	if at := slices.IndexFunc(builtIn, func(c client) bool { return c.ID == id }); at >= 0 {
		return builtIn[at], true
	}
	if strings.HasPrefix(id, "https://") {
		return i.documents.find(ctx, id)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.clients.get(digestOf(id))
}

func (c client) hasSecret() bool { return c.AuthMethod == basicAuth || c.AuthMethod == postAuth }

// redirect returns where to send the answer. A client with one URI need not name it.
func (c client) redirect(asked string) (uri string, registered bool) {
	if asked == "" && len(c.RedirectURIs) == 1 {
		return c.RedirectURIs[0], true
	}
	return asked, slices.ContainsFunc(c.RedirectURIs,
		func(uri string) bool { return withoutLoopbackPort(uri) == withoutLoopbackPort(asked) })
}

// withoutLoopbackPort lets a native client listen on any port: RFC 8252, section 7.3.
func withoutLoopbackPort(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || !isLoopbackHTTP(parsed) {
		return uri
	}
	return strings.Replace(uri, "http://"+parsed.Host, "http://"+strings.TrimSuffix(parsed.Host, ":"+parsed.Port()), 1)
}

func isLoopbackHTTP(uri *url.URL) bool {
	address, _ := netip.ParseAddr(uri.Hostname())
	return uri.Scheme == "http" && uri.User == nil && (address.IsLoopback() || uri.Hostname() == "localhost")
}

func isRedirectURI(uri string) bool {
	parsed, err := url.Parse(uri)
	return err == nil && len(uri) <= maxRedirectURIBytes && !strings.Contains(uri, "#") &&
		(parsed.Scheme == "https" && parsed.Host != "" || isLoopbackHTTP(parsed))
}

func badMetadata(description string) *fault { return bad("invalid_client_metadata", description) }

// complete fills in the defaults, drops the grant types that the issuer lacks, and checks the rest.
func (c *client) complete(defaultAuth string) *fault {
	asked := c.GrantTypes
	if len(asked) == 0 {
		asked = []string{codeGrant}
	}
	c.GrantTypes = slices.DeleteFunc(slices.Clone(grantTypes),
		func(kind string) bool { return !slices.Contains(asked, kind) })
	c.AuthMethod = cmp.Or(c.AuthMethod, defaultAuth)
	switch keys := c.Keys.Keys; {
	case len(c.GrantTypes) == 0 || !slices.Contains(authMethods, c.AuthMethod):
		return badMetadata("The grant types or the authentication method are not supported")
	case c.AuthMethod == noAuth && slices.Contains(c.GrantTypes, credentialsGrant):
		return badMetadata("A public client cannot use client credentials")
	case c.AuthMethod == assertionAuth && len(keys) == 0, len(keys) > maxClientKeys,
		slices.ContainsFunc(keys, func(key jose.JSONWebKey) bool { return !key.IsPublic() }):
		return badMetadata("The jwks must hold one to four public keys")
	case len(c.RedirectURIs) == 0 && slices.Contains(c.GrantTypes, codeGrant), len(c.RedirectURIs) > maxRedirectURIs,
		slices.ContainsFunc(c.RedirectURIs, func(uri string) bool { return !isRedirectURI(uri) }):
		return bad("invalid_redirect_uri", "Give up to 16 redirect URIs, each https or loopback http, without a fragment")
	}
	return nil
}

type registration struct {
	client
	Scope        string `json:"scope,omitempty"`
	Secret       string `json:"client_secret,omitempty"`
	SecretExpiry *int   `json:"client_secret_expires_at,omitzero"`
}

func (i *Issuer) register(w http.ResponseWriter, r *http.Request) {
	body, refused := i.readBody(w, r, "application/json")
	var registered registration
	if refused == nil {
		registered, refused = i.addClient(body)
	}
	if refused != nil {
		refused.write(w)
		return
	}
	writeJSON(w, http.StatusCreated, registered)
}

func (i *Issuer) addClient(metadata []byte) (registration, *fault) {
	var asked registration
	if json.Unmarshal(metadata, &asked) != nil {
		return asked, badMetadata("The metadata is malformed")
	}
	if _, refused := i.scopes(asked.Scope, nil); refused != nil {
		return asked, badMetadata(refused.Description)
	}
	if refused := asked.complete(basicAuth); refused != nil {
		return asked, refused
	}
	added := registration{client: asked.client, Scope: asked.Scope}
	added.ID = rand.Text()
	if added.hasSecret() {
		added.Secret, added.SecretExpiry = rand.Text(), new(0)
		added.secret = digestOf(added.Secret)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.clients.put(digestOf(added.ID), added.client, never) {
		return added, full("clients")
	}
	return added, nil
}
