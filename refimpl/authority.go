package refimpl

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/auth/bearer"
	"github.com/mcp-conform/mcp-conform/refimpl/auth/issuer"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
)

// issuerEnvVar is how the harness tells a target that it launches which issuer to trust.
const issuerEnvVar = "MCP_CONFORM_ISSUER"

// authorityEnvVar holds the PEM of the authority under which the harness serves client ID metadata documents.
const authorityEnvVar = "MCP_CONFORM_CA"

var requiredScopes = []string{"mcp"}

// authority is the issuer whose tokens the endpoints take. The zero authority demands none.
type authority struct {
	name string
	keys bearer.Keys
	// serve is nil for an issuer that runs elsewhere.
	serve func(context.Context) error
}

func (a authority) guard(bound endpoint) *bearer.Guard {
	if a.keys == nil {
		return nil
	}
	return &bearer.Guard{Resource: bound.resource, Issuer: a.name, Keys: a.keys, Scopes: requiredScopes}
}

func (c Config) withAuthDefaults() (Config, error) {
	if c.IssuerURL != "" && c.TrustIssuer != "" {
		return c, errors.New("either run the test issuer or trust another one")
	}
	if c.IssuerURL == "" && len(c.URLs) > 0 {
		c.TrustIssuer = cmp.Or(c.TrustIssuer, os.Getenv(issuerEnvVar))
	}
	if c.IssuerURL != "" {
		c.TrustProvider = cmp.Or(c.TrustProvider, os.Getenv(issuerEnvVar))
	}
	if len(c.URLs) == 0 && (c.Auth || c.TrustIssuer != "") {
		c.URLs = []string{"http://127.0.0.1:0/mcp"}
	}
	if c.Auth && c.TrustIssuer == "" {
		c.IssuerURL = cmp.Or(c.IssuerURL, "http://127.0.0.1:0")
	}
	if c.TrustProvider != "" && c.IssuerURL == "" {
		return c, errors.New("only the test issuer can trust an identity provider")
	}
	return c, nil
}

func (c Config) newAuthority(
	ctx context.Context, values limits.Values, certificate tls.Certificate, endpoints []endpoint,
) (authority, error) {
	if c.IssuerURL == "" && c.TrustIssuer == "" {
		return authority{}, nil
	}
	options := issuer.Options{Scopes: requiredScopes, Limits: values, ConfirmLimits: os.Getenv(limits.EnvVar) != ""}
	for _, bound := range endpoints {
		if bound.resource == nil {
			return authority{}, fmt.Errorf("%s cannot carry an access token", bound.url)
		}
		options.Resources = append(options.Resources, bound.resource.String())
	}
	if c.TrustIssuer != "" {
		keys, err := bearer.PublishedKeys(c.TrustIssuer)
		return authority{name: c.TrustIssuer, keys: keys}, err
	}
	location, err := url.Parse(c.IssuerURL)
	if err != nil || location.Scheme != "http" && location.Scheme != "https" {
		return authority{}, fmt.Errorf("the issuer %q is not a URL such as http://127.0.0.1:9000", c.IssuerURL)
	}
	if c.TrustProvider != "" {
		options.Provider = &issuer.Provider{Name: c.TrustProvider}
		if options.Provider.Keys, err = bearer.PublishedKeys(c.TrustProvider); err != nil {
			return authority{}, err
		}
	}
	if pool := x509.NewCertPool(); pool.AppendCertsFromPEM([]byte(os.Getenv(authorityEnvVar))) {
		options.DocumentAuthority = pool
	}
	options.Key = issuer.NewKey()
	host := cmp.Or(location.Hostname(), "127.0.0.1")
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp",
		net.JoinHostPort(host, cmp.Or(location.Port(), schemes[location.Scheme].port)))
	if err != nil {
		return authority{}, fmt.Errorf("serve the issuer: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if location.Scheme == "https" {
		listener = tlsguard.NewListener(listener, certificate, values, "http/1.1")
	}
	options.URL = &url.URL{Scheme: location.Scheme, Host: net.JoinHostPort(host, port), Path: location.Path}
	own := issuer.New(options)
	handler := streamhttp.CheckOrigin(tlsguard.CloseWhenRetiring(own), streamhttp.Trusted{Hosts: []string{host}})
	return authority{options.URL.String(), own.Keys, func(ctx context.Context) error {
		return streamhttp.Serve(ctx, listener, handler, values)
	}}, nil
}
