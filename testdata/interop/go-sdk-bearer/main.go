// Command go-sdk-bearer is a server of the official Go SDK behind that SDK's bearer middleware.
// It takes a port, and trusts the issuer in MCP_CONFORM_ISSUER.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const metadataPath = "/.well-known/oauth-protected-resource/mcp"

func main() {
	address, issuer, scopes := "127.0.0.1:"+os.Args[1], os.Getenv("MCP_CONFORM_ISSUER"), []string{"mcp"}
	resource := "http://" + address + "/mcp"
	server := mcp.NewServer(&mcp.Implementation{Name: "go-sdk-bearer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "test_simple_text", Description: "Returns a text."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
		})
	guard := auth.RequireBearerToken(verifier(issuer, resource),
		&auth.RequireBearerTokenOptions{ResourceMetadataURL: "http://" + address + metadataPath, Scopes: scopes})
	http.Handle("/mcp", guard(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	http.Handle(metadataPath, auth.ProtectedResourceMetadataHandler(
		&oauthex.ProtectedResourceMetadata{Resource: resource, AuthorizationServers: []string{issuer},
			ScopesSupported: scopes}))
	log.Fatal(http.ListenAndServe(address, nil))
}

// verifier leaves expiry and scopes to the middleware, so that those verdicts are about the SDK.
func verifier(issuer, resource string) auth.TokenVerifier {
	published := sync.OnceValues(func() (keys jose.JSONWebKeySet, err error) {
		response, err := http.Get(issuer + "/jwks")
		if err != nil {
			return keys, err
		}
		defer func() { _ = response.Body.Close() }()
		err = json.NewDecoder(response.Body).Decode(&keys)
		return keys, err
	})
	return func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		keys, err := published()
		if err != nil {
			return nil, err
		}
		var claims struct {
			jwt.Claims
			Scope string `json:"scope"`
		}
		signed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256})
		if err != nil || signed.Claims(keys, &claims) != nil || claims.Issuer != issuer ||
			!claims.Audience.Contains(resource) {
			return nil, fmt.Errorf("%w: not for this server", auth.ErrInvalidToken)
		}
		return &auth.TokenInfo{Scopes: strings.Fields(claims.Scope), Expiration: claims.Expiry.Time(),
			UserID: claims.Subject}, nil
	}
}
