package client

import (
	"crypto/rand"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/listen"
)

// maxGrants is how many token requests one issuer grants.
const maxGrants = 25

// scriptedIssuer is an authorization server of a fixture. It grants whatever it is asked for.
type scriptedIssuer struct {
	web     *router
	server  *protectedServer
	user    *scriptedUser
	secrets *secretStore

	id, origin string
	metadata   object
	// metadataURL is the first place at which a client looks.
	metadataURL string
	// grant changes each token response.
	grant func(object)
	// refuses may answer a token request itself, and reports whether it has.
	refuses func(*httpRequest) bool

	// clientID and clientSecret are what a registration gets, the secret only if it is not for a public client.
	clientID, clientSecret string
	// authMethod, if set, is what a registration gets, whichever it has asked for.
	authMethod string
	// granted holds each token response.
	granted []object
}

// newIssuer opens an issuer on an origin of its own. Its identifier ends in the path.
func (f *oauthFixture) newIssuer(authority *listen.Authority, path string) *scriptedIssuer {
	origin := f.client.Site(tlsUnder(authority), f.web.route)
	i := &scriptedIssuer{web: f.web, server: f.server, user: f.user, secrets: f.secrets,
		id: origin + path, origin: origin, metadataURL: origin + oauthWellKnown + path,
		clientID: "client-" + rand.Text()[:8], clientSecret: f.secrets.mint()}
	i.metadata = object{
		"issuer": i.id, "authorization_endpoint": i.url("/authorize"), "token_endpoint": i.url("/token"),
		"registration_endpoint": i.url("/register"), "jwks_uri": i.url("/jwks"),
		"response_types_supported":              []string{"code"},
		"grant_types_supported":                 []string{"authorization_code", "refresh_token", "client_credentials"},
		"code_challenge_methods_supported":      []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic", "client_secret_post"},
		// OpenID Connect Discovery requires these two.
		"subject_types_supported": []string{"public"}, "id_token_signing_alg_values_supported": []string{"RS256"},
		issDeclared: true, readsDocuments: true,
	}
	f.issuers[origin] = i
	f.web.publish(i.metadataURL, i.metadata)
	f.web.publish(i.url("/jwks"), object{"keys": []object{}})
	if f.t.Driver().PlaysScenarios() {
		f.web.routes[i.url("/authorize")] = f.user.serveLoginPage
	}
	f.web.routes[i.url("/register")] = i.register
	f.web.routes[i.url("/token")] = i.serveToken
	return i
}

// url returns that of an endpoint. None is at the path that a client would guess without the metadata.
func (i *scriptedIssuer) url(endpoint string) string { return i.origin + "/oauth2/v1" + endpoint }

func (i *scriptedIssuer) register(req *httpRequest) {
	var registered object
	if json.Unmarshal(req.Body, &registered) != nil || registered == nil {
		answerJSON(req, http.StatusBadRequest, object{"error": "invalid_client_metadata"})
		return
	}
	if i.authMethod != "" {
		registered["token_endpoint_auth_method"] = i.authMethod
	}
	if registered["client_id"] = i.clientID; registered["token_endpoint_auth_method"] != "none" {
		registered["client_secret"], registered["client_secret_expires_at"] = i.clientSecret, 0
	}
	answerJSON(req, http.StatusCreated, registered)
}

func (i *scriptedIssuer) serveToken(req *httpRequest) {
	switch {
	case len(i.granted) == maxGrants:
		refuseGrant(req)
	case i.refuses == nil || !i.refuses(req):
		answerJSON(req, http.StatusOK, i.mint())
	}
}

func refuseGrant(req *httpRequest) bool {
	answerJSON(req, http.StatusBadRequest, object{"error": "invalid_grant"})
	return true
}

// mint returns a token response whose access token the server takes.
func (i *scriptedIssuer) mint() object {
	access := i.secrets.mint()
	i.server.accept(access)
	response := object{"access_token": access, "token_type": "Bearer", "expires_in": 3600,
		"refresh_token": i.secrets.mint()}
	if login := i.user.lastRequest(); login.Has("scope") {
		response["scope"] = login.Get("scope")
	}
	if i.grant != nil {
		i.grant(response)
	}
	i.granted = append(i.granted, response)
	return response
}

// tokenRequests returns those with a grant type, or with "" all of them.
func (i *scriptedIssuer) tokenRequests(grantType string) (requests []*httpRequest) {
	for _, req := range i.web.requestsTo(i.url("/token")) {
		if grantType == "" || formIn(req).Get("grant_type") == grantType {
			requests = append(requests, req)
		}
	}
	return requests
}

func formIn(req *httpRequest) url.Values {
	form, _ := url.ParseQuery(string(req.Body)) // The pairs that can be read will do.
	return form
}
