package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// login has the user authorize the client, and returns the form that redeems the code.
func (a *Authorizer) login(ctx context.Context, g grant) (url.Values, error) {
	if _, err := safeURL(g.AuthorizationEndpoint, a.config.AllowLoopbackHTTP); err != nil {
		return nil, fmt.Errorf("the authorization endpoint %w", err)
	}
	request := oauth2.Config{ClientID: g.client.ID, RedirectURL: a.config.RedirectURI, Scopes: g.scopes,
		Endpoint: oauth2.Endpoint{AuthURL: g.AuthorizationEndpoint}}
	// On its own, offline_access would take the place of the issuer's default scopes.
	if len(g.scopes) > 0 && slices.Contains(g.Scopes, "offline_access") {
		request.Scopes = union(g.scopes, []string{"offline_access"})
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	arrival, err := a.config.Authorize(ctx, request.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier),
		oauth2.SetAuthURLParam("resource", g.resource)))
	if err != nil {
		return nil, err
	}
	code, err := g.codeIn(arrival, state)
	return url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier},
		"redirect_uri": {a.config.RedirectURI}}, err
}

// codeIn checks an authorization response. Not even its error is believed unless it is from the right issuer.
func (m metadata) codeIn(arrival, state string) (string, error) {
	parsed, err := url.Parse(arrival)
	if err != nil {
		return "", errors.New("the authorization response is malformed")
	}
	switch response := parsed.Query(); {
	case !slices.Equal(response["state"], []string{state}):
		return "", errors.New("the authorization response belongs to another request")
	case (m.SendsIss || response.Has("iss")) && !slices.Equal(response["iss"], []string{m.Issuer}):
		return "", errors.New("the authorization response does not name the expected issuer")
	case response.Has("error") || response.Get("code") == "":
		return "", fmt.Errorf("the issuer gave no code%s", errorCode(response.Get("error")))
	default:
		return response.Get("code"), nil
	}
}

// renew gets a token with no help from the user.
func (a *Authorizer) renew(ctx context.Context, g grant) error {
	if a.config.Authorize != nil {
		return a.redeem(ctx, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.refresh}})
	}
	form := url.Values{"grant_type": {"client_credentials"}}
	if len(g.scopes) > 0 {
		form.Set("scope", strings.Join(g.scopes, " "))
	}
	return a.redeem(ctx, g, form)
}

// redeem makes a token request and keeps the token. Every grant goes through clientcredentials, which lets
// grant_type be replaced: oauth2.Config cannot add the resource or an assertion to a refresh.
func (a *Authorizer) redeem(ctx context.Context, g grant, form url.Values) error {
	form.Set("resource", g.resource)
	request := clientcredentials.Config{ClientID: g.client.ID, TokenURL: g.TokenEndpoint, EndpointParams: form,
		AuthStyle: oauth2.AuthStyleInParams}
	switch g.client.Method {
	case methodBasic:
		request.ClientSecret, request.AuthStyle = g.client.Secret, oauth2.AuthStyleInHeader
	case methodPost:
		request.ClientSecret = g.client.Secret
	case methodJWT:
		signed, err := assertion(a.config.Key, g.client.ID, g.Issuer)
		if err != nil {
			return fmt.Errorf("signing the client's assertion: %w", err)
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", signed)
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, a.web))
	if err != nil {
		return a.tokenFailure(err)
	}
	if token.Type() != "Bearer" || !IsToken68(token.AccessToken) {
		return errors.New("the issuer's token is not a bearer token that a header can carry")
	}
	g.access, g.refresh, g.renewAt = token.AccessToken, token.RefreshToken, time.Time{}
	if !token.Expiry.IsZero() && (g.refresh != "" || a.config.Authorize == nil) {
		g.renewAt = token.Expiry.Add(-min(renewalMargin, time.Until(token.Expiry)/2))
	}
	a.current.Store(&g)
	return nil
}

// tokenFailure leaves out the text of the response, which may repeat the client's secrets.
func (a *Authorizer) tokenFailure(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refusal.ErrorCode == "invalid_client" {
			a.registered = identity{}
		}
		return fmt.Errorf("the token request got HTTP status %d%s", refusal.Response.StatusCode,
			errorCode(refusal.ErrorCode))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the token endpoint cannot be reached: %w", failure.Err)
	}
	return errors.New("the token response is malformed or too large")
}

// errorCode returns an error code to add to a message, if it is one that RFC 6749, 7591 or 8707 defines.
func errorCode(code string) string {
	const defined = "access_denied invalid_client invalid_client_metadata invalid_grant invalid_redirect_uri " +
		"invalid_request " +
		"invalid_scope invalid_software_statement invalid_target server_error temporarily_unavailable " +
		"unapproved_software_statement " +
		"unauthorized_client unsupported_grant_type unsupported_response_type"
	if slices.Contains(strings.Fields(defined), code) {
		return " (" + code + ")"
	}
	return ""
}

// IsToken68 reports whether a token can stand in an Authorization field.
func IsToken68(token string) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/"
	unpadded := strings.TrimRight(token, "=")
	return unpadded != "" && strings.Trim(unpadded, alphabet) == ""
}
