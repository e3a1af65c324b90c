package oauth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

const (
	// maxScopeBytes bounds the scopes that step-ups gather.
	maxScopeBytes = 8 << 10
	// renewalMargin is how long before its expiry a token is renewed; for a short-lived one, half its life.
	renewalMargin = 30 * time.Second
)

// Authorizer holds the token for one server. It is safe for concurrent use.
type Authorizer struct {
	config Config
	server Server
	web    *http.Client
	// toServer and toIssuer are nil without DPoP. They have one key, and each the nonce of its party.
	toServer, toIssuer *Prover

	// busy is a lock on the fields below whose wait a context can end. Only current may be read without it.
	busy    chan struct{}
	current atomic.Pointer[grant]
	// registered is the last dynamic registration.
	registered identity
}

// Server is the MCP server that tokens are for.
type Server struct {
	// URL has the scheme of its transport.
	URL *url.URL
	// OwnIssuer lets the server's origin be its issuer if it has no resource metadata, as revision 2025-03-26 has it.
	OwnIssuer bool
	// ClientName is the name under which the client registers.
	ClientName string
	// Logger hears of each challenge that is answered, and of no secret.
	Logger *slog.Logger
}

// grant is a token with all that it takes to renew it. It never changes.
type grant struct {
	authority
	client identity
	// scopes are those that were asked for.
	scopes          []string
	access, refresh string
	// renewAt is zero if the token is used until the server refuses it.
	renewAt time.Time
}

// New returns an authorizer with no token. Each request through the transport has that much time.
func New(config Config, server Server, transport http.RoundTripper, timeout time.Duration) (*Authorizer, error) {
	// A redirect could lead credentials to another host, or any request to plain http.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	a := &Authorizer{config: config, server: server, busy: make(chan struct{}, 1),
		web: &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: stay}}
	a.current.Store(new(grant))
	if config.DPoP {
		key, err := dpop.NewKey()
		if err != nil {
			return nil, err
		}
		a.toServer, a.toIssuer = &Prover{key: key}, &Prover{key: key}
	}
	return a, nil
}

// Prover returns that of the requests to the server.
func (a *Authorizer) Prover() *Prover { return a.toServer }

// Token returns the access token, or "" before the first challenge. It renews one that is about to expire if that
// needs no user, and otherwise leaves it to the server to refuse.
func (a *Authorizer) Token(ctx context.Context) (string, error) {
	held := a.current.Load()
	if held.renewAt.IsZero() || time.Now().Before(held.renewAt) {
		return held.access, nil
	}
	select {
	case a.busy <- struct{}{}:
		defer func() { <-a.busy }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if a.current.Load() == held && a.renew(ctx, *held) != nil {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		kept := *held
		kept.renewAt = time.Time{}
		a.current.Store(&kept)
	}
	return a.current.Load().access, nil
}

// Answer gets a token in place of one that met a challenge. With mayRenew it tries the refresh token before the user.
func (a *Authorizer) Answer(ctx context.Context, challenge Challenge, refused string, mayRenew bool) error {
	select {
	case a.busy <- struct{}{}:
		defer func() { <-a.busy }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	held := a.current.Load()
	if held.access != refused || challenge.Nonce && refused != "" {
		return nil // Another call has replaced the token, or the next proof has the nonce.
	}
	found, err := a.discover(ctx, challenge.MetadataURL)
	if err != nil {
		return err
	}
	a.server.Logger.Debug("answering a challenge", "step-up", challenge.StepUp)
	if found.Issuer != held.Issuer || found.resource != held.resource {
		held = new(grant)
		a.current.Store(held)
	}
	next := grant{authority: found, client: held.client, scopes: union(held.scopes, challenge.Scopes),
		refresh: held.refresh}
	if held.access != "" && len(next.scopes) == len(held.scopes) {
		if challenge.StepUp {
			return errors.New("the server wants no scope that has not been asked for already")
		}
		if mayRenew && next.refresh != "" && a.renew(ctx, next) == nil {
			return nil
		}
	}
	if len(next.scopes) == 0 {
		next.scopes = union(nil, found.resourceScopes)
	}
	if len(strings.Join(next.scopes, " ")) > maxScopeBytes {
		return fmt.Errorf("the scopes that the server wants are over %d bytes", maxScopeBytes)
	}
	return a.obtain(ctx, next)
}

func (a *Authorizer) obtain(ctx context.Context, next grant) (err error) {
	if a.config.Authorize != nil && !slices.Contains(next.ChallengeMethods, "S256") {
		return errors.New("the issuer does not declare PKCE with S256")
	}
	if a.config.DPoP && !slices.Contains(next.ProofAlgorithms, "ES256") {
		return errors.New("the issuer does not declare DPoP with ES256")
	}
	if next.client, err = a.identify(ctx, next.metadata); err != nil {
		return err
	}
	if next.refresh = ""; a.config.Authorize == nil {
		return a.renew(ctx, next)
	}
	form, err := a.login(ctx, next)
	if err != nil {
		return err
	}
	return a.redeem(ctx, next, form)
}

// union adds scopes to a list that has no duplicates.
func union(scopes, more []string) []string {
	scopes = slices.Clone(scopes)
	known := map[string]bool{}
	for _, scope := range scopes {
		known[scope] = true
	}
	for _, scope := range more {
		if !known[scope] {
			known[scope], scopes = true, append(scopes, scope)
		}
	}
	return scopes
}
