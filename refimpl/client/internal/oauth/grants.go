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

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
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
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", g.resource)}
	if a.config.DPoP {
		options = append(options, oauth2.SetAuthURLParam("dpop_jkt", a.toIssuer.key.Thumbprint))
	}
	arrival, err := a.config.Authorize(ctx, request.AuthCodeURL(state, options...))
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
	if assert := a.assertionSource(); assert != nil {
		assertion, err := assert(ctx, g)
		if err != nil {
			return err
		}
		form = url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {assertion}}
	}
	if len(g.scopes) > 0 {
		form.Set("scope", strings.Join(g.scopes, " "))
	}
	return a.redeem(ctx, g, form)
}

// redeem makes a token request, once more if the issuer asks for a nonce, and keeps the token.
func (a *Authorizer) redeem(ctx context.Context, g grant, form url.Values) error {
	token, err := a.requestToken(ctx, g, form)
	if a.config.DPoP && refusedWith(err, wantsNonce) {
		token, err = a.requestToken(ctx, g, form)
	}
	if refusedWith(err, "invalid_client") {
		a.registered = identity{}
	}
	kind := "Bearer"
	if a.config.DPoP {
		kind = dpop.Name
	}
	if err != nil {
		return tokenFailure(err)
	} else if !strings.EqualFold(token.Type(), kind) || !IsToken68(token.AccessToken) {
		return fmt.Errorf("the issuer's token is not a %s token that a header can carry", kind)
	}
	g.access, g.refresh, g.renewAt = token.AccessToken, token.RefreshToken, time.Time{}
	if !token.Expiry.IsZero() && (g.refresh != "" || a.config.Authorize == nil) {
		g.renewAt = token.Expiry.Add(-min(renewalMargin, time.Until(token.Expiry)/2))
	}
	a.current.Store(&g)
	return nil
}

// requestToken sends every grant through clientcredentials, which lets grant_type be replaced: oauth2.Config cannot
// add the resource or an assertion to a refresh.
func (a *Authorizer) requestToken(ctx context.Context, g grant, form url.Values) (*oauth2.Token, error) {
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
			return nil, fmt.Errorf("%w: %w", errUnsigned, err)
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", signed)
	}
	web := *a.web
	if a.config.DPoP {
		web.Transport = a.toIssuer.proving(web.Transport)
	}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, &web))
}

var errUnsigned = errors.New("the client's assertion cannot be signed")

func refusedWith(err error, code string) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && refusal.ErrorCode == code
}

// tokenFailure leaves out the text of the response, which may repeat the client's secrets.
func tokenFailure(err error) error {
	if errors.Is(err, errUnsigned) {
		return err
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token request got HTTP status %d%s", refusal.Response.StatusCode,
			errorCode(refusal.ErrorCode))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the token endpoint cannot be reached: %w", failure.Err)
	}
	return errors.New("the token response is malformed or too large")
}

// errorCode returns an error code to add to a message, if it is one that RFC 6749, 7591, 8707 or 9449 defines.
func errorCode(code string) string {
	const defined = "access_denied invalid_client invalid_client_metadata invalid_grant invalid_redirect_uri " +
		"invalid_request " +
		"invalid_scope invalid_software_statement invalid_target server_error temporarily_unavailable " +
		"unapproved_software_statement " +
		"unauthorized_client unsupported_grant_type unsupported_response_type invalid_dpop_proof use_dpop_nonce"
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
