package server

import (
	"math"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// isoDateTime admits the extended and the basic form of ISO 8601.
var isoDateTime = lazy.Regexp(`^\d{4}-?\d\d-?\d\d[Tt]\d\d`)

var taskCases = []harness.Case{
	{
		ID:    "tasks/declared",
		Title: "A server that makes tasks declares the extension",
		Clause: &clause{Level: must, Where: tasksPage + "capability-negotiation",
			Text: "Both sides declare the extension under capabilities.extensions before a task is made."},
		Fix:   "add " + tasksExtension + " to capabilities.extensions",
		Needs: needs{Tools: []string{slowTaskTool}},
		Run: func(t *harness.T) {
			startTask(t, slowTaskTool, object{"seconds": 1})
			t.Expect(t.Server().Profile().Hello.Get("capabilities", "extensions", tasksExtension)).To(HaveType("object"))
		},
	},
	{
		ID:    "tasks/created",
		Title: "A new task is marked as one, with its members at the top of the result",
		Clause: &clause{Level: must, Where: tasksPage + "polymorphic-results",
			Text: "A result that hands out a task has resultType task and the members of a Task, with ISO 8601 times."},
		Fix:   `put taskId, status, createdAt, lastUpdatedAt and ttlMs beside "resultType": "task"`,
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			s := t.Server().OpenWith(tasksClient)
			reply := t.Given(s.Do(s.Tool(slowTaskTool, object{"seconds": 1})))
			if resultTypeOf(reply) == "task" || reply.Result.Get("task").Exists() {
				t.Expect(reply.Result.Get("taskId")).To(HaveType("string"))
			}
			created := adoptTask(t, s, reply).created
			t.Expect(created.Get("resultType")).To(BeJSON("task"))
			each(t, []string{"createdAt", "lastUpdatedAt"}, func(name string) {
				t.Expect(created.Get(name)).To(Pass(func(at message.JSON) bool {
					return isoDateTime().MatchString(at.Text())
				}), "that is not ISO 8601")
			})
			t.Expect(created.Get("status")).To(BeJSON("working", inputRequired, "completed", "failed", "cancelled"))
			t.Expect(created.Get("ttlMs")).To(HaveType("number", "null"))
		},
	},
	{
		ID:    "tasks/plain-result",
		Title: "An ordinary result is not marked as a task, whatever the request hints",
		Clause: &clause{Level: must, Where: tasksPage + "polymorphic-results",
			Text: "Only a result that hands out a task has resultType task, and only the server decides to make one."},
		Fix:   "ignore the task parameter of 2025-11-25, and mark ordinary results as complete",
		Needs: needsTasks("greet"),
		Run: func(t *harness.T) {
			s := t.Server().OpenWith(tasksClient)
			hinted := s.Tool("greet", object{"name": "tasks"})
			hinted.Params["task"] = object{"ttl": 60000}
			plain := s.Tool("greet", object{"name": "tasks"})
			for _, r := range []*asclient.Request{plain, hinted} {
				reply := s.Do(r)
				if r == plain && resultTypeOf(reply) == "task" && reply.Result.Get("taskId").Exists() {
					t.Skip("the server makes a task even of greet, which it is free to decide")
				}
				t.Expect(reply).To(BeToolSuccess())
				t.Expect(reply.Result.Get("resultType")).NotTo(BeJSON("task"))
				t.Expect(reply.Result.Get("taskId")).NotTo(Exist())
			}
		},
	},
	{
		ID:    "tasks/durable",
		Title: "A task can be fetched as soon as it is handed out",
		Clause: &clause{Level: must, Where: tasksPage + "task-creation",
			Text: "A task is handed out only once tasks/get finds it; that answer has resultType complete."},
		Fix:   "store the task before answering the call",
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			k := startTask(t, slowTaskTool, outlastsCase)
			reply := k.fetch()
			t.Expect(reply).To(BeServed())
			t.Expect(reply.Result.Get("resultType")).To(BeJSON("complete"))
			t.Expect(reply.Result.Get("taskId")).To(BeJSON(k.id))
			t.Expect(reply.Result.Get("status")).To(BeJSON("working"), "the work takes a minute")
			t.Expect(reply.Result.Get("result")).NotTo(HaveType("object"), "the task is still working")
		},
	},
	{
		ID:    "tasks/completed",
		Title: "A finished task holds the tool's result, and keeps it",
		Clause: &clause{Level: must, Where: tasksPage + "task-polling",
			Text: "tasks/get gives a completed task with the result of its request."},
		Fix:   "put the tool's result in the member result, and keep it for ttlMs",
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			k := startShortTask(t)
			state := k.outcome()
			t.Expect(state.Get("status")).To(BeJSON("completed"))
			t.Expect(state.Get("result", "content")).To(HaveType("array"))
			if ttl := state.Get("ttlMs"); ttl.Type() == "null" || ttl.Number() > float64(3*t.Timeout().Milliseconds()) {
				t.Expect(k.refetch().Get("result")).To(BeJSON(state.Get("result")),
					"the task was fetched again within its ttlMs")
			}
		},
	},
	{
		ID:    "tasks/cancel",
		Title: "Cancelling a task gets an empty acknowledgement",
		Clause: &clause{Level: must, Where: tasksPage + "task-cancellation",
			Text: "tasks/cancel is acknowledged with an empty result of the type complete."},
		Fix:   `answer {"resultType": "complete"}, and leave the status to tasks/get`,
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			expectBareAcknowledgement(t, startTask(t, slowTaskTool, outlastsCase).call("tasks/cancel"))
		},
	},
	{
		ID:    "tasks/cancel-takes-effect",
		Title: "A task that only waits can be cancelled, and cancelling it again changes nothing",
		Fix:   "stop the work on tasks/cancel, and acknowledge the cancellation of a task that has ended",
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			k := startTask(t, slowTaskTool, outlastsCase)
			if reply := k.call("tasks/cancel"); reply.Outcome != message.Served {
				t.Skip("tasks/cancel got %s; see tasks/cancel", reply)
			}
			t.Prefer(k.pollUntil(taskEnded).Get("status")).To(BeJSON("cancelled"))
			t.Prefer(k.call("tasks/cancel")).To(BeServed())
			t.Prefer(k.refetch().Get("status")).To(BeJSON("cancelled"))
		},
	},
	{
		ID:    "tasks/unguessable-ids",
		Title: "Task ids cannot be counted through",
		Clause: &clause{Level: must, Where: tasksPage + "security-considerations",
			Text: "Task ids have enough entropy that nobody can guess or enumerate them."},
		Fix:   "draw each id from a cryptographic random source, with 128 bits",
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			const tasks, fewestBits = 8, 32
			first := startTask(t, slowTaskTool, object{"seconds": 1})
			ids := []string{first.id}
			for len(ids) < tasks {
				reply := first.s.Do(first.s.Tool(slowTaskTool, object{"seconds": 1}))
				// A server may limit how many tasks run at once.
				if len(ids) >= tasks/2 && resultTypeOf(reply) != "task" {
					break
				}
				if !toolSucceeded(reply) {
					t.Skip("call number %d got %s, and that leaves too few ids to judge", len(ids)+1, reply)
				}
				ids = append(ids, adoptTask(t, first.s, reply).id)
			}
			t.Sent("%d calls that become tasks", len(ids))
			t.Expect(varyingBits(ids)).To(BeNumerically(">=", fewestBits),
				"the ids differ in under %d bits, as %.60q and %.60q do", fewestBits, ids[0], ids[1])
		},
	},
	{
		ID:    "tasks/no-retired-members",
		Title: "Nothing is left over from the tasks of 2025-11-25",
		Fix:   "use ttlMs and pollIntervalMs, and drop capabilities.tasks, requestState and the related-task key",
		Needs: needsTasks(slowTaskTool),
		Run: func(t *harness.T) {
			k := startShortTask(t)
			final := k.outcome()
			for _, name := range []string{"ttl", "pollInterval", "task", "requestState"} {
				t.Prefer(k.created.Get(name)).NotTo(Exist())
				t.Prefer(final.Get(name)).NotTo(Exist())
			}
			t.Prefer(final.Get("result", "_meta", "io.modelcontextprotocol/related-task")).NotTo(Exist())
			t.Prefer(t.Server().Profile().Hello.Get("capabilities", "tasks")).NotTo(Exist())
		},
	},
	{
		ID:    "tasks/notifications",
		Title: "A task's notifications hold its whole state, and no progress or log message comes with them",
		Clause: &clause{Level: must, Where: tasksPage + "task-status-notifications",
			Text: "notifications/tasks carries what tasks/get would give, and a task sends neither progress nor log " +
				"messages on the stream."},
		Fix:   "build the notification from the same value as the answer to tasks/get",
		Needs: needsTasks("confirm_delete"),
		Run: func(t *harness.T) {
			k := startTask(t, "confirm_delete", deletionArguments(t))
			questions := k.questions(1)
			sub := startListening(t, k.s, listenRequest(k.s, object{"taskIds": []string{k.id}})).established()
			if sub.granted().Get("taskIds").At(0).Text() != k.id {
				t.Skip("the server does not offer notifications of tasks, which are optional")
			}
			t.Given(k.update(answersTo(questions)))
			notice, told := sub.awaitMatch(t.Timeout(), func(m message.Message) bool { return taskEnded(m.Params) })
			sub.expectNoRequestMessages()
			if !t.Prefer(told).To(BeTrue(), "no notification of the end of the task, though its id was acknowledged") {
				return
			}
			final := k.outcome()
			each(t, []string{"taskId", "status", "result", "error"}, func(name string) {
				if fetched := final.Get(name); fetched.Exists() {
					t.Expect(notice.Params.Get(name)).To(BeJSON(fetched), "tasks/get differs")
				}
			})
		},
	},
}

// varyingBits is an upper estimate of how much a sample of ids varies: the places at which any differ from
// the first, times the bits of the alphabet seen in those places.
func varyingBits(ids []string) float64 {
	places, alphabet := map[int]bool{}, map[byte]bool{}
	for _, id := range ids[1:] {
		for i := range len(id) {
			if i >= len(ids[0]) || id[i] != ids[0][i] {
				places[i], alphabet[id[i]] = true, true
			}
		}
	}
	return float64(len(places)) * math.Log2(float64(len(alphabet)+1))
}
