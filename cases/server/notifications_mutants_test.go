package server_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func dropLinesWith(text string) func(string, string) string {
	return func(_, line string) string {
		if strings.Contains(line, text) {
			return ""
		}
		return line
	}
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

// delayLastProgress sends the final report after the response.
func delayLastProgress() func(string, string) string {
	held := ""
	return func(request, line string) string {
		switch {
		case strings.Contains(line, `"progress":100`):
			held = line
			return ""
		case strings.Contains(request, "test_tool_with_progress"):
			return line + "\n" + held
		}
		return line
	}
}

func answerCancelled(line string, answer func(string)) string {
	if methodOf(line) == "notifications/cancelled" {
		answer(`{"jsonrpc":"2.0","id":` + string(parsed(line).Get("params", "requestId").Raw) + `,` + internalError + `}`)
	}
	return line
}

// cancelEverySleep takes one cancellation for all.
func cancelEverySleep() func(string, func(string)) string {
	var sleeping []string
	return func(line string, _ func(string)) string {
		if strings.Contains(line, "conform_sleep") {
			sleeping = append(sleeping, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":`+idOf(line)+`}}`)
		}
		if methodOf(line) == "notifications/cancelled" {
			return strings.Join(sleeping, "\n")
		}
		return line
	}
}

func rememberCancellations() func(string, func(string)) string {
	cancelled := map[string]bool{}
	return answerOn(func(line string) bool {
		if methodOf(line) == "notifications/cancelled" {
			cancelled[string(parsed(line).Get("params", "requestId").Raw)] = true
		}
		return cancelled[idOf(line)]
	}, internalError)
}

func loseOneSleepResult() func(string, string) string {
	var once sync.Once
	return func(request, line string) string {
		if strings.Contains(request, "conform_sleep") {
			once.Do(func() { line = "" })
		}
		return line
	}
}

var anyProgressToken = regexp.MustCompile(`"progressToken":"\w+"`)

var _ = register(
	mutant{Case: "logging/declared", Fault: "is not", Says: "not declared", Out: undeclaring("logging")},
	mutant{Case: "logging/levels", Fault: "lacks notice", Says: "-32603", At: message.V20251125, In: answerOn(containing(`"notice"`), internalError)},
	mutant{Case: "logging/invalid-level", Fault: "takes it", Warns: true, Says: "a result", Sent: `"loud"`,
		In: replaceIn(`"loud"`, `"info"`)},
	mutant{Case: "logging/delivered", Fault: "loses one", Warns: true, Says: "2 of the fixture's 3", Out: dropLinesWith("halfway")},
	mutant{Case: "logging/threshold", Fault: "ignores it", Warns: true, Says: "the requested level was error", In: replaceIn(`"error"`, `"debug"`)},
	mutant{Case: "logging/only-on-request", Fault: "has a default level", Says: "set no level", In: func(line string, _ func(string)) string {
		return edit(line, func(message doc) { message["params"].(doc)["_meta"].(doc)["io.modelcontextprotocol/logLevel"] = "info" })
	}},

	mutant{Case: "progress/delivered", Fault: "sends none", Warns: true, Says: "0 of the fixture's 3", Out: dropLinesWith("notifications/progress")},
	mutant{Case: "progress/token", Fault: "makes it a string", Says: "the token was 7", Out: replaceOut(`"progressToken":7`, `"progressToken":"7"`)},
	mutant{Case: "progress/only-on-request", Fault: "makes a token up", Says: "progress came", In: replaceIn(`"_meta":{`, `"_meta":{"progressToken":0,`)},
	mutant{Case: "progress/increases", Fault: "stands still", Says: "from 50 to 50", Out: replaceOut(`"progress":100`, `"progress":50`)},
	mutant{Case: "progress/stops", Fault: "the last is late", Says: "after the response", Out: delayLastProgress()},
	mutant{Case: "progress/own-stream", Fault: "keeps one token", Says: "the other request's token", HTTP: rewriteBodies(func(_, body string) string {
		return anyProgressToken.ReplaceAllString(body, `"progressToken":"second"`)
	})},
	mutant{Case: "http/stream-not-buffered", Fault: "no header", Warns: true, Says: `X-Accel-Buffering is ""`,
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, answer *httptest.ResponseRecorder) {
			answer.Header().Del("X-Accel-Buffering")
		})},

	mutant{Case: "cancellation/stops-work", Fault: "ignores it", Warns: true, Says: "still running", In: dropOn(containing("notifications/cancelled"))},
	mutant{Case: "cancellation/stops-work", Fault: "cancels all", Says: "cancelled too", In: cancelEverySleep()},
	mutant{Case: "cancellation/nothing-follows", Fault: "an error", Says: "-32603", In: answerCancelled},
	mutant{Case: "cancellation/no-response", Fault: "an error", Warns: true, Says: "-32603", In: answerCancelled},
	mutant{Case: "cancellation/unknown-request", Fault: "remembers it", Warns: true, Says: "-32603", In: rememberCancellations()},
	mutant{Case: "cancellation/race", Fault: "crashes", Says: crashed, In: crashOn(containing("notifications/cancelled"))},
	mutant{Case: "cancellation/race", Fault: "cancels the next request instead", Says: "no response",
		Sent: "each cancelled",
		In:   dropOn(following(calls("notifications/cancelled"), calls("server/discover")))},
	mutant{Case: "flood/calls-ending-together", Fault: "loses one", Says: "no response", Sent: "that end together",
		Out: loseOneSleepResult()},
)
