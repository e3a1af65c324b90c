package authserver

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	publicClient = "none"
	basicClient  = "client_secret_basic"
	postClient   = "client_secret_post"
	keyClient    = "private_key_jwt"

	credentialsGrant = "client_credentials"

	maxLoginRedirects = 10
)

// oauthClient is a client of the authorization server under test, together with its user's browser.
type oauthClient struct {
	t                  *harness.T
	id, secret, method string
	redirectURI        string
	// key signs the assertions of a keyClient.
	key jose.JSONWebKey
	// resource replaces that of --resource.
	resource string
	// kind replaces native as its application_type.
	kind string
	// onlyGrant registers it for that grant type, in place of the code flow.
	onlyGrant string
	// alwaysDPoP registers it as one that always sends proofs, and thumbprint is the key that it asks for codes with.
	alwaysDPoP bool
	thumbprint string
	// own is set for a client that the case has registered.
	own bool
}

// loopbackURL returns an address of the harness that answers 404 to everything.
func loopbackURL(t *harness.T) string {
	return "http://" + serveOnLoopback(t, nil, http.NotFoundHandler())
}

// issuerEndpoint skips the case if the metadata lacks the endpoint.
func issuerEndpoint(t *harness.T, name string) string {
	address := t.AuthServer().Metadata().Result.Get(name).Text()
	if address == "" {
		t.Skip("the metadata has no %s", name)
	}
	return address
}

// issuerOffers applies the default of RFC 8414 where the metadata lacks the list.
func issuerOffers(t *harness.T, list, value string, defaults ...string) bool {
	if offered := t.AuthServer().Metadata().Result.Get(list); offered.Exists() {
		return slices.Contains(common.TextsOf(offered), value)
	}
	return slices.Contains(defaults, value)
}

func offersMethod(t *harness.T, method string) bool {
	return issuerOffers(t, "token_endpoint_auth_methods_supported", method, basicClient)
}

func secretMethod(t *harness.T) string {
	if offersMethod(t, basicClient) {
		return basicClient
	}
	return postClient
}

func tryRegistering(t *harness.T, c oauthClient) (oauthClient, message.Reply) {
	address := t.AuthServer().Metadata().Result.Get("registration_endpoint").Text()
	if address == "" {
		t.Skip("the server offers no dynamic registration, and this case needs a client that --client-id does not give")
	}
	c.t, c.own = t, true
	if c.redirectURI == "" {
		c.redirectURI = loopbackURL(t) + "/callback"
	}
	grants := []string{"authorization_code"}
	if issuerOffers(t, "grant_types_supported", "refresh_token") {
		grants = append(grants, "refresh_token")
	}
	metadata := object{"client_name": "mcp-conform", "application_type": cmp.Or(c.kind, "native"),
		"redirect_uris": []string{c.redirectURI}, "grant_types": grants, "response_types": []string{"code"}, "token_endpoint_auth_method": c.method}
	if c.onlyGrant != "" {
		metadata["grant_types"], metadata["response_types"] = []string{c.onlyGrant}, []string{}
	}
	if c.alwaysDPoP {
		metadata["dpop_bound_access_tokens"] = true
	}
	if c.method == keyClient {
		metadata["jwks"] = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{c.key.Public()}}
	}
	body, err := json.Marshal(metadata, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	reply := t.Server().Auth().Fetch("the registration of a client", address,
		http.Header{"Content-Type": {"application/json"}}, string(body))
	c.id, c.secret = reply.Result.Get("client_id").Text(), reply.Result.Get("client_secret").Text()
	// A server may register something other than what was asked for.
	c.method = cmp.Or(reply.Result.Get("token_endpoint_auth_method").Text(), c.method)
	return c, reply
}

// registerClient skips the case unless the server registers a client that authenticates as wanted.
func registerClient(t *harness.T, wanted oauthClient) oauthClient {
	if !offersMethod(t, wanted.method) {
		t.Skip("the server does not offer the client authentication %s", wanted.method)
	}
	c, reply := tryRegistering(t, wanted)
	if reply.Outcome != message.Served || c.id == "" {
		t.Skip("the registration of a client got %s; most cases can use one given with --client-id", reply)
	}
	if c.method != wanted.method {
		t.Skip("the server registers no client with the authentication %s", wanted.method)
	}
	return c
}

func givenClient(t *harness.T) oauthClient {
	access := t.Server().Auth().Access()
	c := oauthClient{t: t, id: access.ClientID, secret: access.ClientSecret, method: publicClient,
		redirectURI: access.RedirectURI}
	if c.secret != "" {
		c.method = secretMethod(t)
	}
	return c
}

// someMethod prefers a public client, as that is what MCP hosts are.
func someMethod(t *harness.T) string {
	if offersMethod(t, publicClient) {
		return publicClient
	}
	return secretMethod(t)
}

func newClient(t *harness.T) oauthClient {
	return registerClient(t, oauthClient{method: someMethod(t)})
}

func someClient(t *harness.T) oauthClient {
	if t.Server().Auth().Access().ClientID != "" {
		return givenClient(t)
	}
	if !t.AuthServer().Metadata().Result.Get("registration_endpoint").Exists() {
		t.Skip("the server offers no dynamic registration; pass --client-id and --redirect-uri")
	}
	return newClient(t)
}

// clientWith returns the user's client if it authenticates that way, and otherwise a new one.
func clientWith(t *harness.T, method string) oauthClient {
	if given := givenClient(t); given.id != "" && given.method == method {
		return given
	}
	return registerClient(t, oauthClient{method: method})
}

func (c oauthClient) audience() string {
	return cmp.Or(c.resource, c.t.Server().Auth().Access().Resource)
}

// authorization is how an authorization request ended.
type authorization struct {
	message.Reply
	// answer is the query of the redirect to the client, or nil if there was none.
	answer          url.Values
	state, verifier string
}

func (a authorization) code() string { return a.answer.Get("code") }

// refused reports whether the server has turned the request down. Any other page, and a 401, may be a login.
func (a authorization) refused() bool {
	return a.Status >= http.StatusBadRequest && a.Status != http.StatusUnauthorized
}

// fields are form parameters. As changes, an empty one removes the parameter.
type fields map[string]string

func (f fields) encode(changes fields) string {
	form := url.Values{}
	for _, set := range []fields{f, changes} {
		for name, value := range set {
			if form.Set(name, value); value == "" {
				form.Del(name)
			}
		}
	}
	return form.Encode()
}

// authorize plays the browser until the server redirects to the client or shows a page.
func (c oauthClient) authorize(what string, changes fields) authorization {
	t := c.t
	if c.redirectURI == "" {
		t.Skip("needs the redirect URI of the client; pass --redirect-uri")
	}
	a := authorization{state: cmp.Or(changes["state"], rand.Text()), verifier: oauth2.GenerateVerifier()}
	address, separator := issuerEndpoint(t, "authorization_endpoint"), "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	address += separator + fields{"response_type": "code", "client_id": c.id, "redirect_uri": c.redirectURI,
		"state": a.state, "dpop_jkt": c.thumbprint,
		"scope": t.Server().Auth().Access().Scope, "resource": c.audience(), "code_challenge_method": "S256",
		"code_challenge": oauth2.S256ChallengeFromVerifier(a.verifier)}.encode(changes)
	back, _, _ := strings.Cut(cmp.Or(changes["redirect_uri"], c.redirectURI), "?")
	// The address in a redirect is read without its dot segments.
	if parsed, err := url.Parse(back); err == nil {
		back = parsed.ResolveReference(parsed).String()
	}
	cookies, _ := cookiejar.New(nil) // It has no way to fail.
	for range maxLoginRedirects {
		asked, err := url.Parse(address)
		if err != nil {
			t.Skip("the server names an address that is not a URL; see auth-server/metadata")
		}
		request := http.Request{Header: http.Header{}}
		for _, cookie := range cookies.Cookies(asked) {
			request.AddCookie(cookie)
		}
		a.Reply = t.Server().Auth().Fetch(what, address, request.Header, "")
		cookies.SetCookies(asked, (&http.Response{Header: a.Header}).Cookies())
		next, err := asked.Parse(a.Header.Get("Location"))
		if a.Status/100 != 3 || err != nil {
			break
		}
		if address = next.String(); strings.HasPrefix(address, back) || strings.HasPrefix(address, c.redirectURI) {
			a.answer = next.Query()
			a.Body = cmp.Or(a.answer.Get("error"), "a redirect to the client")
			break
		}
	}
	if a.code() == "" && a.Outcome == message.Served {
		a.Outcome = message.Rejected
	}
	return a
}

// approved skips the case unless an ordinary request ends in a code.
func (c oauthClient) approved() authorization {
	a := c.authorize("an authorization request", nil)
	switch {
	case a.code() != "":
	case a.Status == http.StatusOK:
		c.t.Skip("the server shows a page; have it approve without asking, or pass the cookie of a logged-in user " +
			"with --header")
	default:
		c.t.Skip("an ordinary authorization request got %s; check --scope, --resource, --client-id and --redirect-uri",
			a.Reply)
	}
	return a
}

// tokenRequest authenticates the client, unless the changes do that.
func (c oauthClient) tokenRequest(changes fields) (http.Header, string) {
	header, form := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		fields{"client_id": c.id, "resource": c.audience()}
	switch c.method {
	case basicClient:
		credentials := url.QueryEscape(c.id) + ":" + url.QueryEscape(c.secret)
		header.Set("Authorization", "Basic "+c.t.Secret(base64.StdEncoding.EncodeToString([]byte(credentials))))
		delete(form, "client_id")
	case postClient:
		form["client_secret"] = c.secret
	case keyClient:
		form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
		form["client_assertion"] = c.assertion(nil)
	}
	return header, form.encode(changes)
}

func (c oauthClient) token(what string, changes fields) message.Reply {
	header, body := c.tokenRequest(changes)
	return c.t.Server().Auth().Fetch(what, issuerEndpoint(c.t, "token_endpoint"), header, body)
}

func (c oauthClient) redemption(a authorization) fields {
	return fields{"grant_type": "authorization_code", "code": a.code(), "code_verifier": a.verifier,
		"redirect_uri": c.redirectURI}
}

func (c oauthClient) redeem(what string, a authorization) message.Reply {
	return c.token(what, c.redemption(a))
}

func (c oauthClient) refresh(what string, tokens message.Reply) message.Reply {
	return c.token(what, fields{"grant_type": "refresh_token", "refresh_token": refreshTokenOf(tokens)})
}

// madeUpGrant fails as invalid_grant, and so shows that all else in a token request was taken.
func (c oauthClient) madeUpGrant() fields {
	return c.redemption(authorization{answer: url.Values{"code": {"mcp-conform-no-such-code"}},
		verifier: oauth2.GenerateVerifier()})
}

func givesToken(reply message.Reply) bool { return reply.Result.Get("access_token").Text() != "" }

func refreshTokenOf(reply message.Reply) string { return reply.Result.Get("refresh_token").Text() }

func oauthError(reply message.Reply) string { return reply.Result.Get("error").Text() }

// granted skips the case unless a code can be redeemed, which is the finding of auth-server/code-flow.
func (c oauthClient) granted(a authorization) message.Reply {
	reply := c.redeem("a token request", a)
	if !givesToken(reply) {
		c.t.Skip("an ordinary token request got %s; see auth-server/code-flow", reply)
	}
	return reply
}

func (c oauthClient) refreshable() message.Reply {
	tokens := c.granted(c.approved())
	if refreshTokenOf(tokens) == "" {
		c.t.Skip("the server gave no refresh token; it may want --scope with offline_access")
	}
	return tokens
}
