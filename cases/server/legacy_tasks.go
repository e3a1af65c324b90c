package server

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Tasks are part of the core in 2025-11-25 alone. Most of these cases take a tool of --call, such as conform_task.
var legacyTaskCases = []harness.Case{
	{
		ID:    "legacy-tasks/undeclared",
		Title: "A server that declares no tasks serves a call with task metadata as any other",
		Clause: legacyTaskClause("task-support-and-handling",
			"Without the capability, task metadata on a request is ignored."),
		Fix:   "ignore params.task, or declare tasks.requests.tools.call",
		Needs: needs{Since: legacy, Until: legacy, Tools: []string{simpleTextTool}},
		Run: func(t *harness.T) {
			s := t.Open()
			if t.Server().Profile().Declares("tasks", "requests", "tools", "call") {
				t.Skip("the server declares tasks for tool calls")
			}
			if s.Do(s.Tool(simpleTextTool, nil)).Outcome != message.Served {
				t.Skip("the fixture is not served; see tools/content/text")
			}
			reply := s.Do(asLegacyTask(s.Tool(simpleTextTool, nil)))
			t.Expect(reply).To(BeToolSuccess())
			t.Expect(reply.Result.Get("task")).NotTo(Exist(), "the capability is not declared")
		},
	},
	{
		ID:     "legacy-tasks/unknown-id",
		Title:  "A task or a cursor that does not exist gets -32602",
		Clause: legacyTaskClause("protocol-errors", "An unknown task id, or an invalid cursor of tasks/list, gets -32602."),
		Fix:    "answer -32602",
		Needs:  needs{Since: legacy, Until: legacy, Capability: []string{"tasks", "requests"}},
		Run: func(t *harness.T) {
			s, unknown := t.Open(), object{"taskId": absentName}
			requests := []*asclient.Request{s.Request("tasks/get", unknown), s.Request("tasks/result", unknown)}
			if t.Server().Profile().Declares("tasks", "cancel") {
				requests = append(requests, s.Request("tasks/cancel", unknown))
			}
			if t.Server().Profile().Declares("tasks", "list") {
				requests = append(requests, s.Request("tasks/list", object{"cursor": "!" + absentName}))
			}
			each(t, requests, func(r *asclient.Request) {
				t.Expect(s.Do(r)).To(BeError(InvalidParams), "that was %s", r.Method)
			})
		},
	},
	{
		ID:    "legacy-tasks/required",
		Title: "A named tool that requires a task refuses a plain call",
		Clause: legacyTaskClause("tool-level-negotiation",
			"A plain call of a tool whose taskSupport is required gets -32601."),
		Fix:   "answer -32601 as an error of the protocol",
		Needs: needsLegacyTasks("requests", "tools", "call"),
		Run: func(t *harness.T) {
			// The same page allows -32600 where a type of request needs a task.
			t.Expect(t.Open().Do(legacyTaskCall(t, "required"))).To(BeError(MethodNotFound, InvalidRequest))
		},
	},
	{
		ID:     "legacy-tasks/created",
		Title:  "A new task of a named tool is working, and has an id of its own",
		Clause: legacyTaskClause("task-status-lifecycle", "A task begins as working, under an id that no other task has."),
		Fix:    "answer with the task as it was created, under a new random id",
		Needs:  needsLegacyTasks("requests", "tools", "call"),
		Run: func(t *harness.T) {
			t.Sent("two calls as tasks")
			first, second := startLegacyTask(t), startLegacyTask(t)
			t.Expect(first.Get("status")).To(BeJSON("working"))
			t.Expect(second.Get("taskId")).NotTo(BeJSON(first.Get("taskId")), "so is that of the task before it")
			t.Observe("two working tasks")
		},
	},
	{
		ID:     "legacy-tasks/listed",
		Title:  "A task of a named tool that can be fetched is listed too",
		Clause: legacyTaskClause("task-listing", "A task that tasks/get gives is in tasks/list."),
		Fix:    "list every task of the requestor, with nextCursor while there are more",
		Needs:  needsLegacyTasks("list"),
		Run: func(t *harness.T) {
			s, id := t.Open(), startLegacyTask(t).Get("taskId")
			t.Sent("a call as a task, then tasks/list")
			listing := s.List("tasks/list", "tasks")
			t.Expect(listing.Pages[len(listing.Pages)-1]).To(BeServed())
			if !listing.Complete || s.Call("tasks/get", object{"taskId": id}).Outcome != message.Served {
				t.Skip("the list is too long to follow, or the task is gone already")
			}
			t.Expect(listsTask(listing.Items, id)).To(BeTrue(), "the task can be fetched, but is not listed")
			t.Observe("it is listed")
		},
	},
	{
		ID:    "legacy-tasks/cancel",
		Title: "A cancelled task of a named tool stays cancelled, and cannot be cancelled again",
		Clause: legacyTaskClause("task-cancellation",
			"A task is cancelled before the response and stays so; cancelling one that has ended gets -32602."),
		Fix:   "set the status before answering, and never change a final one",
		Needs: needsLegacyTasks("cancel"),
		Run: func(t *harness.T) {
			s, task := t.Open(), object{"taskId": startLegacyTask(t).Get("taskId")}
			reply := s.Call("tasks/cancel", task)
			// A quick task may have ended by itself, and a cancelled one may be deleted.
			if t.Expect(reply).To(Or(BeServed(), BeError(InvalidParams))); reply.Outcome == message.Served {
				t.Expect(reply.Result.Get("status")).To(BeJSON("cancelled"))
				t.Pause(t.Quiet())
				t.Expect(s.Call("tasks/get", task).Result.Get("status")).To(Or(BeJSON("cancelled"), Not(Exist())),
					"it had been cancelled")
			} else {
				t.Expect(s.Call("tasks/get", task).Result.Get("status")).NotTo(BeJSON("working", inputRequired),
					"its cancellation had been refused as if it had ended")
			}
			t.Expect(s.Call("tasks/cancel", task)).To(BeError(InvalidParams), "the task had ended")
		},
	},
	{
		ID:    "legacy-tasks/result",
		Title: "tasks/result waits for the end of a named tool's task, and names the task",
		Clause: legacyTaskClause("result-retrieval",
			"tasks/result is answered when the task has ended, with the tool's result and the task's id in _meta."),
		Fix:   "hold the request until the task ends, and add io.modelcontextprotocol/related-task",
		Needs: needsLegacyTasks("requests", "tools", "call"),
		Run: func(t *harness.T) {
			s, id := t.Open(), startLegacyTask(t).Get("taskId")
			t.Sent("a call as a task, then tasks/result and tasks/get")
			reply := s.Call("tasks/result", object{"taskId": id})
			if reply.Outcome == message.Silent {
				t.Skip("%s; the task may be slow, so pass a longer --timeout", reply)
			}
			status := s.Call("tasks/get", object{"taskId": id}).Result.Get("status")
			t.Expect(reply).To(BeAnswered())
			t.Expect(status).NotTo(BeJSON("working", "input_required"), "tasks/result had been answered")
			if status.Text() == "completed" {
				t.Expect(reply).To(BeServed(), "the task is completed, so it has a result")
			}
			if reply.Outcome == message.Served {
				t.Expect(reply.Result.Get("content")).To(HaveType("array"))
				t.Expect(reply.Result.Get("_meta", "io.modelcontextprotocol/related-task", "taskId")).To(BeJSON(id))
			}
			t.Observe("%s, when the task had ended", reply.Brief())
		},
	},
}

func listsTask(tasks []message.JSON, id message.JSON) bool {
	return slices.ContainsFunc(tasks, func(task message.JSON) bool { return task.Get("taskId").Text() == id.Text() })
}

func legacyTaskClause(anchor, text string) *clause {
	return clauseAt(must, "basic/utilities/tasks#"+anchor, text)
}

func needsLegacyTasks(capability ...string) needs {
	return needs{Since: legacy, Until: legacy, Called: true, Capability: append([]string{"tasks"}, capability...)}
}

func asLegacyTask(r *asclient.Request) *asclient.Request {
	r.Params["task"] = object{"ttl": 60_000}
	return r
}

// legacyTaskCall prepares a plain call of the first tool of --call that has one of these kinds of task support.
func legacyTaskCall(t *harness.T, support ...string) *asclient.Request {
	for _, name := range t.Server().Called() {
		if !slices.Contains(support, t.Server().Profile().Tools[name].Get("execution", "taskSupport").Text()) ||
			!t.Server().Profile().Declares("tasks", "requests", "tools", "call") {
			continue
		}
		if tool, _ := allowedToolNamed(t, name); tool.arguments != nil {
			return t.Open().Tool(name, tool.arguments)
		}
	}
	t.Skip("name a tool whose taskSupport is in %q with --call, if need be as NAME=JSON with good arguments", support)
	return nil
}

func startLegacyTask(t *harness.T) message.JSON {
	s := t.Open()
	reply := s.Do(asLegacyTask(legacyTaskCall(t, "optional", "required")))
	if !toolSucceeded(reply) {
		t.Skip("the tool did not take the call: %s", reply)
	}
	task := reply.Result.Get("task")
	t.Expect(task.Get("taskId")).To(HaveType("string"), "the call asked for a task")
	if t.Server().Profile().Declares("tasks", "cancel") {
		t.Cleanup(func() { s.Call("tasks/cancel", object{"taskId": task.Get("taskId")}) })
	}
	return task
}
