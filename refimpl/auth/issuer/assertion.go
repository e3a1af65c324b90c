package issuer

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	assertionGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	// identityGrantType marks the grants of enterprise-managed authorization, which are for a user.
	identityGrantType    = "oauth-id-jag+jwt"
	identityGrantProfile = "urn:ietf:params:oauth:grant-profile:id-jag"
	// maxGrantLifetime is longer than that of a client assertion, since platforms give a workload its JWT for hours.
	maxGrantLifetime = 24 * time.Hour
	// workloadPrefix keeps a workload from passing for a client or a user of the same name.
	workloadPrefix = "workload:"
)

// Provider is an identity provider whose assertions, about users and about workloads, are taken as grants.
type Provider struct {
	Name string
	// Keys is a bearer.Keys.
	Keys func(ctx context.Context, id string) ([]jose.JSONWebKey, error)
}

type assertionClaims struct {
	jwt.Claims
	ClientID  string       `json:"client_id"`
	Resources jwt.Audience `json:"resource"`
	Scope     string       `json:"scope"`
}

// redeemAssertion follows RFC 7523, section 3. The asker is the zero client if the request names none.
func (i *Issuer) redeemAssertion(ctx context.Context, asker client, form map[string]string) (grant, *fault) {
	signed, err := jwt.ParseSigned(form["assertion"], assertionAlgorithms)
	if err != nil {
		return grant{}, bad(invalidGrant, "The assertion is not a signed JWT")
	}
	keys, err := i.options.Provider.Keys(ctx, signed.Headers[0].KeyID)
	if err != nil {
		return grant{}, &fault{http.StatusServiceUnavailable, "temporarily_unavailable",
			"The keys of the identity provider cannot be fetched"}
	}
	var claims assertionClaims
	if !slices.ContainsFunc(keys, func(key jose.JSONWebKey) bool { return signed.Claims(key, &claims) == nil }) ||
		claims.Subject == "" || len(claims.Subject) > maxSubjectBytes || !i.isCurrent(claims.Claims, i.options.Provider.Name) {
		return grant{}, bad(invalidGrant, "The assertion is not valid for this issuer")
	} else if outlives(claims.Claims, maxGrantLifetime) {
		return grant{}, bad(invalidGrant, "The assertion lasts for more than 24 hours")
	}
	kind, _ := signed.Headers[0].ExtraHeaders[jose.HeaderType].(string)
	switch strings.TrimPrefix(strings.ToLower(kind), "application/") {
	case identityGrantType:
		return i.grantForUser(asker, claims, form)
	case "", "jwt":
		return i.grantForWorkload(asker, claims, form)
	}
	return grant{}, bad(invalidGrant, "The assertion is a token of another kind")
}

// grantForUser records no jti: the grant is bound to its client, which may present it again for a new token.
func (i *Issuer) grantForUser(asker client, claims assertionClaims, form map[string]string) (granted grant, refused *fault) {
	if asker.ID == "" || claims.ClientID != asker.ID || !slices.Equal(claims.Audience, jwt.Audience{i.name}) {
		return granted, bad(invalidGrant, "The grant is for another client or issuer")
	}
	resource := form["resource"]
	if len(claims.Resources) > 0 {
		if resource = cmp.Or(resource, claims.Resources[0]); !claims.Resources.Contains(resource) {
			return granted, bad(invalidTarget, "The grant is for another resource")
		}
	}
	allowed, refused := i.scopes(claims.Scope, i.options.Scopes)
	if refused != nil {
		return granted, refused
	}
	if granted, refused = i.grantTo(asker.ID, claims.Subject, cmp.Or(form["scope"], claims.Scope), resource); refused != nil {
		return granted, refused
	}
	granted.scopes = slices.DeleteFunc(slices.Clone(granted.scopes),
		func(scope string) bool { return !slices.Contains(allowed, scope) })
	return granted, nil
}

func (i *Issuer) grantForWorkload(asker client, claims assertionClaims, form map[string]string) (grant, *fault) {
	name := workloadPrefix + claims.Subject
	granted, refused := i.grantTo(cmp.Or(asker.ID, name), name, form["scope"], form["resource"])
	if refused == nil && !i.spend(claims.Claims) {
		refused = bad(invalidGrant, "The assertion has been used before")
	}
	return granted, refused
}

// isCurrent reports whether an assertion is from that party, is meant for this issuer, and is valid now.
func (i *Issuer) isCurrent(claims jwt.Claims, from string) bool {
	expected := jwt.Expected{Issuer: from, AnyAudience: jwt.Audience{i.name, i.endpoint("token")}}
	return claims.ID != "" && claims.Expiry != nil && claims.ValidateWithLeeway(expected, clockSkew) == nil
}

func outlives(claims jwt.Claims, lifetime time.Duration) bool {
	return time.Until(claims.Expiry.Time()) > lifetime+clockSkew
}

// spend reports whether an assertion is new. One that cannot be recorded could be replayed, so it counts as a replay.
func (i *Issuer) spend(claims jwt.Claims) bool {
	key := digestOf(claims.Issuer + " " + claims.ID)
	i.mu.Lock()
	defer i.mu.Unlock()
	_, seen := i.assertions.get(key)
	return !seen && i.assertions.put(key, struct{}{}, claims.Expiry.Time().Add(clockSkew))
}
