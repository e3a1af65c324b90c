package harness

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/harness/internal/oauth"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const (
	// issuerEnvVar tells a launched target which issuer to trust, when that is the harness.
	issuerEnvVar   = "MCP_CONFORM_ISSUER"
	mintedLifetime = time.Hour
)

// Access says how the harness gets tokens for a protected server, or which client it is to an authorization server.
// A token that the user holds already goes in the Authorization line of the target's Header instead.
type Access struct {
	// ClientID and ClientSecret give tokens by client credentials, unless Login is set.
	ClientID, ClientSecret string
	// Login is told the URL at which the user approves the harness in a browser.
	Login       func(address string)
	RedirectURI string
	// Issuer replaces the authorization server that the target names.
	Issuer string
	// ActAsIssuer is an http URL at which the harness is the issuer that the target trusts. Port 0 picks a free one.
	ActAsIssuer string
	// Scope replaces the scopes that the target asks for.
	Scope string
	// Resource is the MCP server that an authorization server under test is asked to give tokens for.
	Resource string
	// OtherToken belongs to a second principal.
	OtherToken string
	// AllowOrigins lists where, besides its own origin, a URL from the target may lead. A port may be *.
	AllowOrigins []string
}

func (a Access) getsTokens() bool { return a.ActAsIssuer != "" || a.Login != nil || a.ClientID != "" }

// keyring holds the credentials of a run.
type keyring struct {
	issuer *oauth.Issuer
	// passes maps each *target.Instance to its *pass, as copies on different ports are different audiences.
	passes sync.Map
	// login outlives a restart of the target, so that the user is asked once.
	login *oauth.Tokens
}

// pass is what gets the harness into one instance of the target.
type pass struct {
	resource, scope string
	tokens          *oauth.Tokens
}

func (b *bench) openKeyring() (err error) {
	b.secrets.Add(b.Access.ClientSecret)
	b.secrets.Add(b.Access.OtherToken)
	if b.Access.Login != nil && strings.Contains(b.Target.URL, target.PortMark) {
		return fmt.Errorf("--login gives a token for one URL, so give a port in place of %s", target.PortMark)
	}
	if b.Access.ActAsIssuer != "" {
		if b.keys.issuer, err = oauth.NewIssuer(b.Access.ActAsIssuer); err != nil {
			return fmt.Errorf("--act-as-issuer: %w", err)
		}
	}
	return nil
}

func (k *keyring) close() {
	if k.issuer != nil {
		k.issuer.Close()
	}
}

// environment adds to what a launched target is told.
func (k *keyring) environment(entries ...string) []string {
	if k.issuer == nil {
		return entries
	}
	return append(entries, issuerEnvVar+"="+k.issuer.Name)
}

// pass returns nil where the harness gets no tokens by itself.
func (t *T) pass() *pass {
	b := t.bench
	if b.Role != ServerRole || !b.Access.getsTokens() {
		return nil
	}
	if known, ok := b.keys.passes.Load(t.lane.instance); ok {
		return known.(*pass)
	}
	p, err := t.newPass()
	if err != nil {
		t.Block("the harness got no token: %v", err)
	}
	b.keys.passes.Store(t.lane.instance, p)
	return p
}

func (t *T) newPass() (*pass, error) {
	b, challenge := t.bench, t.knock().Challenge()
	p := &pass{resource: t.Resource().String()}
	var metadata Reply
	var notFollowed error
	if !t.overGRPC() {
		metadata, notFollowed = t.findDocument(oauth.ResourceMetadataURLs(t.Resource(), challenge))
	}
	var supported []string
	for _, scope := range metadata.Result.Get("scopes_supported").Items() {
		supported = append(supported, scope.Text())
	}
	p.scope = cmp.Or(b.Access.Scope, challenge["scope"], strings.Join(supported, " "))
	// The target must not get a real token that is good for another server. One that the harness signs is good for none.
	if named := metadata.Result.Get("resource").Text(); named != "" && (b.keys.issuer != nil || oauth.Covers(named, t.Resource())) {
		p.resource = named
	}
	if b.keys.issuer != nil {
		p.tokens = oauth.NewTokens(func() (*oauth2.Token, error) {
			token, err := b.mint(p, nil)
			return &oauth2.Token{AccessToken: token, Expiry: time.Now().Add(mintedLifetime)}, err
		})
		return p, nil
	}
	if p.tokens = b.keys.login; p.tokens != nil {
		return p, nil
	}
	issuer := cmp.Or(b.Access.Issuer, metadata.Result.Get("authorization_servers").At(0).Text())
	if issuer == "" {
		return nil, cmp.Or(notFollowed, errors.New("the server names no authorization server; pass --issuer URL"))
	}
	grant := oauth.Grant{Web: t.web(), ClientID: b.Access.ClientID, ClientSecret: b.Access.ClientSecret, Resource: p.resource, Scope: p.scope}
	var err error
	if grant.Issuer, err = t.describeIssuer(issuer); err != nil {
		return nil, err
	}
	if b.Access.Login == nil {
		p.tokens = grant.ClientCredentials(t.ctx)
		return p, nil
	}
	p.tokens, err = grant.Login(t.ctx, b.Access.RedirectURI, func(address string) { b.Access.Login(b.secrets.HideKnown(address)) })
	b.keys.login = p.tokens
	return p, err
}

func (t *T) describeIssuer(issuer string) (metadata oauth.Metadata, err error) {
	location, err := url.Parse(issuer)
	if err != nil {
		return metadata, err
	}
	reply, err := t.findDocument(oauth.IssuerMetadataURLs(location))
	switch {
	case err != nil:
		return metadata, err
	case reply.Outcome != Served:
		return metadata, fmt.Errorf("%s got %s", reply.sent, reply)
	case reply.Result.Get("issuer").Text() != issuer:
		return metadata, fmt.Errorf("in the metadata of %s, %s", issuer, reply.Result.Get("issuer"))
	}
	err = json.Unmarshal(reply.Result.Raw, &metadata)
	return metadata, err
}

func (b *bench) mint(p *pass, changes Object) (string, error) {
	// A server whose clock is a little behind must not find the token issued in its future.
	issued := time.Now().Add(-time.Minute)
	claims := Object{"iss": b.keys.issuer.Name, "sub": "mcp-conform-user", "aud": p.resource, "client_id": "mcp-conform",
		"scope": p.scope, "iat": issued.Unix(), "exp": time.Now().Add(mintedLifetime).Unix(), "jti": rand.Text()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil || value == "" })
	token, err := b.keys.issuer.Sign(claims)
	b.secrets.Add(token)
	return token, err
}

// Access returns what the user has said about credentials. ActAsIssuer holds the port that the harness got.
func (t *T) Access() Access {
	access := t.bench.Access
	if issuer := t.bench.keys.issuer; issuer != nil {
		access.ActAsIssuer = issuer.Name
	}
	return access
}

// Token returns the run's access token, or "" if it has none.
func (t *T) Token() string {
	p := t.pass()
	if p == nil {
		return t.bench.givenToken()
	}
	token, err := p.tokens.Current()
	if err != nil {
		t.Block("the harness got no token: %v", err)
	}
	return token
}

func (o Options) givenToken() string {
	if scheme, token, _ := strings.Cut(o.Target.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// OtherToken returns a token of a second principal, for a case that needs TwoPrincipals.
func (t *T) OtherToken() string {
	if t.bench.Access.OtherToken != "" {
		return t.bench.Access.OtherToken
	}
	return t.Mint(Object{"sub": "mcp-conform-other-user"})
}

// Mint signs a token that is valid but for the changed claims, for a case that needs OwnIssuer. A nil removes a claim.
func (t *T) Mint(changes Object) string {
	token, err := t.bench.mint(t.pass(), changes)
	if err != nil {
		panic(err)
	}
	return token
}
