package client

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

var (
	cancellationPage = clause{Where: "basic/patterns/cancellation", LegacyWhere: "basic/utilities/cancellation"}
	timeoutsPage     = clause{Where: "basic/patterns/cancellation#timeouts", LegacyWhere: "basic/lifecycle#timeouts"}
)

var cancellationCases = []harness.Case{
	{
		ID:    "cancellation/signalled",
		Title: "Cancelling a call tells the server, in the way of its transport",
		Clause: cite(cancellationPage, must,
			"A client cancels with notifications/cancelled; from 2026-07-28 on Streamable HTTP, by closing the "+
				"response stream."),
		Fix:   "send notifications/cancelled with the request's id, or close its stream",
		Needs: needs{Client: features("cancel")},
		Run: func(t *harness.T) {
			s := t.Client()
			command, in := hold(t, s, nil)
			t.Sent("no answer to a call, and a command to cancel it")
			command.Cancel()
			expect := t.Expect
			if !t.Modern() {
				expect = t.Prefer // Before 2026-07-28 this is a SHOULD.
			}
			expect(awaitCancellation(t, s, in)).To(BeTrue(), "the server was not told")
			expectFailure(t, command.Await())
		},
	},
	{
		ID:    "cancellation/only-in-progress",
		Title: "A call that has ended is not cancelled",
		Clause: cite(cancellationPage, must,
			"A cancellation names only a request that the client believes to be under way."),
		Fix:   "stop listening for the caller's cancellation once the response has come",
		Needs: needs{Transports: common.OnJSON, Client: features("cancel")},
		Run: func(t *harness.T) {
			s := t.Client()
			command, in := hold(t, s, nil)
			s.Serve(in)
			given(t, command.Await())
			t.Sent("the response to a call, and then a command to cancel it")
			command.Cancel()
			s.Call()
			t.Expect(cancellationsWithin(s, t.Quiet()/4, in)).To(BeEmpty(),
				"the client sent notifications/cancelled for it")
			t.Observe("no cancellation was sent")
		},
	},
	{
		ID:    "cancellation/late-response",
		Title: "A response to a cancelled call is ignored",
		Clause: cite(cancellationPage, should,
			"A client ignores a response that arrives after it has cancelled the request."),
		Fix:   "drop a response whose id is no longer pending",
		Needs: needs{Client: features("cancel")},
		Run: func(t *harness.T) {
			s := t.Client()
			command, late := hold(t, s, nil)
			command.Cancel()
			command.Await()
			next, in := hold(t, s, nil)
			t.Sent("the response to a cancelled call, while another was under way")
			late.Reply(s.Result(late))
			s.Serve(in)
			t.Expect(next.Await()).To(BeDelivered())
			expectStillConnected(t)
		},
	},
	{
		ID:    "cancellation/timeout",
		Title: "A call that times out fails, and is cancelled",
		Clause: cite(timeoutsPage, should,
			"When no response has come in time, the sender cancels the request and stops waiting."),
		Fix:   "on a timeout, do all that a cancellation does",
		Needs: needs{Client: features("timeout")},
		Run: func(t *harness.T) {
			s := t.Client()
			const timeout = time.Second
			t.Sent("no answer to a call with a timeout of %s", timeout)
			command, in := hold(t, s, object{"timeoutMs": timeout.Milliseconds()})
			s.AwaitWithin(timeout+limit.Lateness, command.Concluded)
			t.Expect(command.AwaitFor(0)).To(HaveFailed())
			t.Expect(awaitCancellation(t, s, in)).To(BeTrue(), "the call failed, but the server was not told")
		},
	},
	{
		ID:    "limits/request_timeout/over",
		Title: "A call that gets no answer ends by itself",
		Rows:  rows{limits.RequestTimeout},
		Fix:   "give every request a timeout by default",
		Needs: needs{Once: true, Load: harness.SlowInput, Client: oneCall},
		Run: func(t *harness.T) {
			declared, wait := requestTime(t, limits.RequestTimeout)
			s := t.Client()
			t.Sent("no answer to a call")
			command, in := hold(t, s, nil)
			outcome := command.AwaitFor(wait)
			limit.JudgeTime(t, limits.RequestTimeout, declared, outcome.Elapsed, outcome.Failed(),
				"the call was still waiting", "the call failed")
			if declared > 0 {
				t.Require(awaitCancellation(t, s, in)).To(BeTrue(), "the call failed, but the server was not told")
			}
		},
	},
	{
		ID:    "limits/max_total_timeout/over",
		Title: "Neither a long timeout nor steady progress keeps a call waiting beyond the cap",
		Rows:  rows{limits.MaxTotalTimeout},
		Fix:   "cap the whole time of a request, whatever resets its timeout",
		Needs: needs{Once: true, Load: harness.SlowInput, Declared: limits.MaxTotalTimeout,
			Client: features("progress", "timeout")},
		Run: func(t *harness.T) {
			const interval = 100 * time.Millisecond
			declared, wait := requestTime(t, limits.MaxTotalTimeout)
			s := t.Client()
			t.Sent("progress every %s, for a call with a timeout of twice %s", interval, wait)
			command, in := hold(t, s, object{"progress": true, "timeoutMs": 2 * wait.Milliseconds()})
			for step := 1; step <= int(wait/interval) && !s.WaitFor(interval, command.Concluded); step++ {
				in.Notify(progressMethod, object{"progressToken": progressToken(t, in), "progress": step})
			}
			outcome := command.AwaitFor(0)
			limit.JudgeTime(t, limits.MaxTotalTimeout, declared, outcome.Elapsed, outcome.Failed(),
				"the call was still waiting", "the call failed")
		},
	},
}

// requestTime is limit.Time for a row that bounds the handshake too. Where the small value is too short for that,
// as on a busy machine, it takes a larger one.
func requestTime(t *harness.T, row limits.ID) (declared, wait time.Duration) {
	if t.Limits().Has(row) && t.Limits().Duration(row) > t.Patience() {
		for small := limit.SmallTime; small <= t.Timeout(); small *= 2 {
			// A later connection must fit in the value too, so one that only just did is not enough.
			started := time.Now()
			if t.ApplyLimits(limits.Values{}.WithDuration(row, small)) &&
				(10*time.Since(started) < small || 2*small > t.Timeout()) {
				return small, small + limit.Lateness
			}
		}
	}
	return limit.Time(t, row)
}

// cancellations returns the notifications so far that cancel the request.
func cancellations(s *contract.Client, request *inbound) []*inbound {
	return where(s.Seen("notifications/cancelled"), func(in *inbound) bool {
		return in.Params.Get("requestId").Canonical() == request.ID.Canonical()
	})
}

// cancellationsWithin is cancellations after a wait for the first.
func cancellationsWithin(s *contract.Client, wait time.Duration, request *inbound) []*inbound {
	s.WaitFor(wait, func() bool { return len(cancellations(s, request)) > 0 })
	return cancellations(s, request)
}

// awaitCancellation waits for the sign that the transport and the revision prescribe.
func awaitCancellation(t *harness.T, s *contract.Client, request *inbound) bool {
	if t.Modern() && t.Transport().PerRequest() {
		return s.Await(request.Abandoned)
	}
	return s.Await(func() bool { return len(cancellations(s, request)) > 0 })
}
