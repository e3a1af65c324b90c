package cases_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/auth/issuer"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
)

// serveIssuer serves the reference's issuer in place of the MCP endpoint. It confirms what it was asked, whatever it applies.
func serveIssuer(ctx context.Context, config refimpl.Config) error {
	location, err := url.Parse(config.URLs[0])
	must(err)
	key := issuer.NewKey()
	listener, err := net.Listen("tcp", location.Host)
	must(err)
	var handler http.Handler = issuer.New(issuer.Options{URL: location, Key: key, Limits: config.Server.Limits()})
	if config.Server.Limits().Int(limits.AuthMaxCodes) != fixedCodes {
		handler = rewriteAt("well-known", "{", `{"`+limits.Capability+`":`+os.Getenv(limits.EnvVar)+",")(handler)
	}
	if config.Middleware != nil {
		handler = config.Middleware(handler)
	}
	return streamhttp.Serve(ctx, listener, handler, limits.Values{})
}

// fixedCodes marks an issuer that has this limit, and confirms none.
const fixedCodes = 7

func asIssuer(list ...mutant) []mutant {
	for i := range list {
		list[i].Serve, list[i].On, list[i].Twin = serveIssuer, wire.HTTP, &pristineIssuer
		own := list[i].Options
		list[i].Options = func(options *harness.Options) {
			if options.Role = harness.AuthServerRole; own != nil {
				own(options)
			}
		}
	}
	return list
}

func formOf(r *http.Request) url.Values {
	form, _ := url.ParseQuery(r.URL.RawQuery + peek(r))
	return form
}

// reform changes the parameters of the requests to one endpoint.
func reform(endpoint string, change func(url.Values)) middleware {
	return repair(func(r *http.Request) {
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
func relent(text string) middleware {
	return corrupt(func(_ *http.Request, body string, response *httptest.ResponseRecorder) {
		if response.Code >= http.StatusBadRequest && strings.Contains(body+response.Body.String(), text) {
			response.Code = http.StatusOK
			response.Body.Reset()
			response.Body.WriteString(`{"access_token":"undeserved","token_type":"Bearer"}`)
		}
	})
}

func relocate(pattern, replacement string) middleware {
	return corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		if location := response.Header().Get("Location"); location != "" {
			response.Header().Set("Location", regexp.MustCompile(pattern).ReplaceAllString(location, replacement))
		}
	})
}

// redirectErrors sends on the picked errors that the reference only shows.
func redirectErrors(picked func(redirectURI string) bool) middleware {
	return corrupt(func(r *http.Request, _ string, response *httptest.ResponseRecorder) {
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
func hideReplays(name string) middleware {
	var seen sync.Map
	return intercept(func(r *http.Request) bool {
		_, replayed := seen.LoadOrStore(formOf(r).Get(name), true)
		return replayed && formOf(r).Has(name)
	}, http.StatusBadRequest)
}

func storeMutants(row limits.ID) []mutant {
	id := "limits/" + string(row) + "/over"
	return []mutant{
		{Case: id, Fault: "too strict by one", Says: "that was number 3 of 3", Limits: shift(row, -1)},
		{Case: id, Fault: "too lax by one", Says: "number 4 got", Limits: shift(row, 1)},
	}
}

var pristineIssuer = mutant{Fault: "none, as an issuer", Serve: serveIssuer}

var _ = register(pristineIssuer)

var _ = register(asIssuer(
	mutant{Case: "auth-server/metadata", Fault: "has no token endpoint", Says: "token_endpoint is absent", HTTP: rewriteAt("well-known", `"token_endpoint"`, `"token_url"`)},
	mutant{Case: "auth-server/metadata", Fault: "goes by another name", Says: "right only if", Warns: true, HTTP: rewriteAt("well-known", `/mcp"`, `/other"`)},
	mutant{Case: "auth-server/https-endpoints", Fault: "names a plain endpoint", Says: "jwks_uri is", HTTP: rewriteAt("well-known", `"jwks_uri":"http://127.0.0.1`, `"jwks_uri":"http://keys.invalid`)},
	mutant{Case: "auth-server/pkce-advertised", Fault: "offers plain only", Says: `["plain"]`, HTTP: rewriteAt("well-known", `["S256"]`, `["plain"]`)},
	mutant{Case: "auth-server/metadata-documents", Fault: "lacks them", Says: "is false", Warns: true, HTTP: rewriteAt("well-known", `document_supported":true`, `document_supported":false`)},
	mutant{Case: "auth-server/code-flow", Fault: "does not encode the state", Says: "the state came back as", HTTP: relocate("%26", "&")},
	mutant{Case: "auth-server/code-flow", Fault: "lets tokens be cached", Says: "no-store",
		HTTP: corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			response.Header().Del("Cache-Control")
		})},
	mutant{Case: "auth-server/iss", Fault: "leaves it out of errors", Says: "the metadata promises", HTTP: relocate(`(error=.*)&iss=[^&]*`, "$1")},
	mutant{Case: "auth-server/iss", Fault: "does not advertise it", Says: "does not advertise", HTTP: rewriteAt("well-known", `parameter_supported":true`, `parameter_supported":false`)},
	mutant{Case: "auth-server/pkce-required", Fault: "does without", Says: "a result", Sent: "without PKCE",
		HTTP: reform("/authorize", func(form url.Values) {
			form.Set("code_challenge", strings.Repeat("x", 43))
			form.Set("code_challenge_method", "S256")
		})},
	mutant{Case: "auth-server/redirect-exact", Fault: "matches a prefix", Says: "redirected to it", HTTP: redirectErrors(func(uri string) bool { return strings.Contains(uri, "/callback/") })},
	mutant{Case: "auth-server/unknown-client", Fault: "redirects its error", Says: "redirected to the URI", HTTP: redirectErrors(func(string) bool { return true })},
	mutant{Case: "auth-server/loopback-port", Fault: "compares the port", Says: "HTTP 400", HTTP: func() middleware {
		var first sync.Map
		return intercept(func(r *http.Request) bool {
			registered, _ := first.LoadOrStore(r.URL.Path, r.URL.Query().Get("redirect_uri"))
			return registered != r.URL.Query().Get("redirect_uri")
		}, http.StatusBadRequest)
	}()},
	mutant{Case: "auth-server/pkce-verifier", Fault: "checks it only if sent", Says: "gave a token", HTTP: relent("&grant_type")},
	mutant{Case: "auth-server/code-reuse", Fault: "takes a code twice", Says: "gave a token", HTTP: relent("The code is not valid")},
	mutant{Case: "auth-server/code-reuse", Fault: "revokes nothing", Says: "still works", Warns: true, HTTP: hideReplays("code")},
	mutant{Case: "auth-server/code-client", Fault: "ignores the client", Says: "gave a token", HTTP: reform("/token", firstValue("client_id"))},
	mutant{Case: "auth-server/refresh-rotation", Fault: "takes an old token", Says: "gave a token", HTTP: relent("has been used before")},
	mutant{Case: "auth-server/refresh-rotation", Fault: "revokes nothing", Says: "keeps the grant", Warns: true, HTTP: hideReplays("refresh_token")},
	mutant{Case: "auth-server/refresh-client", Fault: "ignores the client", Says: "gave a token", HTTP: reform("/token", firstValue("client_id"))},
	mutant{Case: "auth-server/token-error", Fault: "answers 500", Says: "HTTP 500", HTTP: restatus(http.StatusBadRequest, http.StatusInternalServerError)},
	mutant{Case: "auth-server/audience", Fault: "names none", Says: "has no audience", Warns: true, HTTP: corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		// e30 is {} in base64.
		response.Body = bytes.NewBuffer(regexp.MustCompile(`\.eyJ[\w-]+\.`).ReplaceAll(response.Body.Bytes(), []byte(".e30.")))
	})},
	mutant{Case: "auth-server/audience", Fault: "ignores the resource", Says: "goes by that name", Warns: true,
		HTTP: func(next http.Handler) http.Handler {
			drop := func(form url.Values) { form.Del("resource") }
			return reform("/authorize", drop)(reform("/token", drop)(next))
		},
		Options: func(options *harness.Options) { options.Access.Resource = "http://127.0.0.1/mcp" }},
	mutant{Case: "auth-server/signatures", Fault: "publishes another key", Says: "no published key", HTTP: rewriteAt("/jwks", `"AQAB"`, `"AQAD"`)},
	mutant{Case: "auth-server/client-secret", Fault: "ignores it", Says: "gave a token", HTTP: relent("invalid_client")},
	mutant{Case: "auth-server/public-credentials", Fault: "grants them", Says: "gave a token", HTTP: relent("unauthorized_client")},
	mutant{Case: "auth-server/assertion-checks", Fault: "verifies nothing", Says: "gave a token", HTTP: relent("invalid_client")},
	mutant{Case: "auth-server/assertion-replay", Fault: "keeps no record", Says: "RFC 7523 allows", Warns: true, HTTP: relent("invalid_client")},
	mutant{Case: "limits/auth.max_codes/over", Fault: "applies no small limit, and is above what it declares", Says: "number 7 got",
		Declare: limits.Values{}.WithInt(limits.AuthMaxCodes, fixedCodes-1), Limits: shift(limits.AuthMaxCodes, 1)},
)...)

var _ = func() bool {
	for _, list := range [][]mutant{
		sizeMutants(limits.AuthMaxBodyBytes, "", wire.HTTP, 20_000, "HTTP 413", "a result"),
		sizeMutants(limits.AuthMaxParameters, "", wire.HTTP, 20, "HTTP 400", "a result"),
		sizeMutants(limits.AuthMaxParameterBytes, "", wire.HTTP, 2000, "HTTP 400", "a result"),
		sizeMutants(limits.AuthMaxScopes, "", wire.HTTP, 10, "invalid_scope", "a result"),
		sizeMutants(limits.AuthMaxStateBytes, "", wire.HTTP, 100, "invalid_request", "a result"),
		storeMutants(limits.AuthMaxClients), storeMutants(limits.AuthMaxCodes),
		storeMutants(limits.AuthMaxRefreshTokens), storeMutants(limits.AuthMaxJTI),
	} {
		register(asIssuer(list...)...)
	}
	return true
}()
