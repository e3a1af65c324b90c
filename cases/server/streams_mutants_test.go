package server_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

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
	return `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":` +
		string(parsed(request).Get("params", "arguments").Raw) + `}`
}

func replayForeignProgress(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if next.ServeHTTP(w, r); r.Header.Get("Last-Event-ID") != "" {
			_, _ = io.WriteString(w,
				`data: {"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"other","progress":1}}`+"\n\n")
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
					strings.NewReader(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":`+
						idOf(request)+`}}`))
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

func removing(pattern string) tamper.Middleware {
	compiled := regexp.MustCompile(pattern)
	return rewriteBodies(func(_, body string) string { return compiled.ReplaceAllString(body, "") })
}

var streamPartOfEventID = regexp.MustCompile(`id: \d+-`)

var _ = register(
	mutant{Case: "streams/concurrent-requests", Fault: "loses the second", Says: "no response",
		Sent: "three requests at once", At: message.V20251125,
		In: dropThirdPing()},
	mutant{Case: "streams/no-response-on-get", Fault: "copies responses", Says: "on the GET stream",
		HTTP: echoOnGetStreams(func(request string) string {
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
		HTTP: tamper.Intercept(func(r *http.Request) bool { return r.Header.Get("Last-Event-ID") != "" },
			http.StatusBadRequest)},
	mutant{Case: "streams/replay-own-stream", Fault: "one log for the session", Says: "another request was replayed",
		HTTP: replayForeignProgress},
	mutant{Case: "streams/disconnect-keeps-request", Fault: "cancels", Warns: true, Says: "was cancelled",
		HTTP: cancelOnDisconnect},
)
