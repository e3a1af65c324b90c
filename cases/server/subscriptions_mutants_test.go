package server_test

import (
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const acknowledgementText = "notifications/subscriptions/acknowledged"

// withholding is an Out that drops the lines that contain the text.
func withholding(text string) func(string, string) string {
	return func(_, line string) string {
		if strings.Contains(line, text) {
			return ""
		}
		return line
	}
}

// substituting is an Out that replaces a pattern in the lines that contain the text.
func substituting(text, pattern, replacement string) func(string, string) string {
	compiled := regexp.MustCompile(pattern)
	return func(_, line string) string {
		if !strings.Contains(line, text) {
			return line
		}
		return compiled.ReplaceAllString(line, replacement)
	}
}

// editingParams is an In for the params of requests that contain the text.
func editingParams(text string, change func(params doc)) func(string, func(string)) string {
	return func(line string, _ func(string)) string {
		if !strings.Contains(line, text) {
			return line
		}
		return edit(line, func(message doc) { change(message["params"].(doc)) })
	}
}

// tagWithLastSubscription is an Out that puts the lines that contain the text on the latest subscription.
func tagWithLastSubscription(text string) func(string, string) string {
	var meta message.JSON
	return func(_, line string) string {
		if methodOf(line) == acknowledgementText {
			meta = parsed(line).Get("params", "_meta")
		} else if strings.Contains(line, text) {
			return edit(line, func(message doc) { message["params"].(doc)["_meta"] = meta })
		}
		return line
	}
}

func impatient(options *harness.Options) { options.Timeout = gateTimeout * 2 / 3 }

var _ = register(
	mutant{Case: "subscriptions/acknowledged", Fault: "none is sent", Says: "no acknowledgement",
		Out: withholding(acknowledgementText)},
	mutant{Case: "subscriptions/acknowledged", Fault: "a change comes first", Says: "the first message is",
		Out: substituting(acknowledgementText, `^(.*)subscriptions/acknowledged(.*)$`, "${1}tools/list_changed${2}\n$0")},
	mutant{Case: "subscriptions/acknowledged", Fault: "promised and not served", Says: "promise", Warns: true,
		In: replaceIn("subscriptions/listen", "subscriptions/none")},
	mutant{Case: "subscriptions/acknowledged-subset", Fault: "false counts as true", Says: "promptsListChanged is true",
		In: replaceIn(`"promptsListChanged":false`, `"promptsListChanged":true`)},
	mutant{Case: "subscriptions/id", Fault: "a number becomes a string", Says: `subscriptionId is "`,
		Out: substituting(acknowledgementText, `subscriptionId":(\d+)`, `subscriptionId":"$1"`)},
	mutant{Case: "subscriptions/id", Fault: "left out", Says: "subscriptionId is absent",
		Out: replaceOut("/subscriptionId", "/other")},
	mutant{Case: "subscriptions/malformed-filter", Fault: "crashes", Says: crashed, In: crashOn(containing("[null,1]"))},
	throwing("subscriptions/malformed-filter", containing("[null,1]")),
	mutant{Case: "subscriptions/tools-list-changed", Fault: "silent", Says: "no notifications/tools", Warns: true,
		Out: withholding("list_changed")},
	mutant{Case: "subscriptions/prompts-list-changed", Fault: "silent", Says: "no notifications/prompts", Warns: true,
		Out: withholding("list_changed")},
	mutant{Case: "subscriptions/resources-list-changed", Fault: "silent", Says: "no notifications/resources",
		Warns: true, Out: withholding("list_changed")},
	mutant{Case: "subscriptions/resource-updated", Fault: "silent", Says: "no notifications/resources/updated",
		Warns: true, Out: withholding("resources/updated")},
	mutant{Case: "subscriptions/filter", Fault: "ignored", Says: "on a subscription to prompts",
		In: replaceIn(`"toolsListChanged":false`, `"toolsListChanged":true`)},
	mutant{Case: "subscriptions/filter-by-uri", Fault: "ignored", Says: "an update of test://static-text",
		In: replaceIn(`["test://watched-resource"]`, `["test://watched-resource","test://static-text"]`)},
	mutant{Case: "subscriptions/concurrent", Fault: "changes have no id", Says: "subscriptionId is absent",
		Out: substituting("list_changed", "/subscriptionId", "/other")},
	mutant{Case: "subscriptions/concurrent", Fault: "only the latest is served", Says: "only one of the two", Warns: true,
		Out: tagWithLastSubscription("list_changed"), Options: impatient},
	mutant{Case: "subscriptions/no-request-messages", Fault: "logs are broadcast",
		Says: "notifications/message on the subscription",
		Out:  tagWithLastSubscription("notifications/message")},
	mutant{Case: "subscriptions/cancel", Fault: "ignored", Says: "on the cancelled subscription", Warns: true,
		On: wire.Stdio,
		In: dropOn(containing("notifications/cancelled"))},
	mutant{Case: "subscriptions/graceful-closure", Fault: "no result", Says: "no response", Sent: "then SIGTERM",
		Warns: true,
		Out: func(request, line string) string {
			if methodOf(request) == "subscriptions/listen" {
				return ""
			}
			return line
		}},
	mutant{Case: "subscriptions/teardown-notice", Fault: "not sent", Says: "no notifications/cancelled",
		Out:  withholding("notifications/cancelled"),
		Main: lingers}, // Whether a prompt exit is seen as the aftermath is a matter of chance.
)
