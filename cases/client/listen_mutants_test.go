package client_test

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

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

var _ = register(
	mutant{Case: "listen/delivers", Fault: "drops updates", Says: "was not told of it",
		In: when("resources/updated", drop)},
	mutant{Case: "listen/correlated", Fault: "tells every subscription", Says: "the first subscription got it",
		Outcomes: tellsEverySubscription()},
	mutant{Case: "listen/cancelled", Fault: "only stops waiting", Says: notTold, Out: when(cancelNote, drop)},
	mutant{Case: "listen/after-restart", Fault: "forgets subscriptions", Says: toldNone, Sent: "an exit of the server",
		Limits: lifted(limits.ListenAckTimeout), Out: afterRestart(when("subscriptions/listen", drop))},
)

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
