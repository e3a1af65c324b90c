package server_test

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const noSuchMethod = `"error":{"code":-32601,"message":"no such method"}`

// These servers never do what a rule is about, so its case has no chance to fail and must not pass.
var (
	neverNotifying = mutant{Fault: "none, with no notifications of its own",
		Options: impatient, Out: func(_, line string) string {
			if methodOf(line) != "" && methodOf(line) != acknowledgementText {
				return ""
			}
			return line
		}}
	neverLogging = mutant{Fault: "none, with no logging", Out: func(request, line string) string {
		return withholding("notifications/message")(request, undeclaring("logging")(request, line))
	}}
	oneReport = mutant{Fault: "none, with one report of progress",
		Out: substituting("progress", `.*"progress":(0|50)\b.*`, "")}
	emptyLists = mutant{Fault: "none, with empty lists", Out: editResult("/list", func(result doc) {
		delete(result, "nextCursor")
		for name, value := range result {
			if _, isList := value.([]any); isList {
				result[name] = []any{}
			}
		}
	})}
	unmarked = mutant{Fault: "none that these cases judge, with no resultType, cacheScope or _meta",
		Out: editResult("", func(result doc) {
			for _, name := range []string{"resultType", "cacheScope", "_meta"} {
				delete(result, name)
			}
			tools, _ := result["tools"].([]any)
			for _, tool := range tools {
				delete(tool.(doc), "_meta")
			}
		})}
	neverAsking = mutant{Fault: "none, with tools that ask for nothing",
		In: answerOn(calls("tools/call"), `"result":{"resultType":"complete","content":[]}`)}
	textPrompts = mutant{Fault: "none, with prompts of text", In: answerOn(calls("prompts/get"),
		`"result":{"resultType":"complete","messages":[{"role":"user","content":{"type":"text","text":"a"}}]}`)}
	notSubscribing = mutant{Fault: "none, with no resources/subscribe",
		In: answerOn(calls("resources/subscribe"), noSuchMethod)}
	noExtensions = mutant{Fault: "none, with no extension", Out: editResult("server/discover",
		func(result doc) { result["capabilities"].(doc)["extensions"] = doc{} })}
	unofferedPrompts = mutant{Fault: "none, with no prompts", Out: undeclaring("prompts"),
		In: answerOn(calls("prompts/list"), noSuchMethod)}
	oneStream  = mutant{Fault: "none, with one GET stream for a session", On: wire.HTTP, HTTP: headHoldsStream}
	unchanging = mutant{Fault: "none, with no listChanged", Out: func(request, line string) string {
		line = strings.ReplaceAll(line, `"listChanged":true`, `"listChanged":false`)
		return withholding("list_changed")(request, line)
	}}
	emptyListsOnHTTP = mutant{Fault: "none, with empty lists on HTTP", On: wire.HTTP,
		HTTP: rewriteBodies(emptyLists.Out)}
	plainAnswers = mutant{Fault: "none, answering with JSON", On: wire.HTTP}

	_ = register(neverNotifying, neverLogging, oneReport, emptyLists, unmarked, neverAsking, textPrompts,
		notSubscribing, noExtensions, unofferedPrompts, oneStream, unchanging, emptyListsOnHTTP, plainAnswers)
)

func untested(server mutant, id, says string) variant {
	return variant{id + ", whose premise it does not meet", server, id, reports.Skip, says}
}

var _ = spare(
	untested(neverNotifying, "logging/threshold", "logs nothing below error"),
	untested(neverNotifying, "logging/only-on-request", "logs nothing"),
	untested(neverNotifying, "progress/only-on-request", "no progress"),
	untested(neverNotifying, "progress/stops", "no progress"),
	untested(neverNotifying, "subscriptions/filter", "not even a subscription that asked"),
	untested(neverNotifying, "subscriptions/filter-by-uri", "not even a subscription that asked"),
	untested(neverNotifying, "subscriptions/no-request-messages", "no log message or progress"),
	untested(neverLogging, "logging/declared", "neither declares"),
	untested(oneReport, "progress/increases", "only once"),
	untested(emptyLists, "lists/tools/paging", "nothing to follow"),
	untested(unmarked, "results/type", "no result has"),
	untested(unmarked, "caching/scope-across-pages", "no two pages"),
	untested(unmarked, "meta/key-names", "has a _meta key"),
	untested(neverAsking, "sampling/undeclared", "sent no sampling/createMessage"),
	untested(neverAsking, "elicitation/undeclared-mode", "sent no elicitation/create"),
	untested(neverAsking, "input-required/declared-capabilities", "asked no client"),
	untested(textPrompts, "prompts/get-listed", "anything but text"),
	untested(notSubscribing, "params/resources-subscribe", "does not have"),
	untested(noExtensions, "capabilities/extension-ids", "no extension"),
	untested(unofferedPrompts, "capabilities/prompts-declared", "neither declares nor offers"),
	untested(oneStream, "streams/no-broadcast", "refuses a second"),
	untested(unchanging, "list-changed/declared", "neither declares"),
	untested(emptyListsOnHTTP, "stateless/same-lists", "is empty"),
	untested(plainAnswers, "http/stream-ends", "with JSON"),
	untested(refusingCancellations, "cancellation/unknown-request", "did not take"),
)
