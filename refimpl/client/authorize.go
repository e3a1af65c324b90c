package client

import (
	"cmp"
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/oauth"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// maxChallenges is how many challenges one request may answer.
const maxChallenges = 3

// OAuth says how a client gets its access tokens. With Authorize or Provider it acts for a user. Otherwise it acts for
// itself, as a Workload or by the client credentials grant.
type OAuth struct {
	// Authorize takes the user to a page, and returns the URL under RedirectURI at which the browser arrives.
	Authorize func(ctx context.Context, page string) (arrival string, err error)
	// RedirectURI is an https URL, or an http one on a loopback host.
	RedirectURI string

	// ClientID is that of a client that is registered already. A confidential one has a Secret or a Key.
	ClientID, Secret string
	// Key signs private_key_jwt assertions: an *ecdsa.PrivateKey, *rsa.PrivateKey or ed25519.PrivateKey.
	Key crypto.Signer
	// Issuer is the only one that gets these credentials. If it is empty, that is the first one that the server names.
	// A gRPC server has no metadata of its own to name one in.
	Issuer string
	// MetadataURL is that of the client's ID metadata document. Without a ClientID it goes before dynamic registration.
	MetadataURL string

	// Provider gives the grants, by enterprise-managed authorization. The client needs a ClientID.
	Provider *IdentityProvider
	// Workload returns the JWT that the client's platform has given it. It goes only to an issuer in its audience.
	Workload func(context.Context) (string, error)
	// DPoP binds each token to a key of this client, and refuses an issuer that will not. gRPC cannot carry it.
	DPoP bool

	// RootCAs, if set, is all that is trusted for metadata, registration and tokens. By default Options.TLS decides.
	RootCAs *x509.CertPool
	// AllowLoopbackHTTP admits plain http for metadata and endpoints on a loopback host.
	AllowLoopbackHTTP bool
}

// IdentityProvider is where a company's user has signed in.
type IdentityProvider = oauth.IdentityProvider

// FixedToken is a source of a token that never changes.
func FixedToken(token string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return token, nil }
}

// startOAuth makes an authorizer the source of the client's tokens.
func (c *Client) startOAuth() (err error) {
	options := &c.options
	config := oauth.Config(*options.OAuth)
	if options.Token != nil || c.endpoint == nil || c.endpoint.Scheme == "unix" {
		return because(ErrInvalidRequest, "OAuth is for a server on the network, and takes the place of Token")
	} else if config.DPoP && strings.HasPrefix(c.endpoint.Scheme, "grpc") {
		return because(ErrInvalidRequest, "gRPC cannot carry DPoP")
	} else if err := config.Check(); err != nil {
		return because(ErrInvalidRequest, "%w", err)
	}
	// The rest of the server's policy, such as its name or a client certificate, is not for the hosts that it names.
	trust := &tls.Config{RootCAs: cmp.Or(config.RootCAs, cmp.Or(options.TLS, new(tls.Config)).RootCAs)}
	transport := c.newTransport(trust)
	context.AfterFunc(c.ctx, transport.CloseIdleConnections)
	var wrapped http.RoundTripper = transport
	if options.WrapHTTP != nil {
		wrapped = options.WrapHTTP(transport)
	}
	server := oauth.Server{URL: c.endpoint, OwnIssuer: options.Version == protocol.Version20250326,
		ClientName: options.Info.Name, Logger: options.Logger}
	if c.authorizer, err = oauth.New(config, server, wrapped, options.Limits.Duration(limits.RequestTimeout)); err != nil {
		return err
	}
	options.Token, c.prover = c.authorizer.Token, c.authorizer.Prover()
	return nil
}

// authorized runs try, which sends *token, and again with a new one after each challenge.
func (c *Client) authorized(ctx context.Context, token *string, try func() error) error {
	for answered := 0; ; answered++ {
		refusal := try()
		challenge, challenged := challengeIn(refusal, c.prover != nil)
		if c.authorizer == nil || !challenged {
			return refusal
		} else if answered == maxChallenges {
			return because(ErrAuthorization, "the server still refused after %d challenges were answered: %w", answered, refusal)
		}
		err := c.authorizer.Answer(ctx, challenge, *token, answered == 0)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return because(ErrAuthorization, "%w, after %w", err, refusal)
		}
		if *token, err = c.options.token(ctx); err != nil {
			return err
		}
	}
}

func challengeIn(err error, bound bool) (oauth.Challenge, bool) {
	refusal, ok := errors.AsType[*StatusError](err)
	if !ok || errors.Is(err, ErrAuthorization) {
		return oauth.Challenge{}, false
	}
	challenge, status := oauth.ParseChallenge(refusal.Header, bound), codes.Code(refusal.GRPC)
	forbidden := refusal.HTTP == http.StatusForbidden || status == codes.PermissionDenied
	return challenge, refusal.HTTP == http.StatusUnauthorized || status == codes.Unauthenticated ||
		forbidden && challenge.StepUp
}
