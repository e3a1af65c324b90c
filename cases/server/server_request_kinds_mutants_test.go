package server_test

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
)

// editParams is an Out for the server's own messages with that method.
func editParams(method string, change func(params doc)) func(string, string) string {
	return func(_, line string) string {
		if methodOf(line) != method {
			return line
		}
		return edit(line, func(message doc) { change(message["params"].(doc)) })
	}
}

// editToolResults changes the last message of a request for sampling that has more than one.
func editToolResults(change func(last doc)) func(string, string) string {
	return editParams("sampling/createMessage", func(params doc) {
		if messages := params["messages"].([]any); len(messages) > 1 {
			change(messages[len(messages)-1].(doc))
		}
	})
}

var withOwnCoreTasks = mutant{Fault: "none, with its own tasks of 2025-11-25", CoreTasks: true}

func ofCoreTasks(m mutant) mutant {
	m.CoreTasks, m.Twin = true, &withOwnCoreTasks
	return m
}

var (
	resultsReversed = mutant{Fault: "none, with the results of tools in another order", At: legacyRevision,
		Out: editToolResults(func(last doc) {
			results := last["content"].([]any)
			last["content"] = []any{results[1], results[0]}
		})}
	neverWithdrawing = mutant{Fault: "none, withdrawing no request", Out: dropLinesWith("notifications/cancelled")}
	integerTokens    = mutant{Fault: "none, with the ids of its requests as their tokens",
		Out: substituting("sampling/createMessage", `^(.*"id":(\d+).*"progressToken":)"\w+"`, "$1$2")}
	customScheme   = mutant{Fault: "none, with a URL of another scheme", Out: replaceOut("https://mcp-conform.invalid", "app:")}
	silentTask     = ofCoreTasks(mutant{Fault: "none, with tasks that report no progress", Out: dropLinesWith("notifications/progress")})
	waitingForTask = mutant{Fault: "none, waiting on tasks/result with no poll", In: replaceIn(`"working"`, `"input_required"`)}
)

var _ = register(withOwnCoreTasks, resultsReversed, neverWithdrawing, integerTokens, customScheme, silentTask, waitingForTask,
	mutant{Case: "elicitation/url", Fault: "sends a path", Says: "no valid URL", Out: replaceOut("https://mcp-conform.invalid", "")},
	mutant{Case: "elicitation/url", Fault: "leaves a space in it", Says: "no valid URL", At: legacyRevision,
		Out: replaceOut("/visit", "/visit?for=a b")},
	mutant{Case: "elicitation/url-undeclared", Fault: "takes forms for both modes", Says: "asked for a visit",
		In: replaceIn(`"elicitation":{}`, `"elicitation":{"url":{}}`)},
	mutant{Case: "elicitation/url-required", Fault: "makes it an error of the tool", Says: "a tool error", Sent: "conform_visit_first",
		Out: substituting("-32042", `"error":.*`, `"result":{"content":[],"isError":true}}`)},
	mutant{Case: "elicitation/url-required", Fault: "drops the data", Says: "lists nothing", Out: replaceOut("elicitations", "other")},
	mutant{Case: "sampling/tool-results", Fault: "answers only the first use", Says: `has results for ["use-1"]`, At: legacyRevision,
		Out: editToolResults(func(last doc) { last["content"] = last["content"].([]any)[0] })},
	mutant{Case: "sampling/tool-results", Fault: "adds a word", Says: "other content",
		Out: replaceOut(`{"type":"tool_result","toolUseId":"use-2"`, `{"type":"text","text":"And:"},{"type":"tool_result","toolUseId":"use-2"`)},
	mutant{Case: "cancellation/own-requests", Fault: "names the client's request", Says: "made no such request",
		Out: editParams("notifications/cancelled", func(params doc) { params["requestId"] = 99 })},
	mutant{Case: "progress/own-tokens", Fault: "has one token", Says: "the request before it",
		Out: editParams("sampling/createMessage", func(params doc) { params["_meta"] = doc{"progressToken": "only"} })},

	ofCoreTasks(mutant{Case: "legacy-tasks/related", Fault: "asks as any tool does", Says: "taskId is absent",
		Out: editParams("elicitation/create", func(params doc) { delete(params, "_meta") })}),
	ofCoreTasks(mutant{Case: "legacy-tasks/progress", Fault: "takes the task's id for the token", Says: "progressToken is",
		Out: editParams("notifications/progress", func(params doc) { params["progressToken"] = "task" })}),
	ofCoreTasks(mutant{Case: "legacy-tasks/id-outranks-metadata", Fault: "prefers the metadata", Says: "the task in the metadata",
		In: func(line string, _ func(string)) string {
			params := parsed(line).Get("params")
			related := params.Get("_meta", "io.modelcontextprotocol/related-task", "taskId").Text()
			if related == "" {
				return line
			}
			return strings.Replace(line, params.Get("taskId").Text(), related, 1)
		}}),
	mutant{Case: "legacy-tasks/requestor", Fault: "waits for a notification", Says: "no response", Sent: "no notification",
		Out: dropLinesWith("tasks/get")},
	mutant{Case: "legacy-tasks/requestor-cancel", Fault: "cancels the request", Says: "the request that became the task",
		Out: substituting("tasks/cancel", `^.*$`, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`+"\n$0")},
)

var _ = spare(
	variant{"results in another order", resultsReversed, "sampling/tool-results", reports.Pass, "a result for each"},
	variant{"no withdrawal", neverWithdrawing, "cancellation/own-requests", reports.Skip, "optional"},
	variant{"integers as tokens", integerTokens, "progress/own-tokens", reports.Pass, "different"},
	variant{"a URL of another scheme", customScheme, "elicitation/url", reports.Pass, "a valid URL"},
	variant{"a task with no progress", silentTask, "legacy-tasks/progress", reports.Skip, "optional"},
	variant{"a requestor that never polls", waitingForTask, "legacy-tasks/requestor", reports.Pass, ""},
	variant{"a requestor that withdraws its tasks/result", waitingForTask, "legacy-tasks/requestor-cancel", reports.Pass, "tasks/cancel"},
)
