package server_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
)

var declaringCoreTasks = tamper.Corrupt(func(_ *http.Request, body string, response *httptest.ResponseRecorder) {
	response.Body = bytes.NewBufferString(soundCoreTasks.Out(body, response.Body.String()))
})

// coreTasksByUser keeps the tasks of 2025-11-25 for each user, but serves the leaking method from the first user's.
func coreTasksByUser(m mutant, leaking string) mutant {
	var mu sync.Mutex
	stores := map[string]mutant{}
	answer := func(r *http.Request) (answered string) {
		line, user := tamper.Peek(r), claimOf(r, "sub").Text()
		if methodOf(line) == leaking {
			user = "mcp-conform-user"
		}
		mu.Lock()
		defer mu.Unlock()
		if _, known := stores[user]; !known {
			stores[user] = withCoreTasks(mutant{}, func(_, answer string) string { return answer })
		}
		stores[user].In(line, func(text string) { answered = text })
		return answered
	}
	m.HTTP = func(next http.Handler) http.Handler {
		return declaringCoreTasks(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if answered := answer(r); answered != "" {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, answered)
				return
			}
			next.ServeHTTP(w, r)
		}))
	}
	m.Options = func(options *harness.Options) {
		soundCoreTasks.Options(options)
		options.Access = ownIssuer
	}
	return m
}

const legacyTaskBinding = "auth/legacy-task-binding"

var boundCoreTasks = coreTasksByUser(mutant{Fault: "none, with bound tasks of 2025-11-25"}, "no method")

var _ = register(
	boundCoreTasks,
	coreTasksByUser(mutant{Case: legacyTaskBinding, Fault: "lists all", Says: "other principal's list",
		Twin: &boundCoreTasks}, "tasks/list"),
	coreTasksByUser(mutant{Case: legacyTaskBinding, Fault: "anyone cancels", Says: "tasks/cancel was served",
		Twin: &boundCoreTasks}, "tasks/cancel"),
)
