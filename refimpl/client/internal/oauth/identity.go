package oauth

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/loopback"
)

// The ways to authenticate at a token endpoint.
const (
	methodNone  = "none"
	methodBasic = "client_secret_basic"
	methodPost  = "client_secret_post"
	methodJWT   = "private_key_jwt"
)

const assertionLifetime = time.Minute

// identity is the client as one issuer knows it.
type identity struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret"`
	Method string `json:"token_endpoint_auth_method"`
	issuer string
}

func (a *Authorizer) identify(ctx context.Context, issuer metadata) (identity, error) {
	config := &a.config
	switch {
	case config.ClientID != "" || config.Workload != nil:
		if config.Issuer = cmp.Or(config.Issuer, issuer.Issuer); config.Issuer != issuer.Issuer {
			return identity{}, errors.New("the server names an issuer other than that of the client's credentials")
		}
		given := identity{ID: config.ClientID, Secret: config.Secret, Method: methodNone}
		if config.Key != nil {
			given.Method = methodJWT
		} else if config.Secret != "" {
			given.Method = issuer.secretMethod()
		}
		return given, nil
	case config.MetadataURL != "" && issuer.ReadsClientDocuments:
		return identity{ID: config.MetadataURL, Method: methodNone}, nil
	case a.registered.issuer == issuer.Issuer:
		return a.registered, nil
	case issuer.RegistrationEndpoint == "":
		return identity{}, errors.New("the issuer offers no registration, so the client needs credentials")
	}
	registered, err := a.register(ctx, issuer)
	if err != nil {
		return identity{}, fmt.Errorf("the registration %w", err)
	}
	a.registered = registered
	return registered, nil
}

func (m metadata) secretMethod() string {
	if slices.Contains(m.AuthMethods, methodPost) && !slices.Contains(m.AuthMethods, methodBasic) {
		return methodPost
	}
	return methodBasic
}

func (a *Authorizer) register(ctx context.Context, issuer metadata) (identity, error) {
	wanted := struct {
		Name          string   `json:"client_name"`
		Type          string   `json:"application_type"`
		RedirectURIs  []string `json:"redirect_uris"`
		GrantTypes    []string `json:"grant_types"`
		ResponseTypes []string `json:"response_types"`
		Method        string   `json:"token_endpoint_auth_method"`
	}{a.server.ClientName, "web", []string{a.config.RedirectURI}, []string{"authorization_code", "refresh_token"},
		[]string{"code"}, methodNone}
	if redirect, err := url.Parse(a.config.RedirectURI); err == nil && loopback.Host(redirect.Hostname()) {
		wanted.Type = "native"
	}
	if len(issuer.AuthMethods) > 0 && !slices.Contains(issuer.AuthMethods, methodNone) {
		wanted.Method = issuer.secretMethod()
	}
	content, err := json.Marshal(wanted)
	if err != nil {
		return identity{}, err
	}
	status, body, err := a.fetch(ctx, http.MethodPost, issuer.RegistrationEndpoint, content)
	if err != nil {
		return identity{}, err
	}
	var answer struct {
		identity
		Error string `json:"error"`
	}
	if err := json.Unmarshal(body, &answer); err != nil || status/100 != 2 || answer.ID == "" {
		return identity{}, fmt.Errorf("failed with HTTP status %d%s", status, errorCode(answer.Error))
	}
	answer.issuer, answer.Method = issuer.Issuer, cmp.Or(answer.Method, wanted.Method)
	if !slices.Contains([]string{methodNone, methodBasic, methodPost}, answer.Method) {
		return identity{}, errors.New("demands a way to authenticate that the client did not ask for")
	}
	return answer.identity, nil
}

// assertion signs a JWT for private_key_jwt. Its audience is the issuer, not the token endpoint: metadata can name
// another issuer's endpoint, where the assertion could then be replayed.
func assertion(key crypto.Signer, clientID, issuer string) (string, error) {
	algorithm := jose.RS256
	switch public := key.Public().(type) {
	case *ecdsa.PublicKey:
		algorithm = map[int]jose.SignatureAlgorithm{256: jose.ES256, 384: jose.ES384,
			521: jose.ES512}[public.Params().BitSize]
	case ed25519.PublicKey:
		algorithm = jose.EdDSA
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	if err != nil {
		return "", err
	}
	now := time.Now()
	return jwt.Signed(signer).
		Claims(jwt.Claims{Issuer: clientID, Subject: clientID, Audience: jwt.Audience{issuer}, ID: rand.Text(),
			IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(assertionLifetime))}).Serialize()
}
