package server_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/reports"
)

func sessionOf(r *http.Request) string { return r.Header.Get(message.HeaderSession) }

func isInitialize(r *http.Request) bool { return methodOf(tamper.Peek(r)) == "initialize" }

// afterFirst answers all but the first of the picked requests with that status.
func afterFirst(picked func(*http.Request) bool, status int) tamper.Middleware {
	var seen atomic.Bool
	return tamper.Intercept(func(r *http.Request) bool { return picked(r) && seen.Swap(true) }, status)
}

func oneSessionAtATime(status int) tamper.Middleware {
	var taken atomic.Bool
	return tamper.Intercept(func(r *http.Request) bool {
		if r.Method == http.MethodDelete {
			taken.Store(false)
		}
		return isInitialize(r) && taken.Swap(true)
	}, status)
}

func brokenBySecondSession() tamper.Middleware {
	var handshakes atomic.Int32
	return tamper.Intercept(func(r *http.Request) bool {
		if isInitialize(r) {
			handshakes.Add(1)
		}
		return handshakes.Load() > 1
	}, http.StatusInternalServerError)
}

// losingSessions forgets every session that it has seen when the picked request comes.
func losingSessions(picked func(*http.Request) bool) tamper.Middleware {
	var mu sync.Mutex
	lost := map[string]bool{}
	return tamper.Intercept(func(r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		wasLost := lost[sessionOf(r)]
		if sessionOf(r) != "" {
			lost[sessionOf(r)] = wasLost
		}
		if picked(r) {
			for id := range lost {
				lost[id] = true
			}
		}
		return wasLost
	}, http.StatusNotFound)
}

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

// sharingAnswers gives the answer of a running request to each other that has the same key.
func sharingAnswers(key func(body string) string) tamper.Middleware {
	var running sync.Map
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			name := key(tamper.Peek(r))
			shared, _ := running.LoadOrStore(name, sync.OnceValue(func() *httptest.ResponseRecorder {
				defer running.Delete(name)
				answer := httptest.NewRecorder()
				next.ServeHTTP(answer, r)
				return answer
			}))
			replay(w, shared.(func() *httptest.ResponseRecorder)())
		})
	}
}

// losingOverlaps fails a request beside which one with another id has come, and has one table of ids for the rest.
func losingOverlaps(next http.Handler) http.Handler {
	var latest atomic.Value
	shared := sharingAnswers(idOf)(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, answer := idOf(tamper.Peek(r)), httptest.NewRecorder()
		latest.Store(id)
		if shared.ServeHTTP(answer, r); latest.Load() != id {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		replay(w, answer)
	})
}

// answeringTheLatest has one place for the request that is being served, and fills it before it reads the body.
func answeringTheLatest(next http.Handler) http.Handler {
	var latest atomic.Pointer[http.Request]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		latest.Store(r)
		if tamper.Peek(r); latest.Load() != r {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// inOneVariable keeps the argument where the next call overwrites it.
func inOneVariable() toolBody {
	var kept atomic.Value
	return func(text string, work func()) (string, error) {
		kept.Store(text)
		work()
		return kept.Load().(string), nil
	}
}

// listingAll answers with the texts of all calls so far.
func listingAll() toolBody {
	var texts sync.Map
	return func(text string, work func()) (all string, _ error) {
		texts.Store(text, true)
		work()
		for text := range texts.Range {
			all += text.(string) + " "
		}
		return all, nil
	}
}

// hub serves the GET streams itself, so that it can put any message on them.
type hub struct {
	mu      sync.Mutex
	streams map[http.ResponseWriter]string
}

func (h *hub) listen(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	h.mu.Lock()
	h.streams[w] = sessionOf(r)
	_ = http.NewResponseController(w).Flush()
	h.mu.Unlock()
	<-r.Context().Done()
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.streams, w)
}

func (h *hub) tellOthers(session, line string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for w, listener := range h.streams {
		if listener != session {
			_, _ = fmt.Fprintf(w, "data: %s\n\n", line)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// tapped shows what a handler writes to a function.
type tapped struct {
	http.ResponseWriter
	see func(written string)
}

func (t tapped) Write(data []byte) (int, error) {
	t.see(string(data))
	return t.ResponseWriter.Write(data)
}

func (t tapped) Unwrap() http.ResponseWriter { return t.ResponseWriter }

// broadcasting tells every other session what the function makes of each message on a request's stream.
func broadcasting(tell func(line string) string) tamper.Middleware {
	h := &hub{streams: map[http.ResponseWriter]string{}}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				h.listen(w, r)
				return
			}
			next.ServeHTTP(tapped{w, func(written string) {
				for line := range strings.Lines(written) {
					if told := tell(strings.TrimSpace(strings.TrimPrefix(line, "data:"))); told != "" {
						h.tellOthers(sessionOf(r), told)
					}
				}
			}}, r)
		})
	}
}

// inPlaceOf gives the text, or else the message itself, for each message with that method.
func inPlaceOf(method, text string) func(string) string {
	return func(line string) string {
		if methodOf(line) != method {
			return ""
		}
		return cmp.Or(text, line)
	}
}

// forAllSessions applies a message with that method to every session that has called a tool or set a level.
func forAllSessions(method string) tamper.Middleware {
	var sessions sync.Map
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := tamper.Peek(r)
			if methodOf(body) == method {
				for id := range sessions.Range {
					copied := r.Clone(r.Context())
					copied.Header.Set(message.HeaderSession, id.(string))
					copied.Body = io.NopCloser(strings.NewReader(body))
					next.ServeHTTP(httptest.NewRecorder(), copied)
				}
			} else if methodOf(body) == "tools/call" {
				sessions.Store(sessionOf(r), true)
			}
			next.ServeHTTP(w, r)
		})
	}
}

// progressByToken leaves a request without its reports once a later one has given its token, and gives that one
// the reports of both.
func progressByToken(next http.Handler) http.Handler {
	var mu sync.Mutex
	givers := map[string][]*http.Request{}
	tokenOf := func(body string) string { return parsed(body).Get("params", "_meta", "progressToken").Text() }
	return tamper.Repair(func(r *http.Request) {
		token := tokenOf(tamper.Peek(r))
		mu.Lock()
		defer mu.Unlock()
		givers[token] = append(givers[token], r)
	})(tamper.Corrupt(func(r *http.Request, body string, answer *httptest.ResponseRecorder) {
		mu.Lock()
		defer mu.Unlock()
		all, events := givers[tokenOf(body)], strings.SplitAfter(answer.Body.String(), "\n\n")
		answer.Body.Reset()
		for _, event := range events {
			if !strings.Contains(event, "notifications/progress") {
				answer.Body.WriteString(event)
			} else if r == all[len(all)-1] {
				answer.Body.WriteString(strings.Repeat(event, len(all)))
			}
		}
	})(withoutSubscriptions(next)))
}

func withoutSubscriptions(next http.Handler) http.Handler {
	return tamper.Intercept(func(r *http.Request) bool { return methodOf(tamper.Peek(r)) == "subscriptions/listen" },
		http.StatusNotFound)(next)
}

func announcingTasks(m mutant) mutant {
	m = anonymousCoreTasks(m)
	tasks := m.HTTP
	announce := broadcasting(func(line string) string {
		if task := parsed(line).Get("result", "task"); task.Exists() {
			return `{"jsonrpc":"2.0","method":"notifications/tasks/status","params":` + string(task.Raw) + `}`
		}
		return ""
	})
	m.HTTP = func(next http.Handler) http.Handler { return announce(tasks(next)) }
	return m
}

// inSessions puts a mutant on HTTP in the legacy era.
func inSessions(m mutant) mutant {
	m.On, m.At = wire.HTTP, legacyRevision
	return m
}

const (
	busyLog      = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"busy"}}`
	answersApart = "isolation/answers"
)

func anyRequest(*http.Request) bool { return true }

var _ = register(
	mutant{Case: "isolation/second-request", Fault: "serves only the first", Says: "only its first request",
		HTTP: afterFirst(anyRequest, http.StatusInternalServerError)},
	inSessions(mutant{Case: "isolation/second-request", Fault: "serves only the handshake", Says: "then got HTTP 500",
		HTTP: afterFirst(anyRequest, http.StatusInternalServerError)}),
	inSessions(mutant{Case: "isolation/second-session", Fault: "is already initialized", Says: "even after that has ended",
		HTTP: afterFirst(isInitialize, http.StatusBadRequest)}),
	inSessions(mutant{Case: "isolation/second-session", Fault: "is already connected", Says: "one session at a time",
		HTTP: oneSessionAtATime(http.StatusInternalServerError)}),
	inSessions(mutant{Case: "isolation/second-session", Fault: "breaks down at the second", Says: "broke the first",
		HTTP: brokenBySecondSession()}),
	inSessions(mutant{Case: "isolation/older-session", Fault: "keeps the latest", Says: "once another had begun",
		HTTP: losingSessions(isInitialize)}),
	inSessions(mutant{Case: "isolation/older-session", Fault: "ends them all", Says: "once another had ended",
		HTTP: losingSessions(verb(http.MethodDelete))}),

	mutant{Case: answersApart, Fault: "one table of ids", Says: "for a tool that does not exist", Sent: "the same id",
		HTTP: sharingAnswers(idOf)},
	mutant{Case: answersApart, Fault: "one answer lost and another misdirected", Says: "the answer to another's",
		Sent: "the same id", HTTP: losingOverlaps},
	mutant{Case: answersApart, Fault: "one answer for all", Says: "the other's id", Sent: "another id",
		HTTP: sharingAnswers(methodOf)},
	inSessions(live(mutant{Case: answersApart, Fault: "one table of ids for its own tool", Sent: "the same id",
		Says: "the other's argument", HTTP: sharingAnswers(idOf)})),
	withOwnTool(mutant{Case: answersApart, Fault: "one variable for all calls", Says: "the other's argument",
		Sent: "another id", On: wire.WebSocket, Twin: &soundOwnTool}, ownTool, readOnly, inOneVariable()),
	mutant{Case: answersApart, Fault: "one response object", Says: "got HTTP 500 while", Sent: "half of", Bare: true,
		HTTP: answeringTheLatest},

	inSessions(live(mutant{Case: "isolation/logs", Fault: "broadcasts an argument", Says: "had sent in a call",
		HTTP: broadcasting(inPlaceOf("notifications/message", ""))})),
	inSessions(mutant{Case: "isolation/logs", Fault: "broadcasts", Says: "messages of one client's call",
		HTTP: broadcasting(inPlaceOf("notifications/message", ""))}),
	inSessions(mutant{Case: "isolation/progress", Fault: "broadcasts", Says: "reached another client",
		HTTP: broadcasting(inPlaceOf("notifications/progress", ""))}),
	mutant{Case: "isolation/progress", Fault: "one table of tokens", Says: "the same token", HTTP: progressByToken},
	inSessions(mutant{Case: "isolation/server-requests", Fault: "asks all for a sample",
		Says: "sampling/createMessage for one client's call", HTTP: broadcasting(inPlaceOf("sampling/createMessage", ""))}),
	announcingTasks(mutant{Case: "isolation/tasks", Fault: "announces to all", Says: "reached another client",
		Twin: &boundCoreTasks}),
	inSessions(mutant{Case: "isolation/cancellation", Fault: "cancels in every session", Says: "another client cancelled",
		HTTP: forAllSessions("notifications/cancelled")}),
	inSessions(mutant{Case: "isolation/log-level", Fault: "one level for all", Says: "stopped and came back",
		HTTP: forAllSessions("logging/setLevel")}),
)

var (
	sharedHistory = withOwnTool(mutant{Fault: "none, with a shared history", On: wire.HTTP}, "recent_searches", readOnly,
		listingAll())
	sharedTopic = withOwnTool(mutant{Fault: "none, with a shared setting", On: wire.HTTP}, "set_topic",
		protocol.ToolAnnotations{}, inOneVariable())
	sharedChat = withOwnTool(mutant{Fault: "none, with a shared room", On: wire.HTTP}, "chat",
		protocol.ToolAnnotations{}, inOneVariable())
	busyNotices = inSessions(live(mutant{Fault: "none, with notices for all",
		HTTP: broadcasting(inPlaceOf("notifications/message", busyLog))}))
	fullHouse = inSessions(mutant{Fault: "none, with room for one session",
		HTTP: oneSessionAtATime(http.StatusServiceUnavailable)})
	alreadyConnected = inSessions(mutant{Fault: "one session at a time, for other cases",
		HTTP: oneSessionAtATime(http.StatusInternalServerError)})
	usedUp = mutant{Fault: "one request, for other cases", On: wire.HTTP,
		HTTP: afterFirst(anyRequest, http.StatusInternalServerError), Options: func(o *harness.Options) { o.Revisions = nil }}
	quotaForTwo = inSessions(withOwnTool(mutant{Fault: "none, with a quota"}, "search", readOnly, failingAfter(1)))

	_ = register(sharedHistory, sharedTopic, sharedChat, busyNotices, fullHouse, alreadyConnected, usedUp, quotaForTwo)
	_ = spare(
		variant{"listing what all have sent", sharedHistory, answersApart, reports.Pass, "its own answer"},
		variant{"a setting that all share", sharedTopic, answersApart, reports.Pass, "its own answer"},
		variant{"a room that all share", sharedChat, answersApart, reports.Pass, "its own answer"},
		variant{"telling all that it is busy", busyNotices, "isolation/logs", reports.Pass, "only the caller"},
		variant{"a cap on sessions", fullHouse, "isolation/second-session", reports.Skip, "no room"},
		variant{"its one session twice", alreadyConnected, "sessions/id-unguessable", reports.Skip, "second-session"},
		variant{"its one request twice", usedUp, "jsonrpc/unknown-method", reports.Skip, "second-request"},
		variant{"a tool that fails beside a cancellation", quotaForTwo, "isolation/cancellation", reports.Skip, "by itself"},
	)
)
