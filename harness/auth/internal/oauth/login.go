package oauth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

const loginTimeout = 5 * time.Minute

// Login has the user approve the grant in a browser, at the URL that show is given. The tokens then come from refreshes.
// Without a ClientID it registers a client first.
func (g Grant) Login(ctx context.Context, redirectURI string, show func(address string)) (*Tokens, error) {
	if !slices.Contains(g.Issuer.PKCE, "S256") {
		return nil, errors.New("the issuer does not offer PKCE with S256")
	}
	if err := g.checkEndpoint(g.Issuer.Authorization); err != nil {
		return nil, err
	}
	state, verifier, answers := rand.Text(), oauth2.GenerateVerifier(), make(chan url.Values, 1)
	callback, server, err := listen(cmp.Or(redirectURI, "http://127.0.0.1:0/callback"),
		func(*url.URL) http.HandlerFunc { return serveCallback(state, answers) })
	if err != nil {
		return nil, fmt.Errorf("the redirect URI: %w", err)
	}
	defer func() { _ = server.Close() }()
	if g.ClientID == "" {
		if g.ClientID, g.ClientSecret, err = g.register(ctx, callback.String()); err != nil {
			return nil, fmt.Errorf("%w; pass --client-id", err)
		}
	}
	config := oauth2.Config{ClientID: g.ClientID, RedirectURL: callback.String(), Scopes: strings.Fields(g.Scope),
		Endpoint: oauth2.Endpoint{AuthURL: g.Issuer.Authorization}}
	show(config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", g.Resource)))
	code, err := g.awaitCode(ctx, answers)
	if err != nil {
		return nil, err
	}
	next := url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier},
		"redirect_uri": {callback.String()}}
	return NewTokens(func() (*oauth2.Token, error) {
		if next == nil {
			return nil, errors.New("the access token is about to expire, and the issuer gave no refresh token")
		}
		token, err := g.request(ctx, next)
		if err != nil {
			return nil, err
		}
		refreshToken := cmp.Or(token.RefreshToken, next.Get("refresh_token"))
		if next = nil; refreshToken != "" {
			next = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}}
		}
		return token, nil
	}), nil
}

func serveCallback(state string, answers chan<- url.Values) http.HandlerFunc {
	const page = "mcp-conform has the answer. You can close this page.\n"
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		// The page must be out whole before the answer is handed on, as the listener then closes.
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	}
}

func (g Grant) awaitCode(ctx context.Context, answers <-chan url.Values) (string, error) {
	select {
	case answer := <-answers:
		g.Web.Secrets.Add(answer.Get("code"))
		if (g.Issuer.SendsIss || answer.Has("iss")) && answer.Get("iss") != g.Issuer.Issuer {
			return "", errors.New("the answer to the login does not name the issuer that was asked")
		}
		if answer.Get("code") == "" {
			return "", fmt.Errorf("the login was refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return answer.Get("code"), nil
	case <-time.After(loginTimeout):
		return "", fmt.Errorf("nobody logged in within %s", loginTimeout)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (g Grant) register(ctx context.Context, redirectURI string) (id, secret string, err error) {
	if g.Issuer.Registration == "" {
		return "", "", errors.New("the issuer offers no dynamic registration")
	}
	if err := g.checkEndpoint(g.Issuer.Registration); err != nil {
		return "", "", err
	}
	body, err := json.Marshal(struct {
		Name         string   `json:"client_name"`
		Kind         string   `json:"application_type"`
		RedirectURIs []string `json:"redirect_uris"`
		GrantTypes   []string `json:"grant_types"`
		AuthMethod   string   `json:"token_endpoint_auth_method"`
	}{"mcp-conform", "native", []string{redirectURI}, []string{"authorization_code", "refresh_token"}, "none"})
	if err != nil {
		return "", "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.Issuer.Registration, bytes.NewReader(body))
	if err != nil {
		return "", "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := g.Web.RoundTrip(request)
	if err != nil {
		return "", "", err
	}
	var client struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	if json.UnmarshalRead(response.Body, &client) != nil || client.ID == "" {
		return "", "", fmt.Errorf("the issuer answered the registration with HTTP %d and no client id", response.StatusCode)
	}
	return client.ID, client.Secret, nil
}
