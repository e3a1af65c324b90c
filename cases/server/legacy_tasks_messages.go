package server

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	relatedTask = "io.modelcontextprotocol/related-task"
	clientTask  = "task-of-the-client"
)

var (
	taskQuestion = serverRequest{capability: "elicitation", method: "elicitation/create", tool: "conform_task"}
	delegation   = serverRequest{capability: "sampling", method: samplingRequest.method, tool: "conform_delegate"}

	runsFixtureAsTask = needs{Since: legacy, Until: legacy, Tools: []string{taskQuestion.tool},
		Capability: []string{"tasks", "requests", "tools", "call"}}
	delegates = needs{Since: legacy, Until: legacy, Tools: []string{delegation.tool}}
)

var legacyTaskMessageCases = []harness.Case{
	{
		ID:    "legacy-tasks/related",
		Title: "A question that a task asks names the task",
		Clause: legacyTaskClause("associating-task-related-messages",
			"Each request that belongs to a task has the task's id under "+relatedTask+" in its _meta."),
		Fix:   "add " + relatedTask + " to each request that the tool sends while it runs as a task",
		Needs: runsFixtureAsTask,
		Run: func(t *harness.T) {
			id, received := runAskingTask(t)
			each(t, taskQuestion.requireAsked(t, keep(received, hasMethod(taskQuestion.method))), func(request message.Message) {
				t.Expect(request.Params.Get("_meta", relatedTask, "taskId")).To(BeJSON(id))
			})
			t.Observe("it named the task")
		},
	},
	{
		ID:    "legacy-tasks/progress",
		Title: "The progress of a task keeps the token of its request, and names the task",
		Clause: clauseAt(must, "basic/utilities/progress#behavior-requirements",
			"Progress of a task has the token of the request that began it, and like all its messages names the task."),
		Fix:   "keep the progressToken with the task, and add " + relatedTask + " to each notification",
		Needs: runsFixtureAsTask,
		Run: func(t *harness.T) {
			id, received := runAskingTask(t)
			reports := keep(received, hasMethod("notifications/progress"))
			if len(reports) == 0 {
				t.Skip("the task reported no progress, which is optional")
			}
			each(t, reports, func(report message.Message) {
				t.Expect(report.Params.Get("progressToken")).To(BeJSON(answerMark))
				t.Expect(report.Params.Get("_meta", relatedTask, "taskId")).To(BeJSON(id))
			})
			t.Observe("each report had the token and the task's id")
		},
	},
	{
		ID:    "legacy-tasks/id-outranks-metadata",
		Title: "A request about one task is not led to another by its metadata",
		Clause: legacyTaskClause("associating-task-related-messages",
			"In tasks/get, tasks/result and tasks/cancel the parameter taskId counts, and "+relatedTask+" is ignored."),
		Fix:   "read the id from params.taskId alone",
		Needs: runsFixtureAsTask,
		Run: func(t *harness.T) {
			s := t.Open()
			meant, other := startFixtureTask(t, s, nil), startFixtureTask(t, s, nil)
			idsIn := map[string][]string{"tasks/get": {"taskId"}, "tasks/result": {"_meta", relatedTask, "taskId"}}
			each(t, sortedNames(idsIn), func(method string) {
				r := s.Request(method, object{"taskId": meant})
				r.Meta[relatedTask], r.Label = object{"taskId": other}, method+" of one task, with another in its _meta"
				reply := s.Do(r)
				t.Expect(reply).To(BeServed())
				t.Expect(reply.Result.Get(idsIn[method]...)).NotTo(BeJSON(other), "that is the task in the metadata")
			})
		},
	},
	{
		ID:    "legacy-tasks/requestor",
		Title: "A server gets the result of a client's task though no notification comes",
		Clause: legacyTaskClause("task-notifications",
			"A requestor does not rely on notifications of a task's status, which are optional."),
		Fix:   "poll tasks/get, or wait on tasks/result",
		Needs: delegates,
		Run: func(t *harness.T) {
			_, reply := runClientTask(t, nil, 2)
			t.Sent("a task in answer to sampling, which completes with no notification")
			t.Expect(reply).To(BeToolSuccess())
			t.Prefer(reply.Result.Get("content")).To(Pass(mentions(answerMark)), "the fixture repeats the answer")
		},
	},
	{
		ID:    "legacy-tasks/requestor-cancel",
		Title: "A server gives a client's task up by tasks/cancel",
		Clause: clauseAt(must, "basic/utilities/cancellation#behavior-requirements",
			"A request that has become a task is cancelled by tasks/cancel, and not by notifications/cancelled."),
		Fix:   "once a request has become a task, send tasks/cancel with the task's id",
		Needs: delegates,
		Run: func(t *harness.T) {
			received, _ := runClientTask(t, object{"ms": 2 * t.Quiet().Milliseconds()}, never)
			t.Sent("a task in answer to sampling, which never ends")
			request := received[slices.IndexFunc(received, hasMethod(delegation.method))]
			var cancelled []message.JSON
			for _, cancellation := range keep(received, hasMethod("notifications/cancelled")) {
				cancelled = append(cancelled, cancellation.Params.Get("requestId"))
			}
			t.Expect(cancelled).NotTo(ContainElement(BeJSON(request.ID, clientTask)),
				"notifications/cancelled names the request that became the task, or the task")
			if !slices.ContainsFunc(received, hasMethod("tasks/cancel")) {
				t.Skip("the server left the task running, which it may")
			}
			t.Observe("tasks/cancel, and no notifications/cancelled for it")
		},
	},
}

// startFixtureTask returns the id of a new task, whose request has answerMark as its progress token.
func startFixtureTask(t *harness.T, s *asclient.Session, arguments object) message.JSON {
	r := asLegacyTask(s.Tool(taskQuestion.tool, arguments))
	if arguments != nil {
		r.Meta["progressToken"] = answerMark
	}
	reply := s.Do(r)
	id := reply.Result.Get("task", "taskId")
	if id.Type() != "string" {
		t.Skip("the fixture %s did not become a task: %s; see docs/fixtures.md", taskQuestion.tool, reply)
	}
	return id
}

// runAskingTask follows a task that asks for a form to its end, and returns what the server has sent meanwhile.
func runAskingTask(t *harness.T) (id message.JSON, received []message.Message) {
	s := taskQuestion.open(t, taskQuestion.declared())
	s.Answer = func(request message.Message) object {
		return object{"action": "accept", "content": filledForm(request.Params.Get("requestedSchema", "properties")),
			"_meta": object{relatedTask: object{"taskId": id}}}
	}
	id = startFixtureTask(t, s, object{"ask": true})
	s.Call("tasks/result", object{"taskId": id})
	t.Sent("a call as a task with a progress token, and tasks/result")
	return id, s.Received()
}

const never = -1

// runClientTask has the fixture sample in a task, which works for that many polls or until its result is asked for.
func runClientTask(t *harness.T, arguments object, polls int) (received []message.Message, reply message.Reply) {
	s := delegation.open(t, object{"sampling": object{}, "tasks": object{"cancel": object{},
		"requests": object{"sampling": object{"createMessage": object{}}}}})
	now, ends := time.Now().UTC().Format(time.RFC3339), polls != never
	state := object{"taskId": clientTask, "status": "working", "createdAt": now, "lastUpdatedAt": now, "ttl": nil, "pollInterval": 20}
	s.Ignores = func(m message.Message) bool { return m.Method == "tasks/result" && !ends }
	s.Answer = func(request message.Message) object {
		switch request.Method {
		case delegation.method:
			if !request.Params.Get("task").Exists() {
				return samplingRequest.answer
			}
			return object{"task": state}
		case "tasks/get":
			if polls--; ends && polls < 0 {
				state["status"] = "completed"
			}
		case "tasks/cancel":
			state["status"] = "cancelled"
		case "tasks/result":
			state["status"] = "completed"
			return message.With(samplingRequest.answer, object{"_meta": object{relatedTask: object{"taskId": clientTask}}})
		default:
			return nil
		}
		return state
	}
	reply = s.Do(s.Tool(delegation.tool, arguments))
	if !ends {
		s.WaitFor(t.Quiet(), func(message.Message) bool { return false })
	}
	asked := delegation.requireAsked(t, keep(s.Received(), hasMethod(delegation.method)))
	if !asked[0].Params.Get("task").Exists() {
		t.Skip("the fixture %s did not ask for a task; see docs/fixtures.md", delegation.tool)
	}
	return s.Received(), reply
}
