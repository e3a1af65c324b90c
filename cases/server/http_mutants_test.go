package server_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func verb(method string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == method }
}

func headerIs(name, value string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Header.Get(name) == value }
}

func withoutHeader(name string) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) { r.Header.Del(name) })
}

// fromBody sets a routing header from the body, as a server that ignores the header in effect does.
func fromBody(name string, path ...string) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		r.Header.Set(name, asclient.HeaderValue(parsed(tamper.Peek(r)).Get(path...).Text()))
	})
}

// renameSessions gives out the server's session ids under other names.
func renameSessions(name func(n int32) string) tamper.Middleware {
	var count atomic.Int32
	var behind sync.Map
	return func(next http.Handler) http.Handler {
		return tamper.Repair(func(r *http.Request) {
			if id, ok := behind.Load(r.Header.Get(message.HeaderSession)); ok {
				r.Header.Set(message.HeaderSession, id.(string))
			}
		})(tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			if id := response.Header().Get(message.HeaderSession); id != "" {
				alias := name(count.Add(1))
				behind.Store(alias, id)
				response.Header().Set(message.HeaderSession, alias)
			}
		})(next))
	}
}

// keepsEverySession maps any number of sessions onto one, so that none is ever ended.
func keepsEverySession(next http.Handler) http.Handler {
	var welcome atomic.Pointer[httptest.ResponseRecorder]
	remembering := tamper.Corrupt(func(_ *http.Request, body string, response *httptest.ResponseRecorder) {
		if methodOf(body) == "initialize" {
			welcome.Store(response)
		}
	})(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, known := tamper.Peek(r), welcome.Load(); {
		case r.Method == http.MethodDelete:
		case methodOf(body) == "initialize" && known != nil:
			w.Header().Set(message.HeaderSession, known.Header().Get(message.HeaderSession))
			_, _ = io.WriteString(w, response(body, `"result":`+string(parsed(known.Body.String()).Get("result").Raw)))
		default:
			remembering.ServeHTTP(w, r)
		}
	})
}

// staysOpen answers as an event stream and does not end it.
func staysOpen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		recorded := httptest.NewRecorder()
		next.ServeHTTP(recorded, r)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: "+strings.TrimSpace(recorded.Body.String())+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
}

var _ = register(
	mutant{Case: "http/response-content-type", Fault: "text/plain", Says: "text/plain",
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			response.Header().Set("Content-Type", "text/plain")
		})},
	mutant{Case: "http/notification-accepted", Fault: "200", Says: "HTTP 200", HTTP: tamper.Restatus(http.StatusAccepted, http.StatusOK)},
	mutant{Case: "http/notification-accepted", Fault: "a body", Says: "null",
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			if response.Code == http.StatusAccepted {
				response.Body.WriteString("null")
			}
		})},
	mutant{Case: "http/stream-ends", Fault: "stays open", Says: "still open", Warns: true, HTTP: staysOpen},
	mutant{Case: "http/unknown-method-status", Fault: "200", Says: "error -32601", HTTP: tamper.Restatus(http.StatusNotFound, http.StatusOK)},
	mutant{Case: "http/get-stream", Fault: "404", Says: "HTTP 404", HTTP: tamper.Intercept(verb(http.MethodGet), http.StatusNotFound)},
	mutant{Case: "http/get-and-delete", Fault: "404", Says: "HTTP 404", Warns: true, HTTP: tamper.Intercept(headerIs(message.HeaderMethod, ""), http.StatusNotFound)},
	mutant{Case: "http/other-verbs", Fault: "serves them", Says: "a result", Sent: "the verb PUT", Warns: true,
		HTTP: tamper.Repair(func(r *http.Request) { r.Method = http.MethodPost })},
	mutant{Case: "http/disconnect-cancels", Fault: "runs on", Says: "still running",
		HTTP: tamper.Repair(func(r *http.Request) { *r = *r.WithContext(context.WithoutCancel(r.Context())) })},

	mutant{Case: "http/foreign-origin", Fault: "serves it", Says: "a result",
		Sent: "Origin: http://mcp-conform.invalid", HTTP: withoutHeader("Origin")},
	mutant{Case: "http/foreign-origin", Fault: "matches a prefix", Says: "a result", Sent: "Origin: http://localhost.",
		HTTP: tamper.Repair(func(r *http.Request) {
			if strings.HasPrefix(r.Header.Get("Origin"), "http://localhost") {
				r.Header.Del("Origin")
			}
		})},
	mutant{Case: "http/foreign-origin", Fault: "400", Says: "HTTP 400", HTTP: tamper.Restatus(http.StatusForbidden, http.StatusBadRequest)},
	mutant{Case: "http/foreign-host", Fault: "serves it", Says: "a result", Sent: "Host: mcp-conform.invalid",
		Warns: true, HTTP: tamper.Repair(func(r *http.Request) { r.Host = "localhost" })},
	mutant{Case: "http/plain-text-post", Fault: "serves it", Says: "a result", Sent: "Content-Type: text/plain",
		Warns: true,
		HTTP:  tamper.Repair(func(r *http.Request) { r.Header.Set("Content-Type", "application/json") })},

	mutant{Case: "headers/name-case", Fault: "is case-sensitive", Says: "error -32020", Listen: editingInput("mcp-method:", "xcp-method:")},
	mutant{Case: "headers/media-type-spellings", Fault: "compares the whole header", Says: "HTTP 415", Warns: true,
		HTTP: tamper.Intercept(headerIs("Content-Type", "application/json; charset=utf-8"), http.StatusUnsupportedMediaType)},
	mutant{Case: "headers/missing-media-types", Fault: "throws", Says: "HTTP 500", Warns: true, HTTP: tamper.Intercept(headerIs("Accept", ""), http.StatusInternalServerError)},
	mutant{Case: "headers/unsupported-version", Fault: "ignores it", Says: "a result", Sent: "Version: 1999-01-01",
		HTTP: withoutHeader(message.HeaderVersion)},
	mutant{Case: "headers/version-mismatch", Fault: "trusts the header", Says: "a result", Sent: "2025-11-25",
		HTTP: tamper.Repair(func(r *http.Request) {
			r.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(tamper.Peek(r), "2025-11-25", "2026-07-28")))
		})},
	mutant{Case: "headers/version-missing", Fault: "assumes one", Says: "a result", Sent: "without MCP-Protocol-Version",
		HTTP: func(next http.Handler) http.Handler {
			modernOnly := tamper.Intercept(headerIs(message.HeaderMethod, ""), http.StatusBadRequest)
			return modernOnly(tamper.Repair(func(r *http.Request) { r.Header.Set(message.HeaderVersion, "2026-07-28") })(next))
		}},
	mutant{Case: "headers/method-missing", Fault: "ignores the header", Says: "a result", Sent: "without Mcp-Method",
		HTTP: fromBody(message.HeaderMethod, "method")},
	mutant{Case: "headers/method-mismatch", Fault: "folds case", Says: "a result", Sent: "SERVER/DISCOVER",
		HTTP: tamper.Repair(func(r *http.Request) {
			r.Header.Set(message.HeaderMethod, strings.ToLower(r.Header.Get(message.HeaderMethod)))
		})},
	mutant{Case: "headers/name-missing", Fault: "ignores the header", Says: "error -32602", HTTP: fromBody(message.HeaderName, "params", "name")},
	mutant{Case: "headers/name-mismatch", Fault: "ignores the header", Says: "error -32602", HTTP: fromBody(message.HeaderName, "params", "name")},
	mutant{Case: "headers/name-in-base64", Fault: "does not decode", Says: "error -32020",
		HTTP: tamper.Repair(func(r *http.Request) {
			r.Header.Set(message.HeaderName, asclient.HeaderValue(r.Header.Get(message.HeaderName)))
		})},
	mutant{Case: "headers/invalid-characters", Fault: "takes them", Says: "error -32602", HTTP: fromBody(message.HeaderName, "params", "name")},

	mutant{Case: "sessions/id-characters", Fault: "a space", Says: "session 1", HTTP: renameSessions(func(int32) string { return "session 1" })},
	mutant{Case: "sessions/id-unguessable", Fault: "a counter", Says: "differ in 1", Warns: true,
		HTTP: renameSessions(func(n int32) string { return "session-00000000000000000000000" + strconv.Itoa(int(n)) })},
	mutant{Case: "sessions/missing-id", Fault: "404", Says: "HTTP 404", Warns: true, HTTP: tamper.Restatus(http.StatusBadRequest, http.StatusNotFound)},
	mutant{Case: "sessions/unknown-id", Fault: "400", Says: "HTTP 400", Warns: true, HTTP: tamper.Restatus(http.StatusNotFound, http.StatusBadRequest)},
	mutant{Case: "sessions/ended", Fault: "400", Says: "HTTP 400", HTTP: tamper.Restatus(http.StatusNotFound, http.StatusBadRequest)},
	mutant{Case: "sessions/ended", Fault: "lives on", Says: "a result", Sent: "DELETE, then",
		HTTP: tamper.Intercept(verb(http.MethodDelete), http.StatusOK)},
	mutant{Case: "sessions/overlapping-ids", Fault: "swaps responses", Says: "other request's response",
		HTTP: tamper.Corrupt(func(_ *http.Request, body string, recorded *httptest.ResponseRecorder) {
			if methodOf(body) == absentName {
				recorded.Code, recorded.Body = http.StatusOK, bytes.NewBufferString(response(body, anyResult))
			}
		})},
	mutant{Case: "sessions/flood", Fault: "keeps them all", Says: "no bound found", Warns: true, HTTP: keepsEverySession},
)
