package authserver_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func formOf(r *http.Request) url.Values {
	form, _ := url.ParseQuery(r.URL.RawQuery + tamper.Peek(r))
	return form
}

// reform changes the parameters of the requests to one endpoint.
func reform(endpoint string, change func(url.Values)) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		if form := formOf(r); strings.HasSuffix(r.URL.Path, endpoint) {
			if change(form); r.Method == http.MethodGet {
				r.URL.RawQuery = form.Encode()
			} else {
				r.Body, r.ContentLength = io.NopCloser(strings.NewReader(form.Encode())), int64(len(form.Encode()))
			}
		}
	})
}

// relent gives a token in place of each refusal whose text, or whose request, holds this.
func relent(text string) tamper.Middleware {
	return tamper.Corrupt(func(_ *http.Request, body string, response *httptest.ResponseRecorder) {
		if response.Code >= http.StatusBadRequest && strings.Contains(body+response.Body.String(), text) {
			grantUndeserved(response)
		}
	})
}

func grantUndeserved(response *httptest.ResponseRecorder) {
	response.Code = http.StatusOK
	response.Body.Reset()
	response.Body.WriteString(`{"access_token":"undeserved","token_type":"Bearer"}`)
}

func relocate(pattern, replacement string) tamper.Middleware {
	return tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		if location := response.Header().Get("Location"); location != "" {
			response.Header().Set("Location", regexp.MustCompile(pattern).ReplaceAllString(location, replacement))
		}
	})
}

// redirectErrors sends on the picked errors that the reference only shows.
func redirectErrors(picked func(redirectURI string) bool) tamper.Middleware {
	return tamper.Corrupt(func(r *http.Request, _ string, response *httptest.ResponseRecorder) {
		if uri := r.URL.Query().Get("redirect_uri"); response.Code == http.StatusBadRequest && picked(uri) {
			response.Code = http.StatusFound
			response.Header().Set("Location", uri+"?error=invalid_request")
		}
	})
}

// firstValue gives a parameter the value that it had in the first request.
func firstValue(name string) func(url.Values) {
	var first sync.Map
	return func(form url.Values) {
		value, _ := first.LoadOrStore(name, form.Get(name))
		form.Set(name, value.(string))
	}
}

// hideReplays answers the second use of a value by itself, so that the issuer revokes nothing.
func hideReplays(name string) tamper.Middleware {
	var seen sync.Map
	return tamper.Intercept(func(r *http.Request) bool {
		_, replayed := seen.LoadOrStore(formOf(r).Get(name), true)
		return replayed && formOf(r).Has(name)
	}, http.StatusBadRequest)
}

var (
	matchesPrefix = redirectErrors(func(uri string) bool { return strings.Contains(uri, "/callback/") })

	// registersAnyGrant goes by a client's registered grants alone.
	registersAnyGrant = tamper.Corrupt(func(_ *http.Request, body string, response *httptest.ResponseRecorder) {
		switch {
		case strings.Contains(response.Body.String(), "A public client cannot"):
			response.Code, response.Body = http.StatusCreated, bytes.NewBufferString(`{"client_id":"lax"}`)
		case strings.Contains(body, "client_id=lax"):
			response.Code, response.Body = http.StatusOK, bytes.NewBufferString(`{"access_token":"undeserved"}`)
		}
	})
)

// givenClient passes the reference's public client with a redirect URI.
func givenClient(redirectURI string) func(*harness.Options) {
	return func(options *harness.Options) {
		options.Access.ClientID, options.Access.RedirectURI = "test-public", redirectURI
	}
}

// registeredAt gives that client another redirect URI.
func registeredAt(redirectURI string) tamper.Middleware {
	const builtIn = "http://127.0.0.1/callback"
	return func(next http.Handler) http.Handler {
		return relocate("^"+builtIn, redirectURI)(reform("/authorize", func(form url.Values) {
			if form.Get("redirect_uri") == redirectURI {
				form.Set("redirect_uri", builtIn)
			}
		})(next))
	}
}

var flowMutants = []mutant{
	{Case: "auth-server/metadata", Fault: "has no token endpoint", Says: "token_endpoint is absent",
		HTTP: tamper.RewriteAt("well-known", `"token_endpoint"`, `"token_url"`)},
	{Case: "auth-server/metadata", Fault: "goes by another name", Says: "right only if", Warns: true,
		HTTP: tamper.RewriteAt("well-known", `/mcp"`, `/other"`)},
	{Case: "auth-server/metadata", Fault: "adds a slash", Says: "in its final slash", Warns: true,
		HTTP: tamper.RewriteAt("well-known", `/mcp"`, `/mcp/"`)},
	{Case: "auth-server/metadata", Fault: "has only OpenID's", Says: "demands the metadata of RFC 8414",
		HTTP: onlyOpenID.HTTP, Options: func(options *harness.Options) {
			options.Revisions = []message.Revision{message.V20250618}
		}},
	{Case: "auth-server/https-endpoints", Fault: "revokes in the clear", Says: "revocation_endpoint is",
		HTTP: tamper.RewriteAt("well-known", `"jwks_uri"`, `"revocation_endpoint":"http://revoke.invalid","jwks_uri"`)},
	{Case: "auth-server/https-endpoints", Fault: "names a plain endpoint", Says: "jwks_uri is",
		HTTP: tamper.RewriteAt("well-known", `"jwks_uri":"http://127.0.0.1`, `"jwks_uri":"http://keys.invalid`)},
	{Case: "auth-server/pkce-advertised", Fault: "offers plain only", Says: `["plain"]`,
		HTTP: tamper.RewriteAt("well-known", `["S256"]`, `["plain"]`)},
	{Case: "auth-server/metadata-documents", Fault: "lacks them", Says: "is false", Warns: true,
		HTTP: tamper.RewriteAt("well-known", `document_supported":true`, `document_supported":false`)},
	{Case: "auth-server/code-flow", Fault: "does not encode the state", Says: "the state came back as",
		HTTP: relocate("%26", "&")},
	{Case: "auth-server/code-flow", Fault: "lets tokens be cached", Says: "no-store",
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			response.Header().Del("Cache-Control")
		})},
	{Case: "auth-server/iss", Fault: "leaves it out of errors", Says: "the metadata promises",
		HTTP: relocate(`(error=.*)&iss=[^&]*`, "$1")},
	{Case: "auth-server/iss", Fault: "does not advertise it", Says: "does not advertise",
		HTTP: tamper.RewriteAt("well-known", `parameter_supported":true`, `parameter_supported":false`)},
	{Case: "auth-server/pkce-required", Fault: "does without", Says: "a result", Sent: "without PKCE",
		HTTP: reform("/authorize", func(form url.Values) {
			form.Set("code_challenge", strings.Repeat("x", 43))
			form.Set("code_challenge_method", "S256")
		})},
	{Case: "auth-server/redirect-exact", Fault: "matches a prefix", Says: "REGISTERED/more; 2 faults in all",
		HTTP: matchesPrefix},
	{Case: "auth-server/redirect-exact", Fault: "matches a prefix on localhost", Says: "REGISTERED/more",
		HTTP:    func(next http.Handler) http.Handler { return onLocalhost.HTTP(matchesPrefix(next)) },
		Options: onLocalhost.Options, Twin: &onLocalhost},
	{Case: "auth-server/unknown-client", Fault: "redirects its error", Says: "redirected to the URI",
		HTTP: redirectErrors(func(string) bool { return true })},
	{Case: "auth-server/loopback-port", Fault: "compares the port", Says: "HTTP 400", HTTP: func() tamper.Middleware {
		var first sync.Map
		return tamper.Intercept(func(r *http.Request) bool {
			registered, _ := first.LoadOrStore(r.URL.Path, r.URL.Query().Get("redirect_uri"))
			return registered != r.URL.Query().Get("redirect_uri")
		}, http.StatusBadRequest)
	}()},
	{Case: "auth-server/pkce-verifier", Fault: "checks it only if sent", Says: "gave a token", HTTP: relent("&grant_type")},
	{Case: "auth-server/code-reuse", Fault: "takes a code twice", Says: "gave a token",
		HTTP: relent("The code is not valid")},
	{Case: "auth-server/code-reuse", Fault: "revokes nothing", Says: "still works", Warns: true, HTTP: hideReplays("code")},
	{Case: "auth-server/code-client", Fault: "ignores the client", Says: "gave a token",
		HTTP: reform("/token", firstValue("client_id"))},
	{Case: "auth-server/refresh-rotation", Fault: "takes an old token", Says: "gave a token",
		HTTP: relent("has been used before")},
	{Case: "auth-server/refresh-rotation", Fault: "revokes nothing", Says: "keeps the grant", Warns: true,
		HTTP: hideReplays("refresh_token")},
	{Case: "auth-server/refresh-client", Fault: "ignores the client", Says: "gave a token",
		HTTP: reform("/token", firstValue("client_id"))},
	{Case: "auth-server/token-error", Fault: "answers 500", Says: "HTTP 500",
		HTTP: tamper.Restatus(http.StatusBadRequest, http.StatusInternalServerError)},
	{Case: "auth-server/audience", Fault: "names none", Says: "has no audience", Warns: true,
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			// e30 is {} in base64.
			response.Body = bytes.NewBuffer(regexp.MustCompile(`\.eyJ[\w-]+\.`).ReplaceAll(response.Body.Bytes(),
				[]byte(".e30.")))
		})},
	{Case: "auth-server/audience", Fault: "ignores the resource", Says: "goes by that name", Warns: true,
		HTTP: func(next http.Handler) http.Handler {
			drop := func(form url.Values) { form.Del("resource") }
			return reform("/authorize", drop)(reform("/token", drop)(next))
		},
		Options: func(options *harness.Options) { options.Access.Resource = "http://127.0.0.1/mcp" }},
	{Case: "auth-server/signatures", Fault: "publishes another key", Says: "no published key",
		HTTP: tamper.RewriteAt("/jwks", `"AQAB"`, `"AQAD"`)},
	{Case: "auth-server/client-secret", Fault: "ignores it", Says: "gave a token", HTTP: relent("invalid_client")},
	{Case: "auth-server/public-credentials", Fault: "grants them", Says: "gave a token",
		HTTP: relent("unauthorized_client")},
	{Case: "auth-server/public-credentials", Fault: "grants them if registered", Says: "that is registered for them",
		HTTP: registersAnyGrant},
	{Case: "auth-server/assertion-checks", Fault: "verifies nothing", Says: "gave a token", HTTP: relent("invalid_client")},
	{Case: "auth-server/assertion-replay", Fault: "keeps no record", Says: "RFC 7523 allows", Warns: true,
		HTTP: relent("invalid_client")},
}
