package client

import (
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	cancellationPage = clause{Where: "basic/patterns/cancellation", LegacyWhere: "basic/utilities/cancellation"}
	cancelsOnTimeout = &clause{Level: should, Since: message.V20250326,
		Text:  "When no response has come in time, the sender cancels the request and stops waiting.",
		Where: "basic/patterns/cancellation#timeouts", LegacyWhere: "basic/lifecycle#timeouts"}
)

const shortTimeout = time.Second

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
			if told := awaitCancellation(t, s, in); t.Modern() {
				t.Expect(told).To(BeTrue(), "the server was not told")
			} else {
				t.Prefer(told).To(BeTrue(), "the server was not told, which before 2026-07-28 is only a SHOULD")
			}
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
		ID:     "cancellation/timeout",
		Title:  "A call that times out fails, and is cancelled",
		Clause: cancelsOnTimeout,
		Fix:    "on a timeout, do all that a cancellation does",
		Needs:  needs{Client: features("timeout")},
		Run: func(t *harness.T) {
			s := t.Client()

			t.Sent("no answer to a call with a timeout of %s", shortTimeout)
			command, in := hold(t, s, object{"timeoutMs": shortTimeout.Milliseconds()})
			s.AwaitWithin(shortTimeout+limit.Lateness, command.Concluded)
			t.Expect(command.AwaitFor(0)).To(HaveFailed())
			t.Expect(awaitCancellation(t, s, in)).To(BeTrue(), "the call failed, but the server was not told")
		},
	},
	{
		ID:     "cancellation/timeout-other-requests",
		Title:  "A read, a prompt or a listing that times out fails, and is cancelled",
		Clause: cancelsOnTimeout,
		Fix:    "time out and cancel in the code that all requests share, not in that for tool calls",
		Needs:  needs{Client: features("timeout")},
		Run:    timeOutOtherRequests,
	},
	{
		ID:    "limits/request_timeout/over",
		Title: "A call that gets no answer ends by itself",
		Rows:  rows{limits.RequestTimeout},
		Fix:   "give every request a timeout by default",
		Needs: anyTransport(needs{Once: true, Load: harness.SlowInput, Client: oneCall}),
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

// timeOutOtherRequests has the requests wait together. One that the client holds back until its timeout is not judged.
func timeOutOtherRequests(t *harness.T) {
	s := t.Client()
	var held []*inbound
	commands := map[string]*contract.Command{}
	for method, params := range inOrder(map[string]object{"resources/read": {"uri": noteURI},
		"prompts/get": {"name": "greeting"}, "resources/list": {}}) {
		s.On(method, func(in *inbound) { held = append(held, in) })
		commands[method] = s.Command("request",
			object{"method": method, "params": params, "timeoutMs": shortTimeout.Milliseconds()})
	}
	t.Sent("no answer to resources/read, prompts/get and resources/list, each with a timeout of %s", shortTimeout)
	// A client that sends one at a time may start each timer only then.
	s.AwaitWithin(time.Duration(len(commands))*shortTimeout+limit.Lateness, func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(commands)),
			func(command *contract.Command) bool { return !command.Concluded() })
	})
	s.Await(func() bool {
		return !slices.ContainsFunc(held,
			func(in *inbound) bool { return commands[in.Method].Concluded() && !cancelled(t, s, in) })
	})
	if len(held) == 0 {
		t.Skip("the client sent none of these requests")
	}
	slices.SortStableFunc(held, func(a, b *inbound) int { return strings.Compare(a.Method, b.Method) })
	each(t, held, func(in *inbound) {
		outcome := commands[in.Method].AwaitFor(0)
		t.Expect(outcome).To(HaveFailed(), "for %s, %s", in.Method, outcome)
		t.Expect(cancelled(t, s, in)).To(BeTrue(), "%s failed, but the server was not told", in.Method)
	})
	t.Observe("each failed, and the server was told")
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

// cancelled reports whether the sign has come that the transport and the revision prescribe.
func cancelled(t *harness.T, s *contract.Client, request *inbound) bool {
	if t.Modern() && t.Transport().PerRequest() {
		return request.Abandoned()
	}
	return len(cancellations(s, request)) > 0
}

func awaitCancellation(t *harness.T, s *contract.Client, request *inbound) bool {
	return s.Await(func() bool { return cancelled(t, s, request) })
}
