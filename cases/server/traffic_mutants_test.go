package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
)

const absentName = "mcp-conform/no-such-thing"

// alsoSend is an Out that adds a line after the response to requests that contain the text.
func alsoSend(text string, extra func(response string) string) func(string, string) string {
	return func(request, line string) string {
		if strings.Contains(request, text) {
			return line + "\n" + extra(line)
		}
		return line
	}
}

// asEventStream sends each JSON answer as an event stream, after the given text.
func asEventStream(prelude string) tamper.Middleware {
	return func(next http.Handler) http.Handler {
		converting := tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			if response.Code == http.StatusOK && response.Header().Get("Content-Type") == "application/json" {
				body := strings.TrimSpace(response.Body.String())
				response.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
				response.Body.Reset()
				response.Body.WriteString(prelude + "event: message\r\ndata:" + body[:1] + "\r\ndata: " +
					body[1:] + "\r\n\r\n")
			}
		})(next)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength > 0 && r.ContentLength < 1000 && strings.Contains(tamper.Peek(r), `/list"`) {
				converting.ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func withBanner(serve func()) {
	fmt.Println("Server started")
	serve()
}

var _ = register(
	mutant{Case: "stdio/stdout-hygiene", Fault: "a banner", Says: "not a JSON-RPC message: Server started",
		Main: withBanner},
	mutant{Case: "stdio/stdout-hygiene", Fault: "a JSON log line", Says: `{"level":"error"`,
		Out: alsoSend("tools/list", func(string) string { return `{"level":"error","error":"x"}` })},
	mutant{Case: "traffic/framing", Fault: "an event that is text", Says: "not a JSON-RPC message: hello",
		HTTP: asEventStream("data: hello\n\n")},
	mutant{Case: "traffic/utf-8", Fault: "Latin-1", Says: "not valid UTF-8", Out: replaceOut(`"mutant"`, "\"mut\xe9nt\"")},
	mutant{Case: "traffic/envelope", Fault: "a null error beside the result", Says: "both a result and an error",
		Out: replaceOut(`"result":`, `"error":null,"result":`)},
	mutant{Case: "traffic/envelope", Fault: "no jsonrpc", Says: `"jsonrpc" is not "2.0"`,
		Out: replaceOut(`"jsonrpc":"2.0",`, "")},
	mutant{Case: "traffic/id-pairing", Fault: "answers twice", Says: "a second response",
		Out: alsoSend("tools/list", func(line string) string { return line })},
	mutant{Case: "traffic/shapes", Fault: "a null cursor", Says: "nextCursor",
		Out: editResult("tools/list", func(result doc) { result["nextCursor"] = nil })},
	mutant{Case: "traffic/direction", Fault: "sends a request", Says: "the server sent ping",
		Out: alsoSend("tools/list", func(string) string { return `{"jsonrpc":"2.0","id":"s","method":"ping"}` })},
	mutant{Case: "traffic/reserved-error-codes", Fault: "invents a code", Says: "-32050",
		Out: replaceOut("-32601", "-32050")},
	mutant{Case: "traffic/stays-up", Fault: "exits on an unknown method", Says: crashed,
		In: crashOn(containing(absentName))},
)
