package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const identityGrantType = "urn:ietf:params:oauth:token-type:id-jag"

// IdentityProvider is where a company's user has signed in.
type IdentityProvider struct {
	TokenEndpoint string
	// ClientID and Secret are those of the client at the provider. The secret may be empty.
	ClientID, Secret string
	// IDToken returns the user's ID token. It goes to the provider alone.
	IDToken func(context.Context) (string, error)
}

// identityGrant exchanges the user's ID token for a grant that is good at this issuer only.
func (a *Authorizer) identityGrant(ctx context.Context, g grant) (string, error) {
	provider := a.config.Provider
	idToken, err := provider.IDToken(ctx)
	if err != nil {
		return "", err
	}
	request := clientcredentials.Config{ClientID: provider.ClientID, ClientSecret: provider.Secret,
		TokenURL: provider.TokenEndpoint, Scopes: g.scopes, AuthStyle: oauth2.AuthStyleInParams,
		EndpointParams: url.Values{
			"grant_type": {"urn:ietf:params:oauth:grant-type:token-exchange"}, "requested_token_type": {identityGrantType},
			"subject_token": {idToken}, "subject_token_type": {"urn:ietf:params:oauth:token-type:id_token"},
			"audience": {g.Issuer}, "resource": {g.resource}}}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, a.web))
	if err != nil {
		return "", fmt.Errorf("at the identity provider, %w", tokenFailure(err))
	} else if token.Extra("issued_token_type") != identityGrantType {
		return "", errors.New("the identity provider gave a token that is no grant")
	}
	return token.AccessToken, nil
}

// workloadGrant returns the workload's JWT if it is for this issuer. Any other could use it where it is good.
func (a *Authorizer) workloadGrant(ctx context.Context, g grant) (string, error) {
	text, err := a.config.Workload(ctx)
	if err != nil {
		return "", err
	}
	var claims jwt.Claims
	signed, err := jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256,
		jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA})
	if err != nil || signed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return "", errors.New("the workload's token is not a signed JWT")
	} else if !claims.Audience.Contains(g.TokenEndpoint) && !claims.Audience.Contains(g.Issuer) {
		return "", errors.New("the server names an issuer that the workload's token is not for")
	}
	return text, nil
}

// assertionSource returns what gives the client's grant, or nil if its own credentials do.
func (a *Authorizer) assertionSource() func(context.Context, grant) (string, error) {
	switch {
	case a.config.Provider != nil:
		return a.identityGrant
	case a.config.Workload != nil:
		return a.workloadGrant
	}
	return nil
}
