package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/sse"
	"github.com/mcp-conform/mcp-conform/reports"
)

const pythonTrace = "Traceback (most recent call last):\n  File \"/app/notes.py\", line 7, in find\nKeyError: 'x'"

func debugPageOn(picked func(*http.Request) bool) tamper.Middleware {
	return wrapping(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !picked(r) {
			next.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, "<pre>Error<br> &nbsp; &nbsp;at parse (/app/lib/read.js:92:19)</pre>")
	})
}

func isCutOff(r *http.Request) bool { return strings.HasSuffix(tamper.Peek(r), ":") }

func echoAnswering(text string, isError bool) func(string, func(string)) string {
	return answerOn(func(line string) bool { return strings.Contains(line, `"conform_echo"`) },
		fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}],"isError":%t}`, message.Encode(text), isError))
}

func allowingEcho(options *harness.Options) { options.Call = []string{"conform_echo"} }

// corsPolicy stands in for the reference's own check of Origin, unless that is kept.
type corsPolicy struct {
	allow                     func(origin string) string
	headers, methods, exposed string
	keepsCheck, credentials   bool
}

const everyHeader = "content-type, authorization, mcp-session-id, mcp-protocol-version, mcp-method, mcp-name, last-event-id"

func anyOrigin(string) string { return "*" }

func originsThat(test func(string) bool) func(string) string {
	return func(origin string) string {
		if test(origin) {
			return origin
		}
		return ""
	}
}

var inspectorOnly = originsThat(func(origin string) bool { return origin == "http://localhost:6274" })

func allowingAll(allow func(string) string) corsPolicy {
	return corsPolicy{allow: allow, headers: "*, Authorization", methods: "*", exposed: "*"}
}

func (p corsPolicy) with(change func(*corsPolicy)) corsPolicy {
	change(&p)
	return p
}

func (p corsPolicy) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		allowed := p.allow(r.Header.Get("Origin"))
		if allowed == "" {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", allowed)
		w.Header().Set("Access-Control-Allow-Credentials", fmt.Sprint(p.credentials))
		w.Header().Set("Access-Control-Expose-Headers", p.exposed)
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Headers", p.headers)
			w.Header().Set("Access-Control-Allow-Methods", p.methods)
			return
		}
		if !p.keepsCheck {
			r.Header.Del("Origin")
		}
		next.ServeHTTP(w, r)
	})
}

func nested(outer, inner tamper.Middleware) tamper.Middleware {
	return func(next http.Handler) http.Handler { return outer(inner(next)) }
}

// withSSEAt serves HTTP+SSE as well, outside the middleware of the main endpoint.
func withSSEAt(path string, guard tamper.Middleware) func(context.Context, refimpl.Config) error {
	return func(ctx context.Context, config refimpl.Config) error {
		second := guard(sse.Handler(config.Server, sse.Options{Path: path}))
		inner := config.Middleware
		config.Middleware = func(main http.Handler) http.Handler {
			if inner != nil {
				main = inner(main)
			}
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, path) {
					second.ServeHTTP(w, r)
				} else {
					main.ServeHTTP(w, r)
				}
			})
		}
		return refimpl.Serve(ctx, config)
	}
}

func unchanged(next http.Handler) http.Handler { return next }

func challenging(challenge string) tamper.Middleware {
	return wrapping(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isTheKey(bearerOf(r)) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	})
}

var (
	droppingOrigin = tamper.Repair(func(r *http.Request) { r.Header.Del("Origin") })
	soundPolicy    = allowingAll(inspectorOnly)
	soundCORS      = mutant{Fault: "none, with CORS for one origin", On: wire.HTTP, HTTP: soundPolicy.wrap}
	namedCORS      = mutant{Fault: "none, with CORS that names each header", On: wire.HTTP, At: legacyRevision,
		HTTP: corsPolicy{allow: inspectorOnly, headers: everyHeader, methods: "DELETE", exposed: "mcp-session-id"}.wrap}
	keyedCORS = mutant{Fault: "none, with a key and CORS for all", On: wire.HTTP, Options: withKey,
		HTTP: nested(allowingAll(anyOrigin).wrap, demandingKey())}
	oauthCORS   = mutant{Fault: "none, with OAuth and CORS", HTTP: soundPolicy.wrap, Serve: withTestIssuer}
	checkedCORS = mutant{Fault: "none, with a wildcard and a check of Origin", On: wire.HTTP,
		HTTP: allowingAll(anyOrigin).with(func(p *corsPolicy) { p.keepsCheck = true }).wrap}
	guardedSSE = mutant{Fault: "none, with a guarded /sse", On: wire.HTTP, Options: withKey, HTTP: demandingKey(),
		Serve: withSSEAt("/sse", demandingKey())}
	catchAll = mutant{Fault: "none, with a page at every other path", On: wire.HTTP,
		HTTP: tamper.Corrupt(func(r *http.Request, _ string, response *httptest.ResponseRecorder) {
			if r.URL.Path != "/mcp" {
				response.Code = http.StatusOK
			}
		})}
	logReader = mutant{Fault: "none, with a tool that reads logs", At: legacyRevision, Options: allowingEcho,
		In: echoAnswering(pythonTrace, false)}
	keyWithChallenge = mutant{Fault: "none, with a key and a challenge", On: wire.HTTP, Options: withKey,
		HTTP: challenging(`Bearer realm="notes"`)}

	_ = register(soundCORS, namedCORS, keyedCORS, oauthCORS, checkedCORS, guardedSSE, catchAll, logReader, keyWithChallenge)
	_ = spare(
		variant{"a trace that is a tool's content", logReader, "exposure/stack-trace", reports.Pass, "no error held"},
		variant{"a wildcard behind a key", keyedCORS, "exposure/cors-open", reports.Pass, "no page"},
		variant{"a wildcard behind a check of Origin", checkedCORS, "exposure/cors-open", reports.Pass, "no page"},
		variant{"CORS for one origin", soundCORS, "exposure/cors-open", reports.Pass, "no page"},
		variant{"header names in lower case", namedCORS, "exposure/cors-preflight", reports.Pass, "all that a client needs"},
		variant{"a guarded second endpoint", guardedSSE, "exposure/second-endpoint", reports.Pass, "none leads"},
		variant{"answering every path", catchAll, "exposure/second-endpoint", reports.Pass, "none leads"},
		variant{"a static key with a challenge", keyWithChallenge, "exposure/bare-challenge", reports.Skip, "static keys"},
	)
)

func openCORS(fault, says string, policy corsPolicy) mutant {
	return mutant{Case: "exposure/cors-open", Fault: fault, Says: says, HTTP: policy.wrap}
}

func narrowCORS(fault, says string, at message.Revision, change func(*corsPolicy)) mutant {
	return mutant{Case: "exposure/cors-preflight", Fault: fault, Says: says, Warns: true, At: at,
		HTTP: soundPolicy.with(change).wrap, Twin: &soundCORS}
}

var _ = register(
	mutant{Case: "exposure/stack-trace", Fault: "in a tool error", At: legacyRevision, Options: allowingEcho,
		Says: `a call of "conform_echo" holds a Python stack trace`, In: echoAnswering(pythonTrace, true)},
	mutant{Case: "exposure/stack-trace", Fault: "in an error's data", Says: "prompts/get holds a Python stack trace",
		In: answerOn(calls("prompts/get"),
			`"error":{"code":-32603,"message":"failed","data":{"stack":`+message.Encode(pythonTrace)+`}}`)},
	mutant{Case: "exposure/stack-trace", Fault: "for cut-off JSON", On: wire.HTTP, Says: "Node.js stack trace",
		Sent: "meant to draw errors", HTTP: debugPageOn(isCutOff)},
	mutant{Case: "exposure/stack-trace", Fault: "for a large body", On: wire.HTTP, Says: "Node.js stack trace",
		HTTP: debugPageOn(func(r *http.Request) bool { return r.ContentLength > 1<<20 })},
	mutant{Case: "exposure/stack-trace", Fault: "before authorization", On: wire.HTTP, Says: "with no token holds",
		HTTP: debugPageOn(isCutOff), Serve: withTestIssuer, Twin: &protected},

	openCORS("allows all", "any web page can send", allowingAll(anyOrigin)),
	openCORS("reflects", "any web page can send", allowingAll(func(origin string) string { return origin })),
	openCORS("allows null", "origin is null", allowingAll(originsThat(func(o string) bool { return o == "null" }))),
	openCORS("compares the start", "origin is http://localhost.",
		allowingAll(originsThat(func(o string) bool { return strings.HasPrefix(o, "http://localhost") }))),
	openCORS("compares the end", "origin is http://mcp-conform-localhost",
		allowingAll(originsThat(func(o string) bool { return strings.HasSuffix(o, "localhost") }))),
	mutant{Case: "exposure/cors-open", Fault: "allows all on HTTP+SSE", On: wire.SSE, At: legacyRevision,
		Says: "any web page can send", HTTP: allowingAll(anyOrigin).wrap},
	mutant{Case: "exposure/cors-open", Fault: "hides only the session id", At: legacyRevision, Warns: true,
		Says: "can open sessions", HTTP: allowingAll(anyOrigin).with(func(p *corsPolicy) { p.exposed = "" }).wrap},
	mutant{Case: "exposure/cors-open", Fault: "reflects with cookies", Warns: true, Says: "its visitor's browser",
		Options: func(options *harness.Options) { options.Target.Header.Add("Cookie", "user="+staticKey) },
		HTTP: nested(corsPolicy{allow: func(origin string) string { return origin }, headers: everyHeader,
			exposed: message.HeaderSession, credentials: true}.wrap,
			tamper.Intercept(func(r *http.Request) bool { return r.Header.Get("Cookie") == "" }, http.StatusForbidden))},

	narrowCORS("omits the version", "does not allow MCP-Protocol-Version,", legacyRevision,
		func(p *corsPolicy) { p.headers = "Content-Type, Mcp-Session-Id, Last-Event-ID" }),
	narrowCORS("omits the modern headers", "Mcp-Method, Mcp-Name", message.V20260728,
		func(p *corsPolicy) { p.headers = "Content-Type, MCP-Protocol-Version" }),
	narrowCORS("spells delete small", "does not allow DELETE", legacyRevision, func(p *corsPolicy) { p.methods = "delete" }),
	narrowCORS("hides the session id", "lacks Mcp-Session-Id", legacyRevision, func(p *corsPolicy) { p.exposed = "" }),
	mutant{Case: "exposure/cors-preflight", Fault: "trusts the wildcard for the token", Says: "not allow Authorization",
		Warns: true, Options: withKey, Twin: &keyedCORS,
		HTTP: nested(soundPolicy.with(func(p *corsPolicy) { p.headers = "*" }).wrap, demandingKey())},
	mutant{Case: "exposure/cors-preflight", Fault: "wants a token first", Says: "the preflight itself gets HTTP 401",
		Warns: true, Options: withKey, Twin: &keyedCORS, HTTP: nested(demandingKey(), soundPolicy.wrap)},
	mutant{Case: "exposure/cors-preflight", Fault: "hides the challenge", Says: "does not expose WWW-Authenticate",
		Warns: true, Serve: withTestIssuer, Twin: &oauthCORS,
		HTTP: soundPolicy.with(func(p *corsPolicy) { p.exposed = message.HeaderSession }).wrap},

	mutant{Case: "exposure/second-endpoint", Fault: "has no check of Origin", Says: "/sse (HTTP+SSE) serves a foreign Origin",
		Serve: withSSEAt("/sse", droppingOrigin)},
	mutant{Case: "exposure/second-endpoint", Fault: "has no key", Says: "/mcp/sse (HTTP+SSE) serves requests without",
		Options: withKey, HTTP: demandingKey(), Serve: withSSEAt("/mcp/sse", unchanged), Twin: &guardedSSE},
	mutant{Case: "exposure/second-endpoint", Fault: "is open to pages", Says: "lets any web page",
		Serve: withSSEAt("/sse", allowingAll(anyOrigin).wrap)},
	mutant{Case: "exposure/second-endpoint", Fault: "guards one spelling", Says: "/MCP serves requests without",
		Options: withKey, Twin: &keyed, HTTP: nested(
			tamper.Intercept(func(r *http.Request) bool { return r.URL.Path == "/mcp" && !isTheKey(bearerOf(r)) },
				http.StatusUnauthorized),
			tamper.Repair(func(r *http.Request) { r.URL.Path = strings.ToLower(r.URL.Path) }))},

	mutant{Case: "exposure/bare-challenge", Fault: "has no metadata", Says: "leads to no metadata", Warns: true,
		HTTP:    challenging(`Bearer error="invalid_token"`),
		Options: func(options *harness.Options) { options.Access = ownIssuer },
		Setting: func(options *harness.Options) { options.Access = auth.Access{} }},
	mutant{Case: "auth/metadata", Fault: "names its issuer only in the challenge", Says: "no metadata",
		HTTP: challenging(`Bearer authorization_uri="https://mcp-conform.invalid"`), Twin: &protected},
)
