package server

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// A real tool does not show whether it has stopped. So a result after a cancellation is never a finding: it may have
// won the race, or come from work that cannot be cancelled.

func liveToolToCancel(t *harness.T) liveTool {
	return toolToCancel(t, strings.Join(sleepFixtures, " and "))
}

// cancelLive returns what has come of a cancelled call by the time that it would have ended.
func cancelLive(t *harness.T, s *asclient.Session, tool liveTool) message.Reply {
	x := tool.startRunning(t, s, tool.call(s, ""))
	x.Cancel()
	reply := x.AwaitFor(3*tool.took + t.Quiet())
	if reply.Outcome == message.Silent {
		// A server that takes messages in turn may still be at work.
		t.Aside(func() { s.Sync() })
		reply = x.AwaitFor(0)
	}
	return reply
}

func skipIfCompleted(t *harness.T, tool liveTool, reply message.Reply) {
	if toolSucceeded(reply) {
		t.Skip("the call of %.80q ran to its end, as it may if it cannot be cancelled in time", tool.name)
	}
}

// failsOnlyWhenDisturbed tells the effect of a disturbance from a tool that fails now and then. It follows a
// disturbed call that has failed.
func failsOnlyWhenDisturbed(s *asclient.Session, tool liveTool, first message.Reply, disturbed func() message.Reply) bool {
	if asclient.AtCapacity(first) || !toolSucceeded(tool.await(s.Start(tool.call(s, "")))) {
		return false
	}
	// Silence has cost a timeout already.
	return first.Outcome == message.Silent || !toolSucceeded(disturbed())
}

func cancelsOneLiveCall(t *harness.T) {
	tool, s := liveToolToCancel(t), t.Open()
	var cancelled message.Reply
	pair := func() message.Reply {
		kept := s.Start(tool.call(s, ""))
		cancelled = cancelLive(t, s, tool)
		return tool.await(kept)
	}
	t.Sent("two calls of %.80q, then a cancellation of the second", tool.name)
	kept := pair()
	// The tool may just not bear two calls at once.
	both := func() bool {
		calls := startAll(s, tool.call(s, ""), tool.call(s, ""))
		first, second := tool.await(calls[0]), tool.await(calls[1])
		return toolSucceeded(first) && toolSucceeded(second)
	}
	if !toolSucceeded(kept) && (!both() || !failsOnlyWhenDisturbed(s, tool, kept, pair)) {
		t.Skip("%.80q does not work reliably when it is called twice at once", tool.name)
	}
	t.Require(toolSucceeded(kept)).To(BeTrue(), "the first call was cancelled too: it got %s", kept.Brief())
	skipIfCompleted(t, tool, cancelled)
	t.Observe("that call alone gave no result")
}

func silentAfterCancellingLive(t *harness.T) {
	tool, s := liveToolToCancel(t), t.Open()
	t.Sent("a call of %.80q, then its cancellation", tool.name)
	reply := cancelLive(t, s, tool)
	skipIfCompleted(t, tool, reply)
	answered := func(reply message.Reply) bool {
		return reply.Outcome == message.Served || reply.Outcome == message.Errored
	}
	if answered(reply) && !failsOnlyWhenDisturbed(s, tool, reply, func() message.Reply { return cancelLive(t, s, tool) }) {
		t.Skip("the call of %.80q failed, and may have done so before its cancellation arrived", tool.name)
	}
	t.Expect(answered(reply)).To(BeFalse(), "the cancellation was answered with %s", reply.Brief())
	t.Observe("no response")
}
