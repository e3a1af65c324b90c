package auth

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/auth/internal/oauth"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Agent is the OAuth client of one case.
type Agent struct {
	credentials *Credentials
	t           *trial.Trial
	instance    *instance.Instance
	// refusal makes a request without a token. It is nil for a target that takes no tokens, such as an issuer.
	refusal func() message.Reply
}

// Agent returns the one for a case on that copy of the target.
func (c *Credentials) Agent(t *trial.Trial, on *instance.Instance, refusal func() message.Reply) *Agent {
	return &Agent{credentials: c, t: t, instance: on, refusal: refusal}
}

// Access returns what the user has said about credentials. ActAsIssuer holds the port that the harness got.
func (a *Agent) Access() Access {
	access := a.credentials.access
	if issuer := a.credentials.issuer; issuer != nil {
		access.ActAsIssuer = issuer.Name
	}
	return access
}

// Resource returns the target's URL as the audience of a token: on every transport its scheme is http or https.
func (a *Agent) Resource() *url.URL {
	resource := a.instance.Endpoint().HTTPURL()
	if resource.RawQuery = ""; a.t.Transport().OverGRPC() {
		resource.Path = ""
	}
	return resource
}

// Authorize returns the endpoint with the token that the harness has got for it, if it gets any.
func (a *Agent) Authorize(endpoint wire.Endpoint) wire.Endpoint {
	if a.source() != nil {
		endpoint.Header.Set("Authorization", "Bearer "+a.Token())
	}
	return endpoint
}

// Token returns the run's access token, or "" if it has none.
func (a *Agent) Token() string {
	source := a.source()
	if source == nil {
		return givenToken(a.credentials.spec)
	}
	token, err := source.tokens.Current()
	if err != nil {
		a.t.Block("the harness got no token: %v", err)
	}
	return token
}

// OtherToken returns a token of a second principal, for a case that needs TwoPrincipals.
func (a *Agent) OtherToken() string {
	if given := a.credentials.access.OtherToken; given != "" {
		return given
	}
	return a.Mint(message.Object{"sub": "mcp-conform-other-user"})
}

// Mint signs a token that is valid but for the changed claims, for a case that needs OwnIssuer. A nil removes a claim.
func (a *Agent) Mint(changes message.Object) string {
	token, err := a.credentials.mint(a.source(), changes)
	if err != nil {
		panic(err)
	}
	return token
}

// Sign returns a JWT of that typ from the harness's own issuer, which the run must have. A nil removes a claim.
func (a *Agent) Sign(kind string, claims message.Object) string {
	token, err := a.credentials.sign(kind, claims)
	if err != nil {
		panic(err)
	}
	return token
}

// BoundToken returns a token that is bound to the key, for a case that needs one. It skips the case if the issuer
// gives none.
func (a *Agent) BoundToken(key dpop.Key) string {
	if a.credentials.issuer != nil {
		return a.Mint(message.Object{"cnf": message.Object{"jkt": key.Thumbprint()}})
	}
	token, err := a.source().grant.Bound(a.t.Context(), key)
	if err != nil {
		a.t.Skip("the harness got no bound token: %v", err)
	}
	return token
}

// source returns nil where the harness gets no tokens by itself.
func (a *Agent) source() *tokenSource {
	c := a.credentials
	if a.refusal == nil || !c.access.GetsTokens() {
		return nil
	}
	if known, ok := c.sources.Load(a.instance.Running()); ok {
		return known.(*tokenSource)
	}
	source, err := a.newSource(a.refusal().Challenge())
	if err != nil {
		a.t.Block("the harness got no token: %v", err)
	}
	c.sources.Store(a.instance.Running(), source)
	return source
}

func (a *Agent) newSource(challenge map[string]string) (source *tokenSource, err error) {
	c, source := a.credentials, &tokenSource{resource: a.Resource().String()}
	var metadata message.Reply
	var notFollowed error
	if !a.t.Transport().OverGRPC() {
		metadata, notFollowed = a.FindResourceMetadata(challenge)
	}
	source.scope = cmp.Or(c.access.Scope, challenge["scope"],
		strings.Join(metadata.Result.Get("scopes_supported").Texts(), " "))
	// The target must not get a real token that is good for another server. One that the harness signs is good for none.
	if named := metadata.Result.Get("resource").Text(); named != "" &&
		(c.issuer != nil || oauth.Covers(named, a.Resource())) {
		source.resource = named
	}
	issuer := cmp.Or(c.access.Issuer, metadata.Result.Get("authorization_servers").At(0).Text())
	switch {
	case c.issuer != nil:
		source.tokens = oauth.NewTokens(func() (*oauth2.Token, error) {
			token, err := c.mint(source, nil)
			return &oauth2.Token{AccessToken: token, Expiry: time.Now().Add(mintedLifetime)}, err
		})
	case c.login != nil:
		source.tokens = c.login
	case issuer == "":
		err = cmp.Or(notFollowed, errors.New("the server names no authorization server; pass --issuer URL"))
	default:
		source.tokens, err = a.tokensFrom(issuer, source)
	}
	return source, err
}

func (a *Agent) tokensFrom(issuer string, source *tokenSource) (tokens *oauth.Tokens, err error) {
	c := a.credentials
	grant := oauth.Grant{Web: a.web(), ClientID: c.access.ClientID, ClientSecret: c.access.ClientSecret,
		Resource: source.resource, Scope: source.scope}
	if grant.Issuer, err = a.describeIssuer(issuer); err != nil {
		return nil, err
	}
	// The tokens outlive the case, and so its budget.
	ctx := a.t.RunContext()
	if c.access.Login == nil {
		source.grant = &grant
		return grant.ClientCredentials(ctx), nil
	}
	c.login, err = grant.Login(ctx, c.access.RedirectURI,
		func(address string) { c.access.Login(c.secrets.HideKnown(address)) })
	return c.login, err
}

func (a *Agent) describeIssuer(issuer string) (metadata oauth.Metadata, err error) {
	location, err := url.Parse(issuer)
	if err != nil {
		return metadata, err
	}
	reply, err := a.FindIssuerMetadata(location)
	switch {
	case err != nil:
		return metadata, err
	case reply.Outcome != message.Served:
		return metadata, fmt.Errorf("%s got %s", reply.Sent, reply)
	case reply.Result.Get("issuer").Text() != issuer:
		return metadata, fmt.Errorf("in the metadata of %s, %s", issuer, reply.Result.Get("issuer"))
	}
	err = json.Unmarshal(reply.Result.Raw, &metadata)
	return metadata, err
}
