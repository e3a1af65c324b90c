package server_test

import (
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func noOriginCheckOn(verb string) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		if r.Method == verb {
			r.Header.Del("Origin")
		}
	})
}

// oneGlobalStream sends every message to the session that it saw last for the first time.
func oneGlobalStream() tamper.Middleware {
	var mu sync.Mutex
	seen, newest := map[string]bool{}, ""
	return tamper.Repair(func(r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method != http.MethodPost {
			return
		}
		if !seen[r.URL.RawQuery] {
			seen[r.URL.RawQuery], newest = true, r.URL.RawQuery
		}
		r.URL.RawQuery = newest
	})
}

var _ = register(sizeMutants(limits.HTTPMaxBodyBytes, "-sse", wire.SSE, 100_000, "HTTP 413", "a result")...)

var _ = register(
	mutant{Case: "sse/foreign-origin", Fault: "no check on GET", Says: "an open event stream",
		HTTP: noOriginCheckOn(http.MethodGet)},
	mutant{Case: "sse/foreign-origin", Fault: "no check on POST", Says: "a result",
		Sent: "server/discover, with Origin", HTTP: noOriginCheckOn(http.MethodPost)},
	mutant{Case: "sse/foreign-host", Fault: "no check", Says: "an open event stream", Warns: true, HTTP: noHostCheck},
	mutant{Case: "sse/streams-apart", Fault: "one stream for all", Says: "no response",
		Sent: "the older of two streams", HTTP: oneGlobalStream()},
	mutant{Case: "sse/closed-stream", Fault: "accepts it", Says: "HTTP 202", Warns: true,
		HTTP: func(next http.Handler) http.Handler {
			posts := tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
				response.Code = http.StatusAccepted
			})(next)
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					posts.ServeHTTP(w, r)
				} else {
					next.ServeHTTP(w, r)
				}
			})
		}},
)
