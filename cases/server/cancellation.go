package server

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func cancellationClause(level harness.Level, anchor, text string) *clause {
	return &clause{Level: level, Text: text, Where: "basic/patterns/cancellation#" + anchor,
		LegacyWhere: "basic/utilities/cancellation#" + anchor}
}

var cancellationCases = []harness.Case{
	{
		ID:     "cancellation/stops-work",
		Title:  "Cancelling a running call stops it, and no other",
		Clause: cancellationClause(should, "behavior-requirements", "A server stops work on a request that is cancelled."),
		Fix:    "keep each running request by its id, and cancel that handler alone",
		Run: func(t *harness.T) {
			if t.Modern() && t.Transport() == wire.HTTP {
				t.Skip("on HTTP at this revision, see http/disconnect-cancels")
			}
			if !t.Server().UseFixtures(sleepFixtures...) {
				cancelsOneLiveCall(t)
				return
			}
			s := t.Open()
			kept, keptTag := startSleeping(t, s)
			defer kept.Cancel()
			x, tag := startSleeping(t, s)
			x.Cancel()
			state := awaitSleepState(t, s, tag, "cancelled")
			t.Sent("two long calls, then a cancellation of the second")
			t.Expect(state).To(Equal("cancelled"), "the call was still %.40s after %s", state, t.Timeout())
			kept.AwaitFor(t.Quiet())
			state = structured(t.Given(s.Do(s.Tool(statusTool, object{"tag": keptTag})))).Get("state").Text()
			t.Require(state).NotTo(Equal("cancelled"), "the first call was cancelled too")
			t.Observe("that call alone was cancelled")
		},
	},
	{
		ID:    "cancellation/nothing-follows",
		Title: "A call that was cancelled gets no further message",
		Clause: clauseAt(must, "basic/transports/stdio#cancellation",
			"A server sends nothing more for a request that it has cancelled."),
		Fix:   "drop the handler's result or error once its request is cancelled",
		Needs: needs{Since: modern, Transports: common.OnSharedChannel},
		Run:   silentAfterCancelling,
	},
	{
		ID:     "cancellation/no-response",
		Title:  "A call that was cancelled gets no response",
		Clause: cancellationClause(should, "behavior-requirements", "A cancelled request gets no response."),
		Fix:    "drop the handler's result or error once its request is cancelled",
		Needs:  needs{Until: legacy},
		Run:    silentAfterCancelling,
	},
	{
		ID:     "cancellation/unknown-request",
		Title:  "Cancelling an id that is not in use has no effect on a later request",
		Clause: cancellationClause(should, "error-handling", "A cancellation of an unknown request is ignored."),
		Fix:    "drop a cancellation that names no running request",
		Needs:  needs{CanShare: true, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Open()
			later := s.Control()
			cancellation := s.Toss(s.Notification("notifications/cancelled",
				object{"requestId": message.JSON{Raw: []byte(later.ID())}, "reason": "a test"}))
			// A server may take notifications in the background, and the cancellation is not meant to race the request.
			s.Sync()
			t.Pause(t.Quiet() / 4)
			later.Label = "a request whose id had been cancelled before it was used"
			t.Expect(s.Do(later)).To(BeServed())
			if t.Transport().PerRequest() && common.Holds(BeRefused(), cancellation) {
				t.Skip("the server did not take the cancellation, as it may: %s", cancellation)
			}
		},
	},
	{
		ID:    "cancellation/race",
		Title: "Cancellations that race with the response do no harm",
		Clause: cancellationClause(must, "timing-considerations",
			"A server copes with a cancellation that comes as, or after, its request ends."),
		Fix:   "make finishing and cancelling a request safe in either order",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			const races = 10
			s := t.Open()
			method := t.Server().Profile().Control
			if declared := declaredLists(t); len(declared) > 0 {
				method = declared[0].method
			}
			t.Sent("%s %d times, each cancelled at once or just after its response", method, races)
			for i := range races {
				x := s.Start(s.Request(method, nil))
				if i%2 == 0 {
					x.Await()
				}
				x.Cancel()
			}
			t.Expect(s.Sync()).To(BeAnswered())
			t.Observe("the next request was answered")
		},
	},
	{
		ID:    "flood/calls-ending-together",
		Title: "When many calls end at the same moment, each gets its own whole response",
		Fix:   "write each message under a lock, or from one writer",
		Needs: needs{Load: harness.Flood, Once: true},
		Run: func(t *harness.T) {
			if !t.Server().UseFixtures(sleepTool) {
				liveCallsEndTogether(t)
				return
			}
			requireConcurrency(t)
			s := t.Open()
			exchanges := make([]*asclient.Exchange, 200)
			end := time.Now().Add(t.Quiet())
			for i := range exchanges {
				exchanges[i] = s.Start(s.Tool(sleepTool, object{"ms": max(time.Until(end).Milliseconds(), 0)}))
			}
			t.Sent("%d calls of %s that end together", len(exchanges), sleepTool)
			expectEachAnswered(t, exchanges)
		},
	},
}

// liveCallsEndTogether makes only a few calls, since the tool is a real one.
func liveCallsEndTogether(t *harness.T) {
	tools := slowTools(t)
	if len(tools) == 0 {
		skipForTool(t, sleepTool, "is slow")
	}
	s, tool, exchanges := t.Open(), tools[0], make([]*asclient.Exchange, 6)
	for i := range exchanges {
		exchanges[i] = s.Start(tool.call(s, ""))
	}
	t.Sent("%d calls of %.80q at once", len(exchanges), tool.name)
	expectEachAnswered(t, exchanges)
}

func silentAfterCancelling(t *harness.T) {
	if !t.Server().UseFixtures(sleepFixtures...) {
		silentAfterCancellingLive(t)
		return
	}
	s := t.Open()
	x, tag := startSleeping(t, s)
	x.Cancel()
	if awaitSleepState(t, s, tag, "cancelled") != "cancelled" {
		t.Skip("the server went on with the call; see cancellation/stops-work")
	}
	reply := x.AwaitFor(t.Quiet())
	t.Sent("a long call, then its cancellation")
	t.Expect(reply).NotTo(HaveOutcome(message.Served, message.Errored))
	for _, m := range keep(s.Received(), hasMethod("notifications/cancelled")) {
		t.Expect(t.Modern() && m.Params.Get("requestId").Canonical() == reply.SentID).To(BeFalse(),
			"the server sent notifications/cancelled for the call")
	}
	t.Observe("no response")
}
