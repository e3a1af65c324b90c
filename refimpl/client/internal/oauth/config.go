// Package oauth gets access tokens for the reference client, as the authorization pages of MCP describe.
package oauth

import (
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/loopback"
)

// Config has the fields of client.OAuth, which describes them.
type Config struct {
	Authorize         func(ctx context.Context, page string) (arrival string, err error)
	RedirectURI       string
	ClientID, Secret  string
	Key               crypto.Signer
	Issuer            string
	MetadataURL       string
	Provider          *IdentityProvider
	Workload          func(context.Context) (string, error)
	DPoP              bool
	RootCAs           *x509.CertPool
	AllowLoopbackHTTP bool
}

// Check reports a Config that cannot work, or that would be unsafe.
func (c Config) Check() error {
	switch confidential := c.Secret != "" || c.Key != nil; {
	case c.ClientID == "" && confidential:
		return errors.New("the OAuth credentials have no client id")
	case c.Authorize != nil && (c.Provider != nil || c.Workload != nil), c.Provider != nil && c.Workload != nil:
		return errors.New("OAuth takes only one of Authorize, Provider and Workload")
	case c.Provider != nil:
		if _, err := safeURL(c.Provider.TokenEndpoint, c.AllowLoopbackHTTP); err != nil {
			return fmt.Errorf("the identity provider's token endpoint %w", err)
		} else if c.Provider.IDToken == nil || c.ClientID == "" {
			return errors.New("an identity provider's grant needs an ID token, and a client id for the issuer")
		}
		return nil
	case c.Authorize == nil && c.Workload == nil && !confidential:
		return errors.New("OAuth needs Authorize, Provider, Workload, or a client id with a secret or a key")
	case c.Authorize == nil:
		return nil
	}
	if _, err := safeURL(c.RedirectURI, true); err != nil {
		return fmt.Errorf("the redirect URI %w", err)
	}
	if document, err := safeURL(c.MetadataURL, false); c.MetadataURL != "" && (err != nil || len(document.Path) < 2) {
		return errors.New("the client's metadata URL must be an https URL with a path")
	}
	return nil
}

// safeURL parses a URL that may be fetched, or opened in a browser. Its errors follow the name of the URL.
func safeURL(text string, loopbackHTTP bool) (*url.URL, error) {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.User != nil ||
		strings.ContainsFunc(text, func(r rune) bool { return r == '#' || unicode.IsSpace(r) || unicode.IsControl(r) }):
		return nil, errors.New("is missing or malformed")
	case parsed.Scheme == "https", parsed.Scheme == "http" && loopbackHTTP && loopback.Host(parsed.Hostname()):
		return parsed, nil
	}
	return nil, errors.New("is not https")
}
