package driver

import (
	"context"
	"errors"
	"time"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/pemkey"
)

// redirectWait covers the moment between an authorize event and the client's wait for its answer.
const redirectWait = 5 * time.Second

// authorization is the member oauth of connect.
type authorization struct {
	RedirectURI string `json:"redirectUri"`
	ClientID    string `json:"clientId"`
	Secret      string `json:"clientSecret"`
	PrivateKey  string `json:"privateKey"`
	Issuer      string `json:"issuer"`
	MetadataURL string `json:"metadataUrl"`
	DPoP        bool   `json:"dpop"`
	Workload    string `json:"workloadToken"`
	Provider    *struct {
		TokenEndpoint string `json:"tokenEndpoint"`
		ClientID      string `json:"clientId"`
		IDToken       string `json:"idToken"`
	} `json:"identityProvider"`
}

func (d *driver) authorize(options *client.Options, given *authorization) error {
	if given == nil {
		return nil
	}
	key, err := pemkey.Parse(given.PrivateKey)
	options.Token, options.OAuth = nil, &client.OAuth{RedirectURI: given.RedirectURI, MetadataURL: given.MetadataURL,
		ClientID: given.ClientID, Secret: given.Secret, Key: key, Issuer: given.Issuer, DPoP: given.DPoP}
	if given.Workload != "" {
		options.OAuth.Workload = client.FixedToken(given.Workload)
	}
	if provider := given.Provider; provider != nil {
		options.OAuth.Provider = &client.IdentityProvider{TokenEndpoint: provider.TokenEndpoint,
			ClientID: provider.ClientID, IDToken: client.FixedToken(provider.IDToken)}
	}
	if given.RedirectURI != "" {
		options.OAuth.Authorize = d.browse
	}
	return err
}

// browse leaves the part of the user and the browser to the harness.
func (d *driver) browse(ctx context.Context, page string) (string, error) {
	d.print(line{Event: "authorize", URL: page})
	select {
	case arrival := <-d.arrivals:
		return arrival, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (d *driver) redirect(ctx context.Context, arrival string) error {
	select {
	case d.arrivals <- arrival:
		return nil
	case <-time.After(redirectWait):
		return errors.New("the client is not waiting for a redirect")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
