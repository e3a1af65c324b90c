package server_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// echoOnGetStreams opens GET streams by itself, and sends on all of them what copyOf makes of each POST.
func echoOnGetStreams(copyOf func(request string) string) tamper.Middleware {
	var streams sync.Map
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				if message := copyOf(tamper.Peek(r)); message != "" {
					for stream := range streams.Range {
						stream.(chan string) <- message
					}
				}
				next.ServeHTTP(w, r)
				return
			}
			stream := make(chan string, 8)
			streams.Store(stream, nil)
			defer streams.Delete(stream)
			w.Header().Set("Content-Type", "text/event-stream")
			for {
				_ = http.NewResponseController(w).Flush()
				select {
				case message := <-stream:
					_, _ = io.WriteString(w, "data: "+message+"\n\n")
				case <-r.Context().Done():
					return
				}
			}
		})
	}
}

func updateFor(request string) string {
	if !strings.Contains(request, "conform_touch") {
		return ""
	}
	return `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":` + string(parsed(request).Get("params", "arguments").Raw) + `}`
}

func replayForeignProgress(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if next.ServeHTTP(w, r); r.Header.Get("Last-Event-ID") != "" {
			_, _ = io.WriteString(w, `data: {"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"other","progress":1}}`+"\n\n")
		}
	})
}

func cancelOnDisconnect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := tamper.Peek(r)
		if strings.Contains(request, "conform_sleep") {
			go func() {
				<-r.Context().Done()
				cancellation, _ := http.NewRequest(http.MethodPost, "http://"+r.Host+r.URL.Path,
					strings.NewReader(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":`+idOf(request)+`}}`))
				cancellation.Header = r.Header.Clone()
				if answer, err := http.DefaultClient.Do(cancellation); err == nil {
					_ = answer.Body.Close()
				}
			}()
		}
		next.ServeHTTP(w, r)
	})
}

// dropThirdPing spares the two pings that the harness sends during discovery.
func dropThirdPing() func(string, func(string)) string {
	pings := 0
	return dropOn(func(line string) bool {
		if methodOf(line) != "ping" {
			return false
		}
		pings++
		return pings == 3
	})
}

// reuseRequestID shows the client one id for every request of the server.
func reuseRequestID() mutant {
	var latest atomic.Value
	return mutant{Case: "ids/server-requests", Fault: "always the same", Says: "two requests came",
		Out: func(_, line string) string {
			if methodOf(line) != "sampling/createMessage" {
				return line
			}
			latest.Store(idOf(line))
			return strings.Replace(line, `"id":`+idOf(line), `"id":"same"`, 1)
		},
		In: func(line string, _ func(string)) string {
			id, _ := latest.Load().(string)
			return strings.Replace(line, `"id":"same"`, `"id":`+id, 1)
		}}
}

func isClientResponse(line string) bool { return methodOf(line) == "" && idOf(line) != "" }

func assumingCapabilities(line string, _ func(string)) string {
	if methodOf(line) != "initialize" {
		return line
	}
	return edit(line, func(message doc) {
		message["params"].(doc)["capabilities"] = doc{"sampling": doc{}, "elicitation": doc{}, "roots": doc{}}
	})
}

func askRootsEarly(request, line string) string {
	if methodOf(request) == "initialize" {
		return line + "\n" + `{"jsonrpc":"2.0","id":"early","method":"roots/list"}`
	}
	return line
}

func removing(pattern string) tamper.Middleware {
	compiled := regexp.MustCompile(pattern)
	return rewriteBodies(func(_, body string) string { return compiled.ReplaceAllString(body, "") })
}

var streamPartOfEventID = regexp.MustCompile(`id: \d+-`)

var _ = register(
	mutant{Case: "subscribe/served", Fault: "no unsubscribe", Says: "-32601", In: replaceIn("resources/unsubscribe", "resources/none")},
	mutant{Case: "subscribe/updated", Fault: "sends none", Warns: true, Says: "no update came", Out: dropLinesWith("notifications/resources/updated")},
	mutant{Case: "subscribe/only-subscribers", Fault: "ignores unsubscribe", Warns: true, Says: "after resources/unsubscribe", In: answerOn(containing("resources/unsubscribe"), anyResult)},
	mutant{Case: "list-changed/tools", Fault: "sends none", Warns: true, Says: "no notifications/tools", Out: dropLinesWith("list_changed")},
	mutant{Case: "list-changed/prompts", Fault: "sends none", Warns: true, Says: "no notifications/prompts", Out: dropLinesWith("list_changed")},
	mutant{Case: "list-changed/declared", Fault: "is not", Says: "not declared", Out: replaceOut(`"listChanged":true`, `"listChanged":false`)},

	mutant{Case: "streams/concurrent-requests", Fault: "loses the second", Says: "no response",
		Sent: "three requests at once", At: message.V20251125,
		In: dropThirdPing()},
	mutant{Case: "streams/no-response-on-get", Fault: "copies responses", Says: "on the GET stream", HTTP: echoOnGetStreams(func(request string) string {
		if methodOf(request) != "ping" {
			return ""
		}
		return response(request, anyResult)
	})},
	mutant{Case: "streams/no-broadcast", Fault: "sends on all", Says: "on both streams", HTTP: echoOnGetStreams(updateFor)},
	mutant{Case: "streams/event-ids", Fault: "counts for each stream", Says: "used twice",
		HTTP: rewriteBodies(func(_, body string) string { return streamPartOfEventID.ReplaceAllString(body, "id: ") })},
	mutant{Case: "streams/priming", Fault: "none", Warns: true, Says: "no priming event", HTTP: removing(`id: \d+-0\n`)},
	mutant{Case: "streams/retry", Fault: "none", Warns: true, Says: "no retry field", HTTP: removing(`retry: \d+\n`)},
	mutant{Case: "streams/resumption", Fault: "forgets the stream", Warns: true, Says: "HTTP 400",
		HTTP: tamper.Intercept(func(r *http.Request) bool { return r.Header.Get("Last-Event-ID") != "" }, http.StatusBadRequest)},
	mutant{Case: "streams/replay-own-stream", Fault: "one log for the session", Says: "another request was replayed", HTTP: replayForeignProgress},
	mutant{Case: "streams/disconnect-keeps-request", Fault: "cancels", Warns: true, Says: "was cancelled", HTTP: cancelOnDisconnect},

	mutant{Case: "sampling/round-trip", Fault: "drops the answer", Says: "no response", Sent: "test_sampling",
		In: dropOn(isClientResponse)},
	mutant{Case: "elicitation/round-trip", Fault: "drops the answer", Says: "no response", Sent: "test_elicitation",
		In: dropOn(isClientResponse)},
	mutant{Case: "roots/round-trip", Fault: "changes the answer", Warns: true, Says: "repeats the answer", In: replaceIn("conform-answer", "other")},
	mutant{Case: "sampling/undeclared", Fault: "asks anyway", Says: "sent sampling/createMessage", In: assumingCapabilities},
	mutant{Case: "elicitation/undeclared", Fault: "asks anyway", Says: "sent elicitation/create", In: assumingCapabilities},
	mutant{Case: "roots/undeclared", Fault: "asks anyway", Says: "sent roots/list", In: assumingCapabilities},
	mutant{Case: "sampling/tools-undeclared", Fault: "offers one", Says: "params.tools[0]",
		Out: replaceOut(`"maxTokens"`, `"tools":[{"name":"a","inputSchema":{"type":"object"}}],"maxTokens"`)},
	mutant{Case: "sampling/tools-undeclared", Fault: "offers one in a session", Says: "params.tools[0]", At: message.V20251125,
		Out: replaceOut(`"maxTokens"`, `"tools":[{"name":"a","inputSchema":{"type":"object"}}],"maxTokens"`)},
	mutant{Case: "elicitation/undeclared-mode", Fault: "sends a form", Says: "declared only url", In: assumingCapabilities},
	mutant{Case: "elicitation/declined", Fault: "waits on", Warns: true, Says: "action:cancel", In: dropOn(containing(`"action":"cancel"`))},
	mutant{Case: "elicitation/defaults", Fault: "drops them", Warns: true, Says: "name.default is absent", Out: replaceOut(`"default"`, `"x-default"`)},
	mutant{Case: "elicitation/enums", Fault: "drops the names", Warns: true, Says: "enumNames[0] is absent", Out: replaceOut(`"enumNames"`, `"x-names"`)},
	reuseRequestID(),
	mutant{Case: "http/response-accepted", Fault: "says 200", Says: "HTTP 200", HTTP: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isClientResponse(tamper.Peek(r)) {
				tamper.Restatus(http.StatusAccepted, http.StatusOK)(next).ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}},
	mutant{Case: "lifecycle/no-early-requests", Fault: "asks for roots", Warns: true, Says: "roots/list", Out: askRootsEarly},

	mutant{Case: "batches/requests", Fault: "takes none", Says: "no response to the id", In: dropOn(func(line string) bool { return strings.HasPrefix(line, "[") })},
	mutant{Case: "batches/mixed", Fault: "stops at the notification", Says: "no response to the id", In: func(line string, _ func(string)) string {
		if items := parsed(line).Items(); len(items) > 2 {
			return "[" + string(items[0].Raw) + "]"
		}
		return line
	}},
)
