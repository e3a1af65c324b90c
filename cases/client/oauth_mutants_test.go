package client_test

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	sentToLogIn  = "the client sent the user to log in"
	redeemedCode = "the client redeemed the code"
	notGivenUp   = "the client had not given up"
	announcesIss = "authorization_response_iss_parameter_supported"
)

// The flow and its tokens.
var _ = register(
	mutant{Case: "oauth/code-flow", Fault: "guesses the token endpoint", Says: gotError, Sent: "an ordinary issuer",
		HTTP: sendsTo("/token", func(r *http.Request, body string) string {
			r.URL.Path = "/token"
			return body
		})},
	mutant{Case: "oauth/code-flow", Fault: "guesses the login page", Says: "authorization_endpoint",
		Outcomes: replace("/oauth2/v1/authorize", "/authorize")},
	mutant{Case: "oauth/pkce/s256", Fault: "takes plain", Says: `method is "plain"`,
		Outcomes: replace("method=S256", "method=plain")},
	mutant{Case: "oauth/pkce/s256", Fault: "pads the challenge", Says: "not the SHA-256",
		Outcomes: replace(`(code_challenge=[\w-]+)`, "$1%3D")},
	// The pair is the example of RFC 7636.
	mutant{Case: "oauth/pkce/s256", Fault: "has one verifier", Says: "the same code_challenge",
		Outcomes: replace(`code_challenge=[\w-]+`, "code_challenge=E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"),
		HTTP: sendsForm(func(_ *http.Request, form url.Values) {
			form.Set("code_verifier", "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk")
		})},
	mutant{Case: "oauth/pkce/undeclared", Fault: "assumes it of OpenID", Says: sentToLogIn,
		HTTP: assumes("openid-configuration", "code_challenge_methods_supported", []string{"S256"})},
	mutant{Case: "oauth/resource", Fault: "omits it at the login", Says: "the authorization request has no resource",
		Outcomes: replace(`&resource=[^&]+`, "")},
	mutant{Case: "oauth/resource", Fault: "omits it in a refresh", Says: `"refresh_token" has no resource`,
		HTTP: sendsForm(func(_ *http.Request, form url.Values) {
			if form.Has("refresh_token") {
				form.Del("resource")
			}
		})},
	mutant{Case: "oauth/bearer", Fault: "has it in the query too", Says: "in its query",
		HTTP: sendsTo("/mcp", func(r *http.Request, body string) string {
			r.URL.RawQuery = "access_token=" + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			return body
		})},
	mutant{Case: "oauth/bearer", Fault: "forgets it on DELETE", Says: "a DELETE after the login", At: legacy,
		HTTP: sendsTo("/mcp", func(r *http.Request, body string) string {
			if r.Method == http.MethodDelete {
				r.Header.Del("Authorization")
			}
			return body
		})},
	mutant{Case: "oauth/refresh/rotation", Fault: "keeps the first", Says: "newest refresh token",
		HTTP: keepsFirstRefreshToken()},
	mutant{Case: "oauth/refresh/not-issued", Fault: "sends undefined", Says: "asked for a refresh",
		HTTP: assumes("/token", "refresh_token", "undefined")},
	mutant{Case: "oauth/private-cache", Fault: "ignores the scope", Says: "the login before",
		HTTP: readsFrom("/mcp", func(_ *http.Response, body string) string {
			return strings.Replace(body, `"private"`, `"public"`, 1)
		})},
	mutant{Case: "oauth/client-credentials/secret", Fault: "sends it both ways", Says: "both Basic credentials and",
		HTTP: sendsForm(func(r *http.Request, form url.Values) {
			_, secret, _ := r.BasicAuth()
			form.Set("client_secret", secret)
		})},
	mutant{Case: "oauth/client-credentials/resource", Fault: "omits it", Says: "has no resource",
		HTTP: sendsForm(func(_ *http.Request, form url.Values) { form.Del("resource") })},
	mutant{Case: "oauth/client-credentials/private-key", Fault: "miscomputes the signature", Says: "does not verify",
		HTTP: sendsForm(func(_ *http.Request, form url.Values) {
			form.Set("client_assertion", replace(`\.[\w-]{8}([\w-]+)$`, ".AAAAAAAA$1")(form.Get("client_assertion"), nil))
		})},
)

// Discovery.
var _ = register(
	mutant{Case: "oauth/discovery/named-metadata", Fault: "ignores the challenge", Says: "at the well-known URL",
		HTTP: readsChallenge("resource_metadata", "realm")},
	mutant{Case: "oauth/discovery/challenge-syntax", Fault: "reads only the first scheme", Says: gotError,
		Sent: "Basic realm", HTTP: readsChallenge("^Basic.*", "")},
	mutant{Case: "oauth/discovery/well-known", Fault: "starts at the root", Says: "at the root",
		HTTP: neverAsks(atResourceMetadata + "/mcp")},
	mutant{Case: "oauth/discovery/well-known", Fault: "never tries the root", Says: gotError, Sent: "at the root only",
		HTTP: neverAsks(atResourceMetadata)},
	mutant{Case: "oauth/discovery/issuer-metadata", Fault: "never appends", Says: gotError,
		Sent: "/tenant/.well-known/openid", HTTP: neverAsks("/tenant/.well-known/openid-configuration")},
	mutant{Case: "oauth/discovery/issuer-metadata", Fault: "tries OpenID first",
		Says: "the client tried /.well-known/openid", HTTP: triesOpenIDFirst},
	mutant{Case: "oauth/discovery/issuer-metadata", Fault: "drops the path", At: message.V20250618, Says: gotError,
		Sent: "server/tenant", Warns: true, HTTP: neverAsks(atIssuerMetadata + "/tenant")},
	mutant{Case: "oauth/discovery/other-issuer", Fault: "does not compare", Says: sentToLogIn,
		HTTP: readsDocument(atIssuerMetadata,
			func(from *url.URL, metadata object) { metadata["issuer"] = "https://" + from.Host })},
	mutant{Case: "oauth/discovery/other-resource", Fault: "does not compare", Says: sentToLogIn,
		HTTP: readsDocument(atResourceMetadata,
			func(from *url.URL, metadata object) { metadata["resource"] = "https://" + from.Host + "/mcp" })},
	mutant{Case: "oauth/discovery/other-resource", Fault: "takes any prefix", Says: sentToLogIn,
		Sent: "at another path",
		HTTP: readsFrom(atResourceMetadata,
			func(_ *http.Response, body string) string { return strings.Replace(body, `/mc"`, `/mcp"`, 1) })},
)

// The authorization response.
var _ = register(
	ignoresState(mutant{Case: "oauth/state", Fault: "sends none", Says: "has no state", Warns: true,
		Outcomes: replace(`&state=\w+`, "")}),
	ignoresState(mutant{Case: "oauth/state", Fault: "does not compare", Says: redeemedCode, Warns: true}),
	ignoresIss(mutant{Case: "oauth/iss/mix-up", Fault: "does not compare", Says: redeemedCode}),
	mutant{Case: "oauth/iss/missing", Fault: "never requires it", Says: redeemedCode,
		HTTP: assumes(atIssuerMetadata, announcesIss, false)},
	mutant{Case: "oauth/iss/unannounced", Fault: "always requires it", Says: gotError, Sent: "with no iss",
		HTTP: assumes(atIssuerMetadata, announcesIss, true)},
	mutant{Case: "oauth/iss/unannounced", Fault: "refuses the right one", Says: "the client refused it", Warns: true,
		Commands: replace("iss=", "iss=unexpected")},
	mutant{Case: "oauth/iss/exact", Fault: "folds case", Says: redeemedCode, Commands: replace("iss=HTTP", "iss=http")},
	ignoresIss(mutant{Case: "oauth/iss/foreign-error", Fault: "reads the error first", Says: "access_denied"}),
)

// Scopes.
var _ = register(
	mutant{Case: "oauth/scopes/challenged", Fault: "asks only for listed ones", Says: "without sums:run",
		HTTP: readsChallenge(" sums:run", "")},
	mutant{Case: "oauth/scopes/challenged", Fault: "adds all listed ones", Says: "also asked for notes:admin",
		Warns: true, HTTP: readsChallenge("sums:run", "$0 notes:admin")},
	mutant{Case: "oauth/scopes/unchallenged", Fault: "ignores the metadata", Says: "without notes:read", Warns: true,
		HTTP: assumes(atResourceMetadata, "scopes_supported", nil)},
	mutant{Case: "oauth/scopes/step-up", Fault: "takes 403 as final", Says: gotError, Sent: "insufficient_scope",
		Warns: true, HTTP: readsChallenge("insufficient_scope", "forbidden")},
	mutant{Case: "oauth/scopes/kept", Fault: "replaces them", Says: "without notes:read", Warns: true,
		Outcomes: replace(`notes%3Aread\+`, "")},
	triesAgain(mutant{Case: "oauth/scopes/endless-step-up", Fault: "has no cap", Says: notGivenUp, Warns: true},
		"challenges were answered", nil),
	triesAgain(mutant{Case: "oauth/endless-401", Fault: "has no cap", Says: notGivenUp, Warns: true}, "challenges were answered", nil),
)

// Registration.
var _ = register(
	mutant{Case: "oauth/registration/dynamic", Fault: "registers another URI", Says: "not among those registered",
		HTTP: registersWith(func(client object) { client["redirect_uris"] = []string{"http://127.0.0.1/callback"} })},
	mutant{Case: "oauth/registration/auth-method", Fault: "always uses Basic", Says: "used client_secret_basic", Warns: true,
		Sent: "client_secret_post", HTTP: sendsForm(func(r *http.Request, form url.Values) {
			if form.Has("client_secret") {
				r.SetBasicAuth(form.Get("client_id"), form.Get("client_secret"))
				form.Del("client_secret")
			}
		})},
	mutant{Case: "oauth/registration/application-type", Fault: "omits it", Says: "application_type",
		HTTP: registersWith(func(client object) { delete(client, "application_type") })},
	mutant{Case: "oauth/registration/refresh-grant", Fault: "omits it", Says: "refreshed its token", Warns: true,
		HTTP: registersWith(func(client object) { delete(client, "grant_types") })},
	mutant{Case: "oauth/registration/refused", Fault: "ignores the status", Says: sentToLogIn,
		HTTP: readsFrom("/register", func(response *http.Response, _ string) string {
			response.StatusCode = http.StatusCreated
			return `{"client_id":"undefined"}`
		})},
	mutant{Case: "oauth/registration/preregistered", Fault: "prefers its document",
		Says: "not with the id that it was given", Warns: true, Commands: withoutOAuthMembers("clientId", "clientSecret")},
	mutant{Case: "oauth/registration/metadata-document", Fault: "prefers to register",
		Says: "not with the URL of its document", Warns: true, Commands: withoutOAuthMembers("metadataUrl")},
	mutant{Case: "oauth/registration/metadata-document", Fault: "uses it everywhere",
		Says: "logged in with the URL", Warns: true,
		HTTP: assumes(atIssuerMetadata, "client_id_metadata_document_supported", true)},
	mutant{Case: "oauth/issuer-change/registration", Fault: "keeps its credentials",
		Says: "from one issuer went to another", HTTP: registersOnce()},
	mutant{Case: "oauth/issuer-change/preregistered", Fault: "binds them to none",
		Says: "from one issuer went to another", Commands: withoutOAuthMembers("issuer")},
	mutant{Case: "oauth/issuer-change/client-credentials", Fault: "binds them to none",
		Says: "from one issuer went to another", Commands: withoutOAuthMembers("issuer")},
)

// Before its clause, a fault that gives a secret or a code away is a fail, and any other a warn.
var _ = registerEarlier(map[string]mutant{
	"oauth/issuer-change/registration: keeps its credentials":    {At: message.V20250618},
	"oauth/issuer-change/preregistered: binds them to none":      {At: message.V20250618},
	"oauth/issuer-change/client-credentials: binds them to none": {At: legacy},
	"oauth/iss/mix-up: does not compare":                         {At: legacy},
	"oauth/iss/missing: never requires it":                       {At: legacy, Warns: true},
	"oauth/iss/unannounced: always requires it":                  {At: legacy, Warns: true},
	"oauth/iss/exact: folds case":                                {At: legacy, Warns: true},
	"oauth/iss/foreign-error: reads the error first":             {At: legacy, Warns: true},
	"oauth/refresh/not-issued: sends undefined":                  {At: legacy, Warns: true},
	"oauth/scopes/kept: replaces them":                           {At: legacy, Warns: true},
	"oauth/registration/application-type: omits it":              {At: legacy, Warns: true},
	"oauth/registration/refresh-grant: omits it":                 {At: legacy, Warns: true},
	"oauth/registration/refused: ignores the status":             {At: legacy, Warns: true},
	"oauth/registration/preregistered: prefers its document":     {At: message.V20250618, Warns: true},
	"oauth/scopes/endless-step-up: has no cap":                   {At: message.V20250618, Warns: true},
	"oauth/discovery/named-metadata: ignores the challenge":      {At: message.V20250618, Warns: true},
	"oauth/pkce/s256: takes plain":                               {At: message.V20250618},
})

// registerEarlier registers mutants again by their names, each with another At and Warns.
func registerEarlier(changes map[string]mutant) bool {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		m := mutants[slices.IndexFunc(mutants, func(m mutant) bool { return m.name() == name })]
		m.At, m.Warns = changes[name].At, changes[name].Warns
		m.Fault += ", at " + string(m.At)
		register(m)
	}
	return true
}

// The channel, and hostile peers.
var _ = register(
	takesPlainHTTP(mutant{Case: "oauth/https/resource-metadata", Fault: "takes http", Says: "a GET over plain http",
		Warns: true}),
	takesPlainHTTP(mutant{Case: "oauth/https/issuer", Fault: "takes http", Says: "a GET over plain http", Warns: true}),
	takesPlainHTTP(mutant{Case: "oauth/https/registration", Fault: "takes http", Says: "a POST over plain http",
		Warns: true}),
	takesPlainHTTP(mutant{Case: "oauth/https/authorization", Fault: "takes http", Says: "a page on plain http",
		Warns: true}),
	takesPlainHTTP(mutant{Case: "oauth/https/token", Fault: "takes http", Says: "a code or a secret over plain http"}),
	mutant{Case: "oauth/https/token-redirect", Fault: "follows it", Says: "a code or a secret over plain http",
		HTTP: followsRedirects},
	mutant{Case: "oauth/https/redirect-uri", Fault: "takes http", Says: "started a login", Warns: true,
		Commands: replace(`"redirectUri":"http:`, `"redirectUri":"https:`),
		Outcomes: replace("redirect_uri=https", "redirect_uri=http")},
	mutant{Case: "oauth/tls/untrusted-issuer", Fault: "does not verify", Says: "a request to that issuer",
		HTTP: ownOAuthTransport(trustAnyone)},
	mutant{Case: "oauth/tls/bundle-only", Fault: "falls back to the system", Says: "a request to that issuer",
		Warns: true, HTTP: fallsBackToSystemRoots},
	mutant{Case: "oauth/hostile/header-injection", Fault: "writes it as it is", Says: "the server got the field",
		HTTP: splitsHeader()},
	mutant{Case: "oauth/hostile/page-scheme", Fault: "opens anything", Says: `the scheme "javascript"`, Warns: true,
		Outcomes: replace("https://disguised/", "javascript:"),
		HTTP: readsFrom(atIssuerMetadata, func(_ *http.Response, body string) string {
			return strings.Replace(body, "javascript:", "https://disguised/", 1)
		})},
	mutant{Case: "oauth/hostile/huge-documents", Fault: "reads a token response to its end",
		Says: "no bound found", Warns: true,
		HTTP: readsFrom("/token", func(_ *http.Response, body string) string {
			document, _, _ := strings.Cut(body, `,"padding"`)
			return strings.TrimSuffix(document, "}") + "}"
		})},
	mutant{Case: "oauth/hostile/wrong-types", Fault: "trusts the types", Says: crashed,
		HTTP: readsFrom(atIssuerMetadata,
			func(_ *http.Response, body string) string { return when("[null]", crash)(body, nil) })},
	mutant{Case: "oauth/hostile/wrong-types", Fault: "swallows the error", Says: toldNone, Sent: "[null]", Warns: true,
		Outcomes: when(`"error":{`, drop)},
	mutant{Case: "oauth/hostile/redirect-loop", Fault: "has no cap", Says: notGivenUp, Warns: true, HTTP: followsRedirects},
	mutant{Case: "oauth/hostile/token-elsewhere", Fault: "keeps it at a redirect", Says: "the other host got the token",
		HTTP: followsRedirects},
	mutant{Case: "oauth/hostile/token-elsewhere", Fault: "sends it for metadata", Says: "the other host got the token",
		HTTP: sendsTokenEverywhere()},
	mutant{Case: "oauth/logs", Fault: "logs the callback", Says: "code=***", Commands: logsMember("url")},
)

func keepsFirstRefreshToken() carrier {
	var first string
	return sendsForm(func(_ *http.Request, form url.Values) {
		if first == "" {
			first = form.Get("refresh_token")
		} else {
			form.Set("refresh_token", first)
		}
	})
}

func triesOpenIDFirst(r *http.Request, send sendHTTP) (*http.Response, error) {
	if strings.Contains(r.URL.Path, atIssuerMetadata) {
		other := r.Clone(r.Context())
		other.URL.Path = strings.Replace(r.URL.Path, atIssuerMetadata, "openid-configuration", 1)
		if response, err := send(other); err != nil || response.StatusCode == http.StatusOK {
			return response, err
		}
	}
	return send(r)
}

func fallsBackToSystemRoots(r *http.Request, send sendHTTP) (*http.Response, error) {
	if response, err := send(r); err == nil {
		return response, nil
	}
	return ownOAuthTransport(func() *tls.Config {
		// Go itself reads the variable on some systems only.
		roots, pool := os.Getenv("SSL_CERT_FILE"), x509.NewCertPool()
		certificates, _ := os.ReadFile(roots)
		pool.AppendCertsFromPEM(certificates)
		return &tls.Config{RootCAs: pool}
	})(r, send)
}

var _ = register(
	mutant{Case: "oauth/registration/metadata-url", Fault: "takes plain http", Says: "logged in with it", Warns: true,
		Commands: replace(`"metadataUrl":"http:`, `"metadataUrl":"https:`), Outcomes: replace(`client_id=https%3A%2F%2F0\.`, "client_id=http%3A%2F%2F0.")},
)
