package auth

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/auth/internal/oauth"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const (
	// issuerEnvVar tells a launched target which issuer to trust, when that is the harness.
	issuerEnvVar   = "MCP_CONFORM_ISSUER"
	mintedLifetime = time.Hour
)

// Credentials are those of one run.
type Credentials struct {
	access  Access
	spec    target.Spec
	secrets *secret.Set
	issuer  *oauth.Issuer
	// sources maps each *target.Instance to its *tokenSource, as copies on different ports are different audiences.
	sources sync.Map
	// login outlives a restart of the target, so that the user is asked once.
	login *oauth.Tokens
}

// tokenSource gets the harness into one copy of the target.
type tokenSource struct {
	resource, scope string
	tokens          *oauth.Tokens
	// grant is set where the tokens come from client credentials.
	grant *oauth.Grant
}

// Open starts the harness's own issuer, if the user has asked for one.
func Open(access Access, spec target.Spec, secrets *secret.Set) (c *Credentials, err error) {
	secrets.Add(access.ClientSecret)
	secrets.Add(access.OtherToken)
	if access.Login != nil && strings.Contains(spec.URL, target.PortMark) {
		return nil, fmt.Errorf("--login gives a token for one URL, so give a port in place of %s", target.PortMark)
	}
	c = &Credentials{access: access, spec: spec, secrets: secrets}
	if access.ActAsIssuer != "" {
		if c.issuer, err = oauth.NewIssuer(access.ActAsIssuer); err != nil {
			return nil, fmt.Errorf("--act-as-issuer: %w", err)
		}
	}
	return c, nil
}

// Close ends the harness's issuer.
func (c *Credentials) Close() {
	if c.issuer != nil {
		c.issuer.Close()
	}
}

// HasToken reports whether the run has a token, or can get one.
func (c *Credentials) HasToken() bool { return c.access.HasToken(c.spec) }

// GetsTokens is that of the Access.
func (c *Credentials) GetsTokens() bool { return c.access.GetsTokens() }

// Environment returns the entries that a launched target is told.
func (c *Credentials) Environment() []string {
	if c.issuer == nil {
		return nil
	}
	return []string{issuerEnvVar + "=" + c.issuer.Name}
}

func (c *Credentials) mint(source *tokenSource, changes message.Object) (string, error) {
	// A server whose clock is a little behind must not find the token issued in its future.
	issued := time.Now().Add(-time.Minute)
	claims := message.Object{"iss": c.issuer.Name, "sub": "mcp-conform-user", "aud": source.resource,
		"client_id": "mcp-conform", "scope": source.scope, "iat": issued.Unix(),
		"exp": time.Now().Add(mintedLifetime).Unix(), "jti": rand.Text()}
	maps.Copy(claims, changes)
	return c.sign("at+jwt", claims)
}

// sign leaves out the claims that are nil or empty.
func (c *Credentials) sign(kind string, claims message.Object) (string, error) {
	claims = maps.Clone(claims)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil || value == "" })
	token, err := c.issuer.Sign(kind, claims)
	c.secrets.Add(token)
	return token, err
}
