package server_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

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

var _ = register(
	mutant{Case: "sessions/id-characters", Fault: "a space", Says: "session 1",
		HTTP: renameSessions(func(int32) string { return "session 1" })},
	mutant{Case: "sessions/id-unguessable", Fault: "a counter", Says: "differ in 1", Warns: true,
		HTTP: renameSessions(func(n int32) string { return "session-00000000000000000000000" + strconv.Itoa(int(n)) })},
	mutant{Case: "sessions/missing-id", Fault: "404", Says: "HTTP 404", Warns: true,
		HTTP: tamper.Restatus(http.StatusBadRequest, http.StatusNotFound)},
	mutant{Case: "sessions/unknown-id", Fault: "400", Says: "HTTP 400", Warns: true,
		HTTP: tamper.Restatus(http.StatusNotFound, http.StatusBadRequest)},
	mutant{Case: "sessions/ended", Fault: "400", Says: "HTTP 400",
		HTTP: tamper.Restatus(http.StatusNotFound, http.StatusBadRequest)},
	mutant{Case: "sessions/ended", Fault: "lives on", Says: "a result", Sent: "DELETE, then",
		HTTP: tamper.Intercept(verb(http.MethodDelete), http.StatusOK)},
	mutant{Case: "sessions/overlapping-ids", Fault: "swaps responses", Says: "other request's response",
		HTTP: tamper.Corrupt(func(_ *http.Request, body string, recorded *httptest.ResponseRecorder) {
			if methodOf(body) == absentName {
				recorded.Code, recorded.Body = http.StatusOK, bytes.NewBufferString(response(body, anyResult))
			}
		})},
	mutant{Case: "sessions/flood", Fault: "keeps them all", Says: "no bound found", Warns: true, HTTP: keepsEverySession,
		Options: withLongPatience},
)
