package server_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// refuseAsMismatch answers the picked requests as if a header differed from the body.
func refuseAsMismatch(picked func(r *http.Request, body string) bool) tamper.Middleware {
	return tamper.Corrupt(func(r *http.Request, body string, answer *httptest.ResponseRecorder) {
		if picked(r, body) {
			answer.Code = http.StatusBadRequest
			answer.Body.Reset()
			answer.Body.WriteString(response(body, `"error":{"code":-32020,"message":"mutant"}`))
		}
	})
}

// copyTextParam makes the header agree with the body.
var copyTextParam = tamper.Repair(func(r *http.Request) {
	if text := parsed(tamper.Peek(r)).Get("params", "arguments", "text"); text.Exists() {
		r.Header.Set("Mcp-Param-Text", asclient.HeaderValue(text.Text()))
	}
})

// fromBody sets a routing header from the body, as a server that ignores the header in effect does.
func fromBody(name string, path ...string) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		r.Header.Set(name, asclient.HeaderValue(parsed(tamper.Peek(r)).Get(path...).Text()))
	})
}

var _ = register(
	mutant{Case: "headers/name-case", Fault: "is case-sensitive", Says: "error -32020",
		Listen: editingInput("mcp-method:", "xcp-method:")},
	mutant{Case: "headers/media-type-spellings", Fault: "compares the whole header", Says: "HTTP 415", Warns: true,
		HTTP: tamper.Intercept(headerIs("Content-Type", "application/json; charset=utf-8"),
			http.StatusUnsupportedMediaType)},
	mutant{Case: "headers/missing-media-types", Fault: "throws", Says: "HTTP 500", Warns: true,
		HTTP: tamper.Intercept(headerIs("Accept", ""), http.StatusInternalServerError)},
	mutant{Case: "headers/unsupported-version", Fault: "ignores it", Says: "a result", Sent: "Version: 1999-01-01",
		HTTP: withoutHeader(message.HeaderVersion)},
	mutant{Case: "headers/version-mismatch", Fault: "trusts the header", Says: "a result", Sent: "2025-11-25",
		HTTP: tamper.Repair(func(r *http.Request) {
			r.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(tamper.Peek(r), "2025-11-25", "2026-07-28")))
		})},
	mutant{Case: "headers/version-missing", Fault: "assumes one", Says: "a result", Sent: "without MCP-Protocol-Version",
		HTTP: func(next http.Handler) http.Handler {
			modernOnly := tamper.Intercept(headerIs(message.HeaderMethod, ""), http.StatusBadRequest)
			return modernOnly(tamper.Repair(func(r *http.Request) {
				r.Header.Set(message.HeaderVersion, "2026-07-28")
			})(next))
		}},
	mutant{Case: "headers/method-missing", Fault: "ignores the header", Says: "a result", Sent: "without Mcp-Method",
		HTTP: fromBody(message.HeaderMethod, "method")},
	mutant{Case: "headers/method-mismatch", Fault: "folds case", Says: "a result", Sent: "SERVER/DISCOVER",
		HTTP: tamper.Repair(func(r *http.Request) {
			r.Header.Set(message.HeaderMethod, strings.ToLower(r.Header.Get(message.HeaderMethod)))
		})},
	mutant{Case: "headers/name-missing", Fault: "ignores the header", Says: "error -32602",
		HTTP: fromBody(message.HeaderName, "params", "name")},
	mutant{Case: "headers/name-mismatch", Fault: "ignores the header", Says: "error -32602",
		HTTP: fromBody(message.HeaderName, "params", "name")},
	mutant{Case: "headers/name-in-base64", Fault: "does not decode", Says: "error -32020",
		HTTP: tamper.Repair(func(r *http.Request) {
			r.Header.Set(message.HeaderName, asclient.HeaderValue(r.Header.Get(message.HeaderName)))
		})},
	mutant{Case: "headers/invalid-characters", Fault: "takes them", Says: "error -32602",
		HTTP: fromBody(message.HeaderName, "params", "name")},

	mutant{Case: "headers/param-matches", Fault: "does not decode", Says: "-32020",
		HTTP: refuseAsMismatch(func(r *http.Request, _ string) bool {
			return strings.HasSuffix(r.Header.Get("Mcp-Param-Text"), "?=")
		})},
	mutant{Case: "headers/param-not-expected", Fault: "wants one for null", Says: "-32020",
		HTTP: refuseAsMismatch(func(_ *http.Request, body string) bool { return strings.Contains(body, `"text":null`) })},
	mutant{Case: "headers/param-mismatch", Fault: "trusts the body", Says: "a result", Sent: "Mcp-Param-Text: west",
		HTTP: copyTextParam},
	mutant{Case: "headers/param-malformed", Fault: "decodes leniently", Says: "a result", Sent: "=?base64?cGxhaW4?=",
		HTTP: copyTextParam},
	mutant{Case: "headers/param-as-number", Fault: "compares text", Warns: true, Says: "-32020",
		HTTP: refuseAsMismatch(func(_ *http.Request, body string) bool { return strings.Contains(body, "42.0") })},
	mutant{Case: "headers/surrounding-space", Fault: "keeps the space", Says: "-32020",
		HTTP: tamper.Repair(func(r *http.Request) {
			if name := r.Header.Get("Mcp-Name"); name != "" {
				r.Header.Set("Mcp-Name", asclient.HeaderValue(name+"  "))
			}
		})},
)
