package server

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// deletionArguments names a file that does not exist, for a confirm_delete that wants one.
func deletionArguments(t *harness.T) object {
	if t.Server().Profile().Tools["confirm_delete"].Get("inputSchema", "properties", "filename").Exists() {
		return object{"filename": "mcp-conform-no-such-file"}
	}
	return nil
}

var taskInputCases = []harness.Case{
	{
		ID:    "tasks/input",
		Title: "A task shows what it waits for, and goes on when tasks/update answers",
		Clause: &clause{Level: must, Where: tasksPage + "task-update-requests",
			Text: "A task that needs input lists its open requests, and tasks/update is acknowledged with an empty result."},
		Fix:   "list open requests in inputRequests, and resume the work when their answers come",
		Needs: needsTasks("confirm_delete"),
		Run: func(t *harness.T) {
			k := startTask(t, "confirm_delete", deletionArguments(t))
			expectBareAcknowledgement(t, k.update(answersTo(k.questions(1))))
			t.Expect(k.outcome().Get("status")).To(BeJSON("completed"), "its one question was answered")
		},
	},
	{
		ID:    "tasks/partial-input",
		Title: "After a part of the answers, a task still lists the rest under the same keys",
		Clause: &clause{Level: must, Where: tasksPage + "task-update-requests",
			Text: "inputRequests holds every open request, and a key is never used again once it is answered."},
		Fix:   "remove each answered key, and stay in input_required while any is open",
		Needs: needsTasks("multi_input"),
		Run: func(t *harness.T) {
			k := startTask(t, "multi_input", nil)
			questions := k.questions(2)
			answers, first, second := answersTo(questions), questions.Names()[0], questions.Names()[1]
			if reply := k.update(object{first: answers[first]}); common.Holds(BeError(), reply) {
				t.Skip("the server takes no partial answers, which are optional: %s", reply)
			}
			state := k.pollUntil(func(state message.JSON) bool {
				return taskStatus(state) == inputRequired && !state.Get("inputRequests", first).Exists()
			})
			t.Expect(state.Get("status")).To(BeJSON(inputRequired), "one of two questions was answered")
			t.Expect(state.Get("inputRequests", first)).NotTo(Exist(), "that was answered")
			t.Expect(state.Get("inputRequests", second)).To(BeJSON(questions.Get(second)), "that is still open")
			delete(answers, first)
			t.Given(k.update(answers))
			t.Expect(k.outcome().Get("status")).To(BeJSON("completed"), "both questions were answered")
		},
	},
	{
		ID:    "tasks/stray-answer",
		Title: "An answer under a key that is not open is ignored",
		Clause: &clause{Level: should, Where: tasksPage + "task-update-requests",
			Text: "A server ignores responses whose keys are not outstanding."},
		Fix:   "look each key up among the open requests, and drop the others",
		Needs: needsTasks("confirm_delete"),
		Run: func(t *harness.T) {
			k := startTask(t, "confirm_delete", deletionArguments(t))
			questions := k.questions(1)
			t.Expect(k.update(unaskedAnswer)).To(BeServed())
			t.Expect(k.refetch().Get("inputRequests")).To(BeJSON(questions), "no open question was answered")
			t.Given(k.update(answersTo(questions)))
			t.Expect(k.update(answersTo(questions))).To(BeServed(), "the key had been answered before")
		},
	},
	{
		ID:    "tasks/after-rounds",
		Title: "Input is gathered before the task is made, and reaches its result",
		Clause: &clause{Level: should, Where: tasksPage + "task-creation",
			Text: "Rounds of input on the call are finished before a task is handed out."},
		Fix:   "answer input_required until all input is there, and only then make the task",
		Needs: needsTasks("test_tool_with_task"),
		Run: func(t *harness.T) {
			first := toolRound(t.Server().OpenWith(tasksClient), "test_tool_with_task", nil)
			t.Expect(t.Given(first.Reply).Result.Get("resultType")).To(BeJSON(inputRequired))
			t.Expect(first.Result.Get("taskId")).NotTo(Exist())
			k := adoptTask(t, first.s, t.Given(first.finish().Reply))
			t.Expect(k.created.Get("requestState")).NotTo(Exist())
			text := resultText(k.outcome().Get("result"))
			t.Expect(text).To(ContainSubstring(typedAnswer), "the result lacks the answer: %.100q", text)
		},
	},
}
