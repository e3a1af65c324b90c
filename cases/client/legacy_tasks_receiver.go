package client

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	receivesTasks = withLegacyTasks("input-tasks", "elicitation")
	formAsTask    = message.With(confirmation, object{"task": object{"ttl": longTTL}})
)

// In these cases the client is the receiver of a task of 2025-11-25.
var legacyReceiverCases = []harness.Case{
	{
		ID:    "legacy-tasks/receiver/undeclared",
		Title: "A client that declares no tasks answers a question with task metadata as any other",
		Clause: legacyTaskClause("task-support-and-handling",
			"Without the capability, task metadata on a request is ignored."),
		Fix:   "ignore params.task, or declare tasks.requests.elicitation.create",
		Needs: withLegacyTasks("elicitation"),
		Run: func(t *harness.T) {
			needAsked(t, confirming, elicitMethod, confirmation)
			t.Sent("a form with task metadata")
			got := ask(t, t.Driver().ConnectedWith(confirming), elicitMethod, formAsTask)
			if got.capabilities.Declares("tasks", "requests", "elicitation", "create") {
				t.Skip("the client declares tasks for elicitation")
			}
			got.expect(t, "elicitation", object{"action": "accept"})
		},
	},
	{
		ID:    "legacy-tasks/receiver/created",
		Title: "A new task of the client is working, and has an id of its own, its times and its lifetime",
		Clause: legacyTaskClause("task-status-lifecycle", "A receiver declares its tasks, and answers with one that is working, "+
			"under a string id that no other has, with createdAt, lastUpdatedAt and ttl."),
		Fix:   "answer at once with the task as it was created, under a new random id",
		Needs: receivesTasks,
		Run: func(t *harness.T) {
			r := newReceiver(t, nil)
			t.Sent("two forms as tasks")
			t.Expect(r.declares("requests", "elicitation", "create")).To(BeTrue(), "the client does not declare tasks for elicitation")
			first, second := r.ask(elicitMethod, formAsTask).Result.Get("task"), r.start(nil)
			t.Expect(first.Get("taskId")).To(HaveType("string"), "the request asked for a task")
			t.Expect(first.Get("status")).To(BeJSON("working"))
			t.Expect(first.Get("taskId")).NotTo(BeJSON(second), "so is that of the next task")
			state := r.about("tasks/get", second).Result
			t.Expect(state.Get("ttl")).To(HaveType("number", "null"))
			each(t, []string{"createdAt", "lastUpdatedAt"}, func(name string) {
				_, err := time.Parse(time.RFC3339, state.Get(name).Text())
				t.Expect(err).NotTo(HaveOccurred(), "%s, which is no timestamp", state.Get(name))
			})
			t.Observe("two working tasks")
		},
	},
	{
		ID:    "legacy-tasks/receiver/result",
		Title: "tasks/result waits for the user, and gives the answer of the task that its taskId names",
		Clause: legacyTaskClause("result-retrieval", "tasks/result is answered when the task has ended, with what the request "+
			"would have got, and the task's id in _meta. The parameter taskId counts, whatever _meta says."),
		Fix:   "hold the request until the task ends, and add " + relatedTask,
		Needs: receivesTasks,
		Run: func(t *harness.T) {
			r := newReceiver(t, nil)
			id, other := r.start(nil), r.start(nil)
			t.Sent("tasks/result for a form that the user answers only later, with another task in its _meta")
			waiting := r.send("tasks/result", relatedTo(other, object{"taskId": id}))
			r.s.WaitFor(t.Quiet(), func() bool { return len(waiting.Answers) > 0 })
			t.Expect(waiting.Answers).To(BeEmpty(), "the client answered before the user had")
			r.release()
			answer := answerTo(r.s, waiting)
			t.Expect(answer.Result.Get("action")).To(BeJSON("accept"), "%s", describeAnswer(answer))
			t.Expect(answer.Result.Get("_meta", relatedTask, "taskId")).To(BeJSON(id))
			t.Expect(r.status(id)).NotTo(BeJSON("working", "input_required", "failed"), "tasks/result had been answered")
			t.Observe("the answer, when the task had ended")
		},
	},
	{
		ID:    "legacy-tasks/receiver/cancel",
		Title: "A cancelled task of the client stays cancelled, and cannot be cancelled again",
		Clause: legacyTaskClause("task-cancellation",
			"A task is cancelled before the response and stays so; cancelling one that has ended gets -32602."),
		Fix:   "set the status before answering, and never change a final one",
		Needs: receivesTasks,
		Run: func(t *harness.T) {
			r := newReceiver(t, nil)
			r.need("cancel")
			id := r.start(nil)
			t.Sent("tasks/cancel for a form, which the user then answers")
			t.Expect(r.about("tasks/cancel", id).Result.Get("status")).To(BeJSON("cancelled"))
			r.release()
			r.s.Idle(t.Quiet())
			t.Expect(r.status(id)).To(Or(BeJSON("cancelled"), Not(Exist())), "it had been cancelled")
			r.expectInvalid("a second tasks/cancel", r.about("tasks/cancel", id))
			t.Observe("it stayed cancelled")
		},
	},
	{
		ID:     "legacy-tasks/receiver/unknown-id",
		Title:  "A task or a cursor that the client does not have gets -32602",
		Clause: legacyTaskClause("protocol-errors", "An unknown task id, or an invalid cursor of tasks/list, gets -32602."),
		Fix:    "answer -32602",
		Needs:  receivesTasks,
		Run: func(t *harness.T) {
			const unknown = "mcp-conform-no-such-task"
			r := newReceiver(t, nil)
			r.start(nil)
			t.Sent("requests about a task that does not exist")
			each(t, []string{"get", "result", "cancel", "list"}, func(verb string) {
				params := object{"taskId": unknown}
				if verb == "list" {
					params = object{"cursor": unknown}
				}
				if verb == "get" || verb == "result" || r.declares(verb) {
					r.expectInvalid("tasks/"+verb, r.ask("tasks/"+verb, params))
				}
			})
			t.Observe("-32602")
		},
	},
	{
		ID:     "legacy-tasks/receiver/listed",
		Title:  "A task of the client that can be fetched is listed too",
		Clause: legacyTaskClause("task-listing", "A task that tasks/get gives is in tasks/list, whose pages have nextCursor while more follow."),
		Fix:    "list every task of the requestor, with nextCursor while there are more",
		Needs:  receivesTasks,
		Run: func(t *harness.T) {
			r := newReceiver(t, nil)
			r.need("list")
			missing := []string{r.start(nil), r.start(nil), r.start(nil)}
			t.Sent("three forms as tasks, then tasks/list")
			for params, pages := (object{}), 0; params != nil && pages < maxTries; pages++ {
				page := r.ask("tasks/list", params).Result
				for _, task := range page.Get("tasks").Items() {
					missing = slices.DeleteFunc(missing, func(id string) bool { return id == task.Get("taskId").Text() })
				}
				if params = nil; page.Get("nextCursor").Type() == "string" {
					params = object{"cursor": page.Get("nextCursor")}
				}
			}
			t.Expect(missing).To(BeEmpty(), "%d of the tasks are not listed", len(missing))
			t.Observe("each was listed")
		},
	},
	{
		ID:    "legacy-tasks/receiver/progress",
		Title: "The progress of a client's task keeps the token of its request, and names the task",
		Clause: &clause{Level: must, Where: "basic/utilities/progress#behavior-requirements",
			Text: "Progress of a task has the token of the request that began it, and like all its messages names the task."},
		Fix:   "keep the progressToken with the task, and add " + relatedTask + " to each notification",
		Needs: withLegacyTasks("input-tasks", "elicitation", "input-progress"),
		Run: func(t *harness.T) {
			r := newReceiver(t, object{"inputProgress": true})
			id := r.start(object{"_meta": object{"progressToken": "of-the-task"}})
			t.Sent("a form as a task, with a progress token")
			r.release()
			r.about("tasks/result", id)
			reports := needProgress(t, r.s)
			expectOfEach(t, reports, And(HaveParamText("of-the-task", "progressToken"), HaveParamText(id, "_meta", relatedTask, "taskId")))
			t.Observe("each report had the token and the task's id")
		},
	},
}

// receiver is a client whose user answers nothing until released, during a call on which the server can ask it things.
type receiver struct {
	t     *harness.T
	s     *contract.Client
	call  *inbound
	asked int
}

func newReceiver(t *harness.T, options object) *receiver {
	s := t.Driver().ConnectedWith(message.With(message.With(confirming, options), object{"inputTasks": true}))
	_, call := hold(t, s, nil)
	t.Cleanup(func() { s.Serve(call) })
	return &receiver{t: t, s: s, call: call}
}

func (r *receiver) declares(path ...string) bool {
	return declaredBy(r.t, r.s).Get("tasks").Declares(path...)
}

func (r *receiver) need(capability string) {
	if !r.declares(capability) {
		r.t.Skip("the client does not declare tasks.%s, which is optional", capability)
	}
}

func (r *receiver) send(method string, params object) *asserver.Question {
	r.asked++
	return r.call.Ask(fmt.Sprintf(`"t%d"`, r.asked), method, params)
}

func (r *receiver) ask(method string, params object) message.Message {
	return answerTo(r.s, r.send(method, params))
}

func (r *receiver) about(method, id string) message.Message {
	return r.ask(method, object{"taskId": id})
}

func (r *receiver) status(id string) message.JSON {
	return r.about("tasks/get", id).Result.Get("status")
}

// start returns the id of a new task, which the case builds on.
func (r *receiver) start(more object) string {
	answer := r.ask(elicitMethod, message.With(formAsTask, more))
	id := answer.Result.Get("task", "taskId").Text()
	if id == "" {
		r.t.Block("a form as a task got %s and no task; see client/legacy-tasks/receiver/created", describeAnswer(answer))
	}
	return id
}

func (r *receiver) release() { r.t.Aside(func() { r.s.Command("release", nil).Await() }) }

func (r *receiver) expectInvalid(what string, answer message.Message) {
	r.t.Expect(answer.Error.Get("code").Int()).To(Equal(InvalidParams), "%s got %s", what, describeAnswer(answer))
}
