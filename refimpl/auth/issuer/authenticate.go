package issuer

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	noAuth        = "none"
	basicAuth     = "client_secret_basic"
	postAuth      = "client_secret_post"
	assertionAuth = "private_key_jwt"

	assertionType = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	clockSkew     = time.Minute
	// maxAssertionLifetime bounds how long one assertion can take up a replay record.
	maxAssertionLifetime = time.Hour
)

var (
	authMethods         = []string{noAuth, basicAuth, postAuth, assertionAuth}
	assertionAlgorithms = []jose.SignatureAlgorithm{jose.RS256, jose.PS256, jose.ES256, jose.EdDSA}
	unknownClient       = &fault{http.StatusUnauthorized, "invalid_client", "The client could not be authenticated"}
)

// authenticate takes a client's secret from the header or the form, whichever of the two it registered.
func (i *Issuer) authenticate(r *http.Request, form map[string]string) (client, *fault) {
	id, secret, assertion := form["client_id"], form["client_secret"], form["client_assertion"]
	name, password, basic := r.BasicAuth()
	switch {
	case basic && secret != "", assertion != "" && (basic || secret != ""):
		return client{}, bad(invalidRequest, "Use one way to authenticate")
	case assertion != "":
		return i.authenticateAssertion(r, form)
	case basic:
		name, _ = url.QueryUnescape(name) // A bad encoding gives "", which matches nothing.
		if secret, _ = url.QueryUnescape(password); cmp.Or(id, name) != name {
			return client{}, unknownClient
		}
		id = name
	case id == "" && secret == "" && form["grant_type"] == assertionGrant:
		return client{GrantTypes: []string{assertionGrant}}, nil // A workload is no registered client.
	}
	asker, known := i.findClient(r.Context(), id)
	if known && (asker.AuthMethod == noAuth && secret == "" || asker.hasSecret() && asker.secret == digestOf(secret)) {
		return asker, nil
	}
	return client{}, unknownClient
}

// authenticateAssertion follows RFC 7523, section 3.
func (i *Issuer) authenticateAssertion(r *http.Request, form map[string]string) (client, *fault) {
	var claims jwt.Claims
	signed, err := jwt.ParseSigned(form["client_assertion"], assertionAlgorithms)
	if err != nil || form["client_assertion_type"] != assertionType ||
		signed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return client{}, unknownClient
	}
	asker, known := i.findClient(r.Context(), cmp.Or(form["client_id"], claims.Subject))
	if !known || asker.AuthMethod != assertionAuth ||
		!slices.ContainsFunc(asker.Keys.Keys, func(key jose.JSONWebKey) bool { return signed.Claims(key) == nil }) ||
		claims.Subject != asker.ID || !i.isCurrent(claims, asker.ID) || outlives(claims, maxAssertionLifetime) || !i.spend(claims) {
		return client{}, unknownClient
	}
	return asker, nil
}
