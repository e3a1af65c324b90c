// Package auth gets the tokens that a run needs, signs them where the harness is the trusted issuer, and fetches
// metadata. It makes plain HTTP requests, to the target's origin and to those that the user allows, and opens no
// MCP session: the end that plays the client hands it the server's challenge.
package auth

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

// HowToAuthorize names the flags that give a run its tokens.
const HowToAuthorize = "pass --header 'Authorization: Bearer ${TOKEN}', --client-id with --client-secret, " +
	"--login or --act-as-issuer"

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

// GetsTokens reports whether the harness gets tokens by itself, by OAuth.
func (a Access) GetsTokens() bool { return a.ActAsIssuer != "" || a.Login != nil || a.ClientID != "" }

// HasToken reports whether a run on the target has a token, or can get one.
func (a Access) HasToken(spec target.Spec) bool { return a.GetsTokens() || givenToken(spec) != "" }

func givenToken(spec target.Spec) string {
	if scheme, token, _ := strings.Cut(spec.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Need is what a case needs of a server's protection and of the harness's credentials.
type Need int

// The needs. Each but AnyToken is met only by a server that turns down a request without a token.
const (
	// Protection needs no credentials.
	Protection Need = iota + 1
	// AnyToken needs a token.
	AnyToken
	// ValidToken needs a token, and a server that demands one.
	ValidToken
	// TwoPrincipals also needs the token of someone else.
	TwoPrincipals
	// OwnIssuer needs a server that trusts the harness as its issuer.
	OwnIssuer
	// BoundToken needs a way to get a token that is bound to a key of the case.
	BoundToken
)

// String words the need for a list of cases.
func (n Need) String() string {
	return [...]string{"", "a protected server", "a token", "a protected server and a token",
		"a protected server and tokens of two principals", "a protected server that trusts --act-as-issuer",
		"a protected server that declares DPoP, and --act-as-issuer or --client-secret"}[n]
}

// Unmet says why the user's credentials do not meet the need, with the way to meet it, or returns "".
func (n Need) Unmet(access Access, spec target.Spec) string {
	switch {
	case n == BoundToken && access.ActAsIssuer == "" && (access.ClientID == "" || access.Login != nil):
		return "needs a DPoP-bound token; pass --act-as-issuer, or --client-id with --client-secret"
	case n > Protection && !access.HasToken(spec):
		return "needs a token for a protected server; " + HowToAuthorize
	case n == TwoPrincipals && access.OtherToken == "" && access.ActAsIssuer == "":
		return "needs a second principal; pass --other-token or --act-as-issuer"
	case n == OwnIssuer && access.ActAsIssuer == "":
		return "needs a token that only the issuer can make; have the server trust the harness, and pass --act-as-issuer URL"
	}
	return ""
}
