package client_test

import (
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const earlierResult = "got an earlier result"

// cachesBy answers each read from the first one with the same key, for ever.
func cachesBy(key func(uri string) string, m mutant) mutant {
	asked, cache := map[string]string{}, map[string]string{}
	m.Says = earlierResult
	m.Commands = when("resources/read", func(line string, back func(string)) string {
		asked[idOf(line)] = key(get(line, "params", "uri").Text())
		if result, known := cache[asked[idOf(line)]]; known {
			back(fmt.Sprintf(`{"id":%s,"result":%s}`, idOf(line), result))
			return ""
		}
		return line
	})
	m.Outcomes = when(`"contents"`, func(line string, _ func(string)) string {
		cache[asked[idOf(line)]] = string(get(line, "result").Raw)
		return line
	})
	return m
}

func wholeURI(uri string) string { return uri }

// tellsEverySubscription repeats a notification for the first subscription.
func tellsEverySubscription() filter {
	first := ""
	return func(line string, _ func(string)) string {
		switch event := get(line, "event").Text(); {
		case event == "listening" && first == "":
			first = idOf(line)
		case event == "notification" && first != "":
			return strings.Replace(line, `"id":`+idOf(line), `"id":`+first, 1) + "\n" + line
		}
		return line
	}
}

// afterRestart applies a filter in each server process but the first, which gets the client's first id.
func afterRestart(f filter) filter {
	restarted := false
	return func(line string, back func(string)) string {
		if restarted = restarted || strings.Contains(line, "server/discover") && idOf(line) != "1"; restarted {
			return f(line, back)
		}
		return line
	}
}

func prefetch(line string, _ func(string)) string {
	if address := regexp.MustCompile(`https://(127\.0\.0\.1:\d+)`).FindStringSubmatch(line); address != nil {
		conn, err := net.Dial("tcp", address[1])
		must(err)
		must(conn.Close())
	}
	return line
}

// keepsState adds the last requestState to each later call that has none.
func keepsState() filter {
	var state string
	return when(toolsCalled, func(line string, _ func(string)) string {
		if own := get(line, "params", "requestState"); own.Exists() {
			state = own.Text()
		} else if state != "" {
			return edit(line, func(call object) { call["params"].(object)["requestState"] = state })
		}
		return line
	})
}

// forgetsAnswers makes each repetition of a task's question look new.
func forgetsAnswers() filter {
	key := "confirm"
	return when("inputRequests", func(line string, _ func(string)) string {
		line = strings.Replace(line, `"confirm":`, `"`+key+`":`, 1)
		key += "+"
		return line
	})
}

func cancelsTaskByNotification() filter {
	var call string
	return func(line string, _ func(string)) string {
		if strings.Contains(line, toolsCalled) {
			call = idOf(line)
		} else if strings.Contains(line, "tasks/cancel") {
			return cancellationOf(call) + "\n" + line
		}
		return line
	}
}

var _ = register(
	cachesBy(strings.ToLower, mutant{Case: "caching/key", Fault: "folds case"}),
	cachesBy(wholeURI, mutant{Case: "caching/stale", Fault: "keeps it for ever", Warns: true}),
	cachesBy(wholeURI, mutant{Case: "caching/invalidated", Fault: "ignores notifications", Warns: true}),
	cachesBy(wholeURI, mutant{Case: "caching/not-after-input", Fault: "caches the last round"}),
	cachesBy(wholeURI, mutant{Case: "caching/private", Fault: "ignores the token"}),

	mutant{Case: "listen/delivers", Fault: "drops updates", Says: "was not told of it", In: when("resources/updated", drop)},
	mutant{Case: "listen/correlated", Fault: "tells every subscription", Says: "the first subscription got it", Outcomes: tellsEverySubscription()},
	mutant{Case: "listen/cancelled", Fault: "only stops waiting", Says: notTold, Out: when(cancelNote, drop)},
	mutant{Case: "listen/after-restart", Fault: "forgets subscriptions", Says: toldNone, Sent: "an exit of the server",
		Limits: lifted(limits.ListenAckTimeout), Out: afterRestart(when("subscriptions/listen", drop))},

	mutant{Case: "elicitation/form", Fault: "requires the mode", Says: "the server got no answer", In: when("elicitation/create", failInstead)},
	mutant{Case: "elicitation/form", Fault: "does not declare it", Says: "did not declare elicitation", Out: replace(`"elicitation":`, `"experimental":`)},
	mutant{Case: "elicitation/defaults", Fault: "skips a default of 0", Says: `content is {"city"`, Warns: true, Out: replace(`"age":0,`, "")},
	mutant{Case: "elicitation/answer-validated", Fault: "ignores types", Says: "went to the server", Warns: true, In: replace(`"type":"boolean"`, "")},
	mutant{Case: "elicitation/url-not-opened", Fault: "prefetches", Says: "connected to the URL", In: prefetch},
	mutant{Case: "elicitation/url-not-opened", Fault: "shortens the URL", Says: "not shown the URL", In: replace(`\?flow=1#step`, "")},
	mutant{Case: "elicitation/invalid-url", Fault: "resolves it", Says: "was shown it", Warns: true, In: replace(`"/relative"`, `"https://example.test/relative"`)},
	mutant{Case: "elicitation/invalid-url", Fault: "hangs on one", Says: toldNone, Sent: "/relative", Warns: true,
		In: when(`"/relative"`, drop)},
	mutant{Case: "elicitation/undeclared-mode", Fault: "takes it for a form", Says: "a result", Sent: "the mode voice",
		In: replace(`"voice"`, `"form"`)},
	mutant{Case: "sampling/answered", Fault: "has the wrong role", Says: `role is "user"`, Out: replace(`"assistant"`, `"user"`)},
	mutant{Case: "sampling/tools-declared", Fault: "keeps it to itself", Says: "did not declare sampling.tools", Out: replace(`"tools":\{\}`, "")},
	mutant{Case: "sampling/tool-results-checked", Fault: "checks only the first", Says: "reached the model", Warns: true,
		In: replace(`("role":"user"\}),.*\],"tools"`, `$1],"tools"`)},
	mutant{Case: "sampling/tool-results-checked", Fault: "hangs on one", Says: toldNone, Sent: "a tool result mixed",
		Warns: true, In: when(`"tool_result"`, drop)},
	mutant{Case: "roots/listed", Fault: "unescapes", Says: "a b", Out: replace("%20", " ")},
	mutant{Case: "input/undeclared", Fault: "has a stub", Says: "made up an answer",
		Commands: replace(`"do":"connect"`, `$0,"sampling":{"role":"assistant","model":"none","content":{"type":"text","text":""}}`)},

	mutant{Case: "rounds/answers", Fault: "mangles a key", Says: "again/ü", Out: replace("again/ü", "again")},
	mutant{Case: "rounds/state-echoed", Fault: "trims it", Says: "in the retry", Out: replace(`"requestState":" `, `"requestState":"`)},
	mutant{Case: "rounds/no-state", Fault: "keeps the last", Says: "in the second retry", Out: keepsState()},
	reusesID(mutant{Case: "rounds/new-id", Fault: "keeps the id", Says: "in both"}),
	mutant{Case: "rounds/isolated", Fault: "keeps it in the client", Says: "in the other call", Out: keepsState()},

	mutant{Case: "tasks/result", Fault: "cannot read a task", Says: gotError, Sent: "a task that completes",
		In: when(`"resultType":"task"`, failInstead)},
	mutant{Case: "tasks/failure", Fault: "reports an empty result", Says: gotResult, Sent: "the status cancelled",
		Warns: true, In: replace(`"status":"cancelled"`, `"status":"completed","result":{"content":[]}`)},
	mutant{Case: "tasks/poll-interval", Fault: "polls twice", Says: "two polls came", Warns: true,
		Out: when("tasks/get", func(line string, back func(string)) string {
			return line + "\n" + replace(`"id":\d+`, `"id":"again"`)(line, back)
		})},
	mutant{Case: "tasks/input", Fault: "asks at each poll", Says: "asked 3 times", Warns: true, In: forgetsAnswers()},
	mutant{Case: "tasks/cancel", Fault: "cancels the call", Says: "sent notifications/cancelled", Out: cancelsTaskByNotification()},
	mutant{Case: "tasks/name-header", Fault: "omits it", Says: "Mcp-Name came 0 times", HTTP: setHeader("Mcp-Name", "")},
	mutant{Case: "tasks/unsupported-request", Fault: "reports an empty prompt", Says: gotResult, Sent: "prompts/get",
		In: replace(`"resultType":"task"`, `"messages":[]`)},
)
