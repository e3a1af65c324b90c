package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// maxRenewalLead is how long before its expiry a token is replaced, unless that is more than half its life.
const maxRenewalLead = 2 * time.Minute

// headerSafe keeps a token from adding lines to the heads that the harness writes by itself.
var headerSafe = lazy.Regexp(`^[!-~]+$`)

// Metadata is the part of RFC 8414 that the harness acts on.
type Metadata struct {
	Issuer        string   `json:"issuer"`
	Authorization string   `json:"authorization_endpoint"`
	Token         string   `json:"token_endpoint"`
	Registration  string   `json:"registration_endpoint,omitempty"`
	Keys          string   `json:"jwks_uri"`
	ResponseTypes []string `json:"response_types_supported"`
	PKCE          []string `json:"code_challenge_methods_supported"`
	AuthMethods   []string `json:"token_endpoint_auth_methods_supported,omitempty"`
	SendsIss      bool     `json:"authorization_response_iss_parameter_supported,omitzero"`
}

// Tokens gives a valid access token, and replaces it in good time.
type Tokens struct {
	mu      sync.Mutex
	next    func() (*oauth2.Token, error)
	current string
	// renewal is zero for a token that does not say when it expires.
	renewal time.Time
}

// NewTokens calls next for each token, one call at a time.
func NewTokens(next func() (*oauth2.Token, error)) *Tokens { return &Tokens{next: next} }

// Current returns the token to send now.
func (t *Tokens) Current() (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != "" && (t.renewal.IsZero() || time.Now().Before(t.renewal)) {
		return t.current, nil
	}
	token, err := t.next()
	if err != nil {
		return "", err
	}
	if !headerSafe().MatchString(token.AccessToken) || token.Type() != "Bearer" {
		return "", errors.New("the issuer gave something other than a bearer token")
	}
	if t.current, t.renewal = token.AccessToken, token.Expiry; !t.renewal.IsZero() {
		t.renewal = t.renewal.Add(-min(maxRenewalLead, time.Until(token.Expiry)/2))
	}
	return t.current, nil
}

// Grant is what a client asks of an issuer.
type Grant struct {
	Web                    Web
	Issuer                 Metadata
	ClientID, ClientSecret string
	Resource, Scope        string
}

// checkEndpoint keeps credentials from going out in the clear.
func (g Grant) checkEndpoint(address string) error {
	location, err := url.Parse(address)
	if err != nil {
		return err
	}
	if err := g.Web.Check(location); err != nil {
		return err
	}
	if location.Scheme == "http" && !(target.Spec{URL: wire.Origin(location)}).Loopback() {
		return fmt.Errorf("the issuer's endpoint %s is neither https nor on loopback", address)
	}
	return nil
}

func (g Grant) authStyle() oauth2.AuthStyle {
	if methods := g.Issuer.AuthMethods; g.ClientSecret != "" &&
		(methods == nil || slices.Contains(methods, "client_secret_basic")) {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}

// request makes a token request of any grant type. Only this part of x/oauth2 can add the resource to a refresh.
func (g Grant) request(ctx context.Context, parameters url.Values) (*oauth2.Token, error) {
	if err := g.checkEndpoint(g.Issuer.Token); err != nil {
		return nil, err
	}
	if g.authStyle() == oauth2.AuthStyleInHeader {
		basic := http.Request{Header: http.Header{}}
		basic.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
		g.Web.Secrets.Add(strings.TrimPrefix(basic.Header.Get("Authorization"), "Basic "))
	}
	parameters.Set("resource", g.Resource)
	config := clientcredentials.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.Issuer.Token,
		EndpointParams: parameters, AuthStyle: g.authStyle()}
	return config.Token(context.WithValue(ctx, oauth2.HTTPClient, g.Web.Client()))
}

// ClientCredentials returns tokens for the client itself.
func (g Grant) ClientCredentials(ctx context.Context) *Tokens {
	return NewTokens(func() (*oauth2.Token, error) { return g.ownToken(ctx) })
}

func (g Grant) ownToken(ctx context.Context) (*oauth2.Token, error) {
	parameters := url.Values{}
	if g.Scope != "" {
		parameters.Set("scope", g.Scope)
	}
	return g.request(ctx, parameters)
}

// Bound returns one token for the client itself that is bound to the key.
func (g Grant) Bound(ctx context.Context, key dpop.Key) (string, error) {
	address, _, _ := strings.Cut(g.Issuer.Token, "?")
	ask := func(nonce string) (*oauth2.Token, error) {
		g.Web.proof = key.Proof(http.MethodPost, address, "", nonce).Sign()
		return g.ownToken(ctx)
	}
	token, err := ask("")
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == dpop.WantsNonce {
		token, err = ask(refusal.Response.Header.Get(dpop.NonceField))
	}
	if err != nil {
		return "", err
	} else if !headerSafe().MatchString(token.AccessToken) || !strings.EqualFold(token.Type(), dpop.Name) {
		return "", errors.New("the issuer gave something other than a token of the type DPoP")
	}
	return token.AccessToken, nil
}
