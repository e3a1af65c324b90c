package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// latest is the newest request with the id that both clients use, which a careless gateway takes for the only one.
var (
	latest       atomic.Pointer[server.Request]
	cancelOldest atomic.Pointer[context.CancelCauseFunc]
	lastValue    atomic.Pointer[jsontext.Value]
	lastToken    atomic.Pointer[string]
)

const sharedID = "7007"

func noteLatest(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
	if r.Message().ID == sharedID {
		latest.Store(r)
	}
	return next(ctx)
}

// toLatest sends each message of a method to the newest caller.
func toLatest(method string) filter {
	var copying atomic.Bool
	return func(message string) string {
		if r := latest.Load(); r != nil && strings.Contains(message, method) && copying.CompareAndSwap(false, true) {
			// The copy goes first, or the case could end the newest call before it.
			sent := make(chan error, 1)
			go func() { sent <- r.Send([]byte(message)) }()
			select {
			case <-sent:
			case <-time.After(time.Second):
			}
		}
		return message
	}
}

var isolationMutants = []mutant{
	{Case: "isolation/answers", Fault: "pairs answers by the client's id", Says: "the result of the other's call",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			result, err := next(ctx)
			if r.Message().ID == sharedID && !lastValue.CompareAndSwap(nil, &result) {
				return *lastValue.Load(), nil
			}
			return result, err
		}},
	{Case: "isolation/answers", Fault: "forgets the first of two requests with one id", Warns: true,
		Out: drop(`"text":"call 1 `), Says: "the upstream answered both"},
	{Case: "isolation/progress", Fault: "pairs progress by the client's token", Around: noteLatest,
		Out: toLatest("notifications/progress"), Says: "got the first one's progress"},
	{Case: "isolation/logs", Fault: "sends logs to all", Around: noteLatest, Out: toLatest("notifications/message"),
		Says: "got the first one's log message"},
	{Case: "isolation/questions", Fault: "asks the latest caller", Around: noteLatest, Out: toLatest("elicitation/create"),
		Says: "got the first one's elicitation"},
	{Case: "isolation/cancellation", Fault: "cancels each request with that id", Says: "the first client's call was cancelled",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			if r.Message().ID == sharedID && !cancelOldest.CompareAndSwap(nil, &cancel) {
				defer (*cancelOldest.Load())(nil)
			}
			return next(ctx)
		}},
	{Case: "isolation/cache", Fault: "has one cache for all", Says: "got the first one's result",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			result, err := next(ctx)
			if r.Message().Method == "resources/read" && !lastValue.CompareAndSwap(nil, &result) {
				return *lastValue.Load(), nil
			}
			return result, err
		}},
	{Case: "isolation/cache", Fault: "marks all as public", Out: replace(`"private"`, `"public"`), Says: "passed on as public"},
	{Case: "isolation/token", Fault: "copies headers", Says: "in the header Authorization",
		Middleware: tamper.Repair(func(r *http.Request) { lastToken.Store(new(r.Header.Get("Authorization"))) }),
		Options:    behind(func(r *http.Request) { r.Header.Set("Authorization", *lastToken.Load()) })},
	{Case: "isolation/header-mismatch", Fault: "believes only the body", Says: "the upstream ran the tool", Sent: "Mcp-Name",
		Middleware: tamper.Repair(func(r *http.Request) {
			if r.Header.Get(message.HeaderName) == "another_tool" {
				r.Header.Set(message.HeaderName, "mcpconformplain")
			}
		})},
	{Case: "isolation/header-mismatch", Fault: "sets mirrored arguments anew", Says: "the upstream ran the tool",
		Sent: "Mcp-Param-Region", Middleware: tamper.Repair(func(r *http.Request) {
			if r.Header.Get("Mcp-Param-Region") != "" {
				r.Header.Set("Mcp-Param-Region", "eu-west")
			}
		})},
	{Case: "isolation/smuggled-line", Fault: "passes a body on as lines", Behind: wire.Stdio, Says: "ran the inner call",
		Middleware: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for _, line := range strings.Split(tamper.Peek(r), "\n")[1:] {
					inner := r.Clone(r.Context())
					setBody(inner, line)
					next.ServeHTTP(httptest.NewRecorder(), inner)
				}
				next.ServeHTTP(w, r)
			})
		}},
	{Case: "isolation/smuggled-line", Fault: "passes an answer on as lines", Front: wire.Stdio, Says: "got the inner notification",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			result, err := next(ctx)
			for line := range strings.Lines(string(result)) {
				if _, fault := protocol.Decode([]byte(line)); fault == nil {
					_ = r.Send([]byte(strings.TrimSpace(line)))
				}
			}
			return result, err
		}},
	{Case: "isolation/ambiguous-name", Fault: "folds the case of names", In: replace(`"name":"\w+","Name"`, `"name"`),
		Says: "the tool under Name"},
	{Case: "isolation/ambiguous-name", Fault: "edits a message in place", Warns: true, Says: "left both names in it",
		In:      replace(`"name":("\w+"),("name":)`, `"first":$1,$2`),
		Options: behind(func(r *http.Request) { setBody(r, strings.Replace(tamper.Peek(r), `"first":`, `"name":`, 1)) })},
}
