package server_test

import (
	"fmt"
	"maps"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// withCoreTasks adds the tasks of 2025-11-25 in front of a server that lacks them.
// A task works until its result is asked for. Each answer passes through flaw.
func withCoreTasks(m mutant, flaw func(method, answer string) string) mutant {
	statuses := map[string]string{}
	describe := func(id string) string {
		return fmt.Sprintf(
			`{"taskId":%q,"status":%q,"createdAt":"2026-01-02T03:04:05Z","lastUpdatedAt":"2026-01-02T03:04:05Z","ttl":null}`, id, statuses[id])
	}
	serve := func(method string, params message.JSON) string {
		id := params.Get("taskId").Text()
		switch {
		case method == "tools/call" && !params.Get("task").Exists():
			return `"error":{"code":-32601,"message":"needs a task"}`
		case method == "tools/call":
			id = fmt.Sprint("task-", len(statuses))
			statuses[id] = "working"
			return `"result":{"task":` + describe(id) + `}`
		case method == "tasks/list" && !params.Get("cursor").Exists():
			var tasks []string
			for id := range maps.Keys(statuses) {
				tasks = append(tasks, describe(id))
			}
			return `"result":{"tasks":[` + strings.Join(tasks, ",") + `]}`
		case method == "tasks/get" && statuses[id] != "":
			return `"result":` + describe(id)
		case method == "tasks/cancel" && statuses[id] == "working":
			statuses[id] = "cancelled"
			return `"result":` + describe(id)
		case method == "tasks/result" && statuses[id] == "working":
			statuses[id] = "completed"
			return `"result":{"content":[],"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"` + id + `"}}}`
		}
		return `"error":{"code":-32602,"message":"no such task"}`
	}
	m.Options = callingTools("conform_echo")
	m.In = func(line string, answer func(string)) string {
		method := methodOf(line)
		if method != "tools/call" && !strings.HasPrefix(method, "tasks/") {
			return line
		}
		answer(response(line, flaw(method, serve(method, parsed(line).Get("params")))))
		return ""
	}
	declare := strings.NewReplacer(`"capabilities":{`,
		`"capabilities":{"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}},`,
		`"name":"conform_echo"`, `"name":"conform_echo","execution":{"taskSupport":"required"}`)
	m.Out = func(_, line string) string { return declare.Replace(line) }
	return m
}

func coreTaskMutant(name, fault, says, method, old, replacement string) mutant {
	return withCoreTasks(mutant{Case: "legacy-tasks/" + name, Fault: fault, Says: says, Twin: &soundCoreTasks},
		func(answered, answer string) string {
			if answered != method {
				return answer
			}
			return strings.ReplaceAll(answer, old, replacement)
		})
}

var soundCoreTasks = withCoreTasks(mutant{Fault: "none, with the tasks of 2025-11-25"},
	func(_, answer string) string { return answer })

var _ = register(
	soundCoreTasks,
	mutant{Case: "legacy-tasks/undeclared", Fault: "refuses the member", Says: "-32603",
		In: answerOn(containing(`"task"`), internalError)},
	coreTaskMutant("unknown-id", "an internal error", "-32603", "tasks/result", "-32602", "-32603"),
	coreTaskMutant("required", "another code", "-32603", "tools/call", "-32601", "-32603"),
	coreTaskMutant("created", "begins completed", "completed", "tools/call", "working", "completed"),
	coreTaskMutant("created", "one id", "the task before it", "tools/call", "task-1", "task-0"),
	coreTaskMutant("listed", "loses it", "is not listed", "tasks/list", "task-0", "other"),
	coreTaskMutant("cancel", "completes anyway", "it had been cancelled", "tasks/get", "cancelled", "completed"),
	withCoreTasks(mutant{Case: "legacy-tasks/cancel", Fault: "refuses to", Says: "as if it had ended",
		Twin: &soundCoreTasks}, func(method, answer string) string {
		if method == "tasks/cancel" {
			return `"error":{"code":-32602,"message":"no"}`
		}
		return strings.ReplaceAll(answer, "cancelled", "working")
	}),
	coreTaskMutant("result", "has no result", "so it has a result", "tasks/result",
		`"result":{`, `"error":{"code":-32602,"message":"no",`),
	coreTaskMutant("result", "does not wait", "had been answered", "tasks/get", "completed", "working"),
	coreTaskMutant("result", "does not name the task", "taskId is absent", "tasks/result", "related-task", "other"),
)
