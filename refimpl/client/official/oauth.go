package official

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/pemkey"
)

const (
	// The suite expects this client id, and fetches nothing from it.
	metadataURL = "https://conformance-test.local/client-metadata.json"
	// Nothing listens here: consent returns the redirect without following it.
	redirectURI    = "http://127.0.0.1/callback"
	consentTimeout = 30 * time.Second
)

func oauthFor(scenario string) (*client.OAuth, error) {
	var told struct {
		ClientID         string `json:"client_id"`
		Secret           string `json:"client_secret"`
		Key              string `json:"private_key_pem"`
		Issuer           string `json:"issuer"`
		Workload         string `json:"valid_jwt"`
		ProviderEndpoint string `json:"idp_token_endpoint"`
		ProviderClientID string `json:"idp_client_id"`
		IDToken          string `json:"idp_id_token"`
	}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(contextVariable), "{}")), &told); err != nil {
		return nil, fmt.Errorf("%s: %w", contextVariable, err)
	}
	key, err := pemkey.Parse(told.Key)
	config := &client.OAuth{ClientID: told.ClientID, Secret: told.Secret, Key: key, Issuer: told.Issuer,
		AllowLoopbackHTTP: true, DPoP: strings.HasPrefix(scenario, "auth/dpop")}
	switch {
	case told.Workload != "":
		config.Workload = client.FixedToken(told.Workload)
	case told.IDToken != "":
		config.Provider = &client.IdentityProvider{TokenEndpoint: told.ProviderEndpoint, ClientID: told.ProviderClientID,
			IDToken: client.FixedToken(told.IDToken)}
	case !strings.HasPrefix(scenario, "auth/client-credentials-"):
		config.Authorize, config.RedirectURI, config.MetadataURL = consent, redirectURI, metadataURL
	}
	return config, err
}

// consent plays the browser at an issuer that approves at once.
func consent(ctx context.Context, page string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, consentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	return response.Header.Get("Location"), response.Body.Close()
}
