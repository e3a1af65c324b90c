package server_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// keepSampling goes on assuming sampling once a request has declared it.
func keepSampling() func(string, func(string)) string {
	declared := false
	return func(line string, _ func(string)) string {
		if declared = declared || strings.Contains(line, `"sampling"`); declared {
			return strings.Replace(line, `clientCapabilities":{}`, `clientCapabilities":{"sampling":{}}`, 1)
		}
		return line
	}
}

// alternateLists stands for two replicas with different prompts behind one address.
func alternateLists() tamper.Middleware {
	var turn atomic.Int64
	return tamper.Corrupt(func(_ *http.Request, body string, answer *httptest.ResponseRecorder) {
		if methodOf(body) == "prompts/list" && turn.Add(1)%2 == 0 {
			renamed := strings.ReplaceAll(answer.Body.String(), "test_simple_prompt", "another_prompt")
			answer.Body.Reset()
			answer.Body.WriteString(renamed)
		}
	})
}

func modernOnlyWithSessions(next http.Handler) http.Handler {
	refuseHandshake := tamper.Intercept(func(r *http.Request) bool { return methodOf(tamper.Peek(r)) == "initialize" },
		http.StatusBadRequest)
	return refuseHandshake(tamper.Corrupt(func(_ *http.Request, _ string, answer *httptest.ResponseRecorder) {
		answer.Header().Set(message.HeaderSession, "minted")
	})(next))
}

var _ = register(
	mutant{Case: "stateless/capabilities-not-kept", Fault: "keeps them", Says: "only the request before it",
		In: keepSampling()},
	mutant{Case: "stateless/same-lists", Fault: "they differ", Says: "a list of its own", HTTP: alternateLists()},
	mutant{Case: "stateless/removed-methods", Fault: "serves ping", Warns: true, Says: "a result", Sent: "ping",
		In: answerOn(containing(`"ping"`), anyResult)},
	mutant{Case: "stateless/session-headers-ignored", Fault: "mints an id", Warns: true, Says: "minted",
		HTTP: modernOnlyWithSessions},
)
