package server_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func undeclaring(capability string) func(string, string) string {
	return editResult("server/discover", func(result doc) { delete(result["capabilities"].(doc), capability) })
}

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
	refuseHandshake := tamper.Intercept(func(r *http.Request) bool { return methodOf(tamper.Peek(r)) == "initialize" }, http.StatusBadRequest)
	return refuseHandshake(tamper.Corrupt(func(_ *http.Request, _ string, answer *httptest.ResponseRecorder) {
		answer.Header().Set(message.HeaderSession, "minted")
	})(next))
}

func withIcon(source string) func(string, string) string {
	return editFirstListed("tools", func(tool doc) { tool["icons"] = []any{doc{"src": source}} })
}

var inlineIcon = mutant{Fault: "none, with an icon", Out: withIcon("data:image/png;base64,AAAA")}

var _ = register(
	mutant{Case: "capabilities/tools-declared", Fault: "is not", Says: "not declared", Out: undeclaring("tools")},
	mutant{Case: "capabilities/prompts-declared", Fault: "is not", Says: "not declared", Out: undeclaring("prompts")},
	mutant{Case: "capabilities/resources-declared", Fault: "is not", Says: "not declared", Out: undeclaring("resources")},
	mutant{Case: "capabilities/completions-declared", Fault: "is not", Says: "not declared", Out: undeclaring("completions")},
	mutant{Case: "capabilities/missing", Fault: "a list of names", Says: "sampling is absent",
		Out: replaceOut(`"requiredCapabilities":{"sampling":{}}`, `"requiredCapabilities":["sampling"]`)},
	mutant{Case: "capabilities/extension-ids", Fault: "no prefix", Says: `named "tasks"`, Out: replaceOut("io.modelcontextprotocol/tasks", "tasks")},

	mutant{Case: "stateless/capabilities-not-kept", Fault: "keeps them", Says: "only the request before it", In: keepSampling()},
	mutant{Case: "stateless/same-lists", Fault: "they differ", Says: "a list of its own", HTTP: alternateLists()},
	mutant{Case: "stateless/removed-methods", Fault: "serves ping", Warns: true, Says: "a result", Sent: "ping",
		In: answerOn(containing(`"ping"`), anyResult)},
	mutant{Case: "stateless/session-headers-ignored", Fault: "mints an id", Warns: true, Says: "minted", HTTP: modernOnlyWithSessions},

	mutant{Case: "results/type", Fault: "a word of its own", Says: "success", Out: editResult("prompts/list", func(result doc) { result["resultType"] = "success" })},
	mutant{Case: "http/error-ids", Fault: "null in a mismatch", Says: "id is null", HTTP: rewriteBodies(func(_, body string) string {
		if !strings.Contains(body, "-32020") {
			return body
		}
		return edit(body, func(message doc) { message["id"] = nil })
	})},
	mutant{Case: "meta/trace-context", Fault: "a bare trace id", Says: "traceparent is",
		Out: editResult("traceparent", func(result doc) { result["_meta"] = doc{"traceparent": "0123456789abcdef"} })},
	mutant{Case: "meta/key-names", Fault: "a leading underscore", Says: "_private", Out: editFirstListed("tools", func(tool doc) { tool["_meta"] = doc{"_private": 1} })},
	mutant{Case: "icons/well-formed", Fault: "a file URI", Warns: true, Says: "file:",
		Out: withIcon("file:///icon.png"), Twin: &inlineIcon},
	inlineIcon,
)
