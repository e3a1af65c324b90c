package client_test

import (
	"fmt"
	"strings"
)

const withoutRelatedTask = `"_meta":\{"io.modelcontextprotocol/related-task":\{"taskId":"[^"]*"\}\},?`

// answersTo changes the client's responses to the server's requests with that method.
func answersTo(m mutant, method string, change filter) mutant {
	asked := map[string]bool{}
	m.In = func(line string, _ func(string)) string {
		asked[idOf(line)] = get(line, "method").Text() == method
		return line
	}
	m.Out = func(line string, back func(string)) string {
		if asked[idOf(line)] && !get(line, "method").Exists() {
			return change(line, back)
		}
		return line
	}
	return m
}

var _ = register(
	mutant{Case: "legacy-tasks/result", Fault: "overlooks execution", Says: "did not ask for a task",
		In: replace(`"execution"`, `"other"`)},
	mutant{Case: "legacy-tasks/result", Fault: "waits for a notification", Says: toldNone, Sent: "no notification",
		Out: when("tasks/get", drop)},
	mutant{Case: "legacy-tasks/not-offered", Fault: "looks only at the tool", Says: "asked for a task", Sent: "declares no tasks",
		In: replace(`"resources":\{\},"tools"`, `"tasks":{"requests":{"tools":{"call":{}}}},$0`)},
	mutant{Case: "legacy-tasks/input", Fault: "answers as any form", Says: "taskId is absent", Out: replace(withoutRelatedTask, "")},
	mutant{Case: "legacy-tasks/cancel", Fault: "cancels the call", Says: "notifications/cancelled for the call",
		Out: func() filter {
			var call string
			return func(line string, _ func(string)) string {
				switch get(line, "method").Text() {
				case "tools/call":
					call = idOf(line)
				case "tasks/cancel":
					return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`+"\n%s", call, line)
				}
				return line
			}
		}()},

	mutant{Case: "legacy-tasks/receiver/undeclared", Fault: "refuses the member", Says: "error -32602",
		In: when(`"task":`, replace(`"message":"Please confirm",`, ""))},
	mutant{Case: "legacy-tasks/receiver/created", Fault: "begins waiting for input", Says: "input_required",
		Out: replace(`"working"`, `"input_required"`)},
	mutant{Case: "legacy-tasks/receiver/created", Fault: "has times in seconds", Says: "no timestamp",
		Out: replace(`"createdAt":"[^"]*"`, `"createdAt":"1767225600"`)},
	mutant{Case: "legacy-tasks/receiver/result", Fault: "does not wait", Says: "before the user had",
		In: replace("tasks/result", "tasks/get")},
	mutant{Case: "legacy-tasks/receiver/result", Fault: "does not name the task", Says: "taskId is absent",
		Out: replace(withoutRelatedTask, "")},
	answersTo(mutant{Case: "legacy-tasks/receiver/cancel", Fault: "completes anyway", Says: "it had been cancelled"},
		"tasks/get", replace("cancelled", "completed")),
	answersTo(mutant{Case: "legacy-tasks/receiver/unknown-id", Fault: "has an internal error", Says: "tasks/result got error -32603"},
		"tasks/result", replace("-32602", "-32603")),
	answersTo(mutant{Case: "legacy-tasks/receiver/listed", Fault: "has a page of one and no cursor", Says: "2 of the tasks"},
		"tasks/list", replace(`\},\{.*\}\]`, "}]")),
	mutant{Case: "legacy-tasks/receiver/progress", Fault: "does not name the task", Says: "related-task",
		Out: when("notifications/progress", replace(withoutRelatedTask, ""))},
)

var (
	neverPolling      = mutant{Fault: "waits on tasks/result with no poll", At: legacy, In: replace(`"working"`, `"input_required"`)}
	deletingCancelled = answersTo(mutant{Fault: "deletes a cancelled task", At: legacy}, "tasks/get",
		replace(`"result":.*cancelled.*`, `"error":{"code":-32602,"message":"gone"}}`))
	neverListing = mutant{Fault: "has tasks, and lists none", At: legacy,
		Out: func(line string, _ func(string)) string { return strings.Replace(line, `"list":{},`, "", 1) }}
	_ = register(neverPolling, deletingCancelled, neverListing)
)
