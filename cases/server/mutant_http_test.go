package server_test

import (
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// crashOnRequest ends the process, as crashOn does.
func crashOnRequest(picked func(*http.Request) bool) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		if picked(r) {
			os.Exit(3)
		}
	})
}

// throwing answers the picked bodies with 500, as a handler does that has no catch.
func throwing(id string, picked test) mutant {
	return mutant{Case: id, Fault: "throws", Says: "HTTP 500", Warns: true, On: wire.HTTP,
		HTTP: tamper.Intercept(func(r *http.Request) bool { return picked(tamper.Peek(r)) },
			http.StatusInternalServerError)}
}

// rewriteBodies changes finished answers to POST, and leaves GET streams alone.
func rewriteBodies(change func(request, body string) string) tamper.Middleware {
	return func(next http.Handler) http.Handler {
		rewriting := tamper.Corrupt(func(_ *http.Request, request string, answer *httptest.ResponseRecorder) {
			changed := change(request, answer.Body.String())
			answer.Body.Reset()
			answer.Body.WriteString(changed)
		})(next)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				rewriting.ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}
