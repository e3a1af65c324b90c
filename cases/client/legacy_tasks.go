package client

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const relatedTask = "io.modelcontextprotocol/related-task"

func legacyTaskClause(anchor, text string) *clause {
	return &clause{Level: must, Text: text, Where: "basic/utilities/tasks#" + anchor}
}

func withLegacyTasks(names ...string) needs {
	return needs{Since: legacy, Until: legacy, Client: features(names...)}
}

// In these cases the client is the requestor of a task of 2025-11-25.
var legacyTaskCases = []harness.Case{
	{
		ID:    "legacy-tasks/result",
		Title: "A tool that requires a task is called as one, and its result fetched though no notification comes",
		Clause: legacyTaskClause("tool-level-negotiation", "A client calls a tool whose taskSupport is required as a task. "+
			"It does not rely on notifications of the task's status."),
		Fix:   "add params.task, poll tasks/get, and then send tasks/result",
		Needs: withLegacyTasks("legacy-tasks"),
		Run: func(t *harness.T) {
			t.Sent("a tool that requires a task, which completes with no notification")
			task := startLegacyTask(t, nil, "working", "completed")
			defer task.leave()
			t.Expect(task.call).To(HaveParam("task"), "the call did not ask for a task")
			t.Expect(awaitRounds(task.s, task.command)).To(BeDelivered())
		},
	},
	{
		ID:    "legacy-tasks/not-offered",
		Title: "A tool is not called as a task unless both it and its server allow that",
		Clause: legacyTaskClause("tool-level-negotiation", "A client asks for no task if the server lacks "+
			"tasks.requests.tools.call, or the tool's taskSupport is absent or forbidden."),
		Fix:   "look at the server's capability and at the tool's execution.taskSupport before adding params.task",
		Needs: withLegacyTasks("legacy-tasks"),
		Run: func(t *harness.T) {
			type offer struct {
				declared bool
				support  string
			}
			eachNamedInput(t, map[string]offer{"an optional tool of a server that declares no tasks": {false, "optional"},
				"a tool that forbids tasks": {true, "forbidden"}, "a tool that says nothing of tasks": {true, ""},
			}, func(what string, o offer) {
				s := legacyTaskClient(t, o.declared, o.support, nil)
				t.Sent("%s", what)
				s.Call()
				t.Expect(await(t, s, "tools/call", 1)).NotTo(HaveParam("task"), "the call asked for a task")
			})
			t.Observe("no call asked for a task")
		},
	},
	{
		ID:    "legacy-tasks/input",
		Title: "The answer to a task's question names the task",
		Clause: legacyTaskClause("associating-task-related-messages",
			"Each response that belongs to a task has the task's id under "+relatedTask+" in its _meta."),
		Fix:   "on input_required send tasks/result, and copy " + relatedTask + " from each question to its answer",
		Needs: withLegacyTasks("legacy-tasks", "elicitation"),
		Run: func(t *harness.T) {
			t.Sent("a task that requires input, and asks for it on tasks/result")
			task := mustStartLegacyTask(t, confirming, "input_required")
			defer task.leave()
			task.s.On("tasks/result", func(*inbound) {})
			if !task.s.Await(func() bool { return len(task.s.Seen("tasks/result")) > 0 || task.command.Concluded() }) ||
				!t.Prefer(task.s.Seen("tasks/result")).NotTo(BeEmpty(), "the client did not ask for the task's questions") {
				t.Prefer(task.command.AwaitFor(0)).To(HaveConcluded(), "the client only polled, so the question could not be put")
				return
			}
			waiting := task.s.Seen("tasks/result")[0]
			answer := answerTo(task.s, waiting.Ask(`"q"`, elicitMethod, relatedTo(taskID, confirmation)))
			task.finish(waiting)
			t.Expect(answer.Result.Type()).To(Equal("object"), "%s", describeAnswer(answer))
			t.Expect(answer.Result.Get("_meta", relatedTask, "taskId")).To(BeJSON(taskID))
			t.Expect(awaitRounds(task.s, task.command)).To(BeDelivered())
		},
	},
	{
		ID:    "legacy-tasks/cancel",
		Title: "A call that has become a task is not cancelled with notifications/cancelled",
		Clause: &clause{Level: must, Where: "basic/utilities/cancellation#behavior-requirements",
			Text: "A request that has become a task is cancelled by tasks/cancel, and not by notifications/cancelled."},
		Fix:   "once a call has become a task, send tasks/cancel",
		Needs: withLegacyTasks("legacy-tasks", "cancel"),
		Run: func(t *harness.T) {
			task := mustStartLegacyTask(t, nil, "working")
			defer task.leave()
			task.s.On("tasks/result", func(*inbound) {})
			task.s.Await(func() bool { return len(task.s.Seen("tasks/get", "tasks/result")) > 0 })
			t.Sent("a command to cancel a call that has become a task")
			task.command.Cancel()
			task.command.Await()
			t.Expect(cancellationsWithin(task.s, t.Quiet(), task.call)).To(BeEmpty(), "the client sent notifications/cancelled for the call")
			if len(task.s.Seen("tasks/cancel")) == 0 {
				t.Skip("the client left the task running, which it may")
			}
			t.Observe("tasks/cancel, and no notifications/cancelled for the call")
		},
	},
}

func relatedTo(id string, members object) object {
	return message.With(members, object{"_meta": object{relatedTask: object{"taskId": id}}})
}

// legacyTaskClient returns a client that has listed the control tool, with that taskSupport or with none.
func legacyTaskClient(t *harness.T, declared bool, support string, options object) *contract.Client {
	s := t.Driver().Unconnected()
	if declared {
		s.Capabilities["tasks"] = object{"cancel": object{}, "requests": object{"tools": object{"call": object{}}}}
	}
	if support != "" {
		s.Tools[0]["execution"] = object{"taskSupport": support}
	}
	s.MustConnect(message.With(options, object{"tasks": true}))
	given(t, listTools(t, s))
	return s
}

type legacyTask struct {
	s       *contract.Client
	command *contract.Command
	call    *inbound
	// statuses are what the next polls get. The last one stays.
	statuses []string
}

// startLegacyTask has the client call a tool that requires a task, and refuses a plain call as a server does.
func startLegacyTask(t *harness.T, options object, statuses ...string) *legacyTask {
	s := legacyTaskClient(t, true, "required", options)
	task, now := &legacyTask{s: s, statuses: statuses}, time.Now().UTC().Format(time.RFC3339)
	state := func(status string) object {
		return object{"taskId": taskID, "status": status, "createdAt": now, "lastUpdatedAt": now, "ttl": longTTL, "pollInterval": 20}
	}
	if task.command, task.call = hold(t, s, nil); task.call.Params.Get("task").Exists() {
		task.call.Reply(object{"task": state("working")})
	} else {
		task.call.Refuse(MethodNotFound, "The tool requires a task", nil)
	}
	s.On("tasks/get", func(in *inbound) {
		if in.Reply(state(task.statuses[0])); len(task.statuses) > 1 {
			task.statuses = task.statuses[1:]
		}
	})
	s.On("tasks/result", task.finish)
	s.On("tasks/cancel", func(in *inbound) { in.Reply(state("cancelled")) })
	return task
}

func mustStartLegacyTask(t *harness.T, options object, statuses ...string) *legacyTask {
	task := startLegacyTask(t, options, statuses...)
	if !task.call.Params.Get("task").Exists() {
		task.leave()
		t.Block("the call did not ask for a task; see client/legacy-tasks/result")
	}
	return task
}

// leave closes the client, since the health probe would call the same tool and give no task for it.
func (k *legacyTask) leave() { k.s.Command("close", nil).Await() }

// finish answers a tasks/result.
func (k *legacyTask) finish(in *inbound) {
	k.statuses = []string{"completed"}
	in.Reply(relatedTo(taskID, k.s.Result(k.call)))
}
