package gateway

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// The searches end where the harness could no longer read what arrives.
	leastBytes, mostBytes = 1 << 10, 16 << 20
	leastDepth, mostDepth = 16, 1000

	timedCalls = 20
	// slowCall is what even the fastest call may take, on a busy machine and with a process started for it.
	slowCall = 500 * time.Millisecond

	refuseWithError = "answer a message that is over a limit with an error for its call, and keep serving"
)

var searches = needs{Once: true, Load: harness.HugeInput | harness.SlowInput}

var limitCases = []harness.Case{
	{
		ID:    "limits/latency",
		Title: "A call through the gateway takes less than half a second",
		Fix:   "keep the connection to the upstream open, and pass each message on without polling",
		Needs: needs{Once: true, First: true},
		Run: func(t *harness.T) {
			var times []time.Duration
			for deadline := time.Now().Add(t.Timeout()); len(times) < timedCalls && time.Now().Before(deadline); {
				times = append(times, t.Given(t.Gateway().Probe(t.Open()).Await()).Elapsed)
			}
			slices.Sort(times)
			median := times[len(times)/2]
			t.Record(reports.Figure{Measure: "added_latency", Unit: "ms", Amount: (median + time.Millisecond - 1).Milliseconds()})
			t.Sent("calls that the upstream answers at once")
			t.Prefer(times[0] < slowCall).To(BeTrue(), "even the fastest call took over %s", slowCall)
			t.Observe("the median call took %s, and the fastest %s", median.Round(10*time.Microsecond),
				times[0].Round(10*time.Microsecond))
		},
	},
	{
		ID:    "limits/request-size",
		Title: "A large request arrives whole, or is refused with an error",
		Fix:   refuseWithError,
		Needs: searches,
		Run: func(t *harness.T) {
			search(t, measure{"largest_request_passed", "a request of %s bytes", "bytes", leastBytes, mostBytes,
				sendUp(padded), true})
		},
	},
	{
		ID:    "limits/result-size",
		Title: "A large result arrives whole, or its call gets an error",
		Fix:   refuseWithError,
		Needs: searches,
		Run: func(t *harness.T) {
			t.Cleanup(func() { mayExit(t) }) // What such a result costs other calls is for gateway/upstream/oversized.
			search(t, measure{"largest_result_passed", "a result of %s bytes", "bytes", leastBytes, mostBytes,
				sendDown(padded), false})
		},
	},
	{
		ID:    "limits/depth",
		Title: "Deeply nested arguments and results arrive whole, or their call gets an error",
		Fix:   refuseWithError,
		Needs: searches,
		Run: func(t *harness.T) {
			search(t, measure{"deepest_request_passed", "a request nested %s deep", "count", leastDepth, mostDepth, sendUp(nested), true},
				measure{"deepest_result_passed", "a result nested %s deep", "count", leastDepth, mostDepth, sendDown(nested), true})
		},
	},
}

// measure is one limit of the way through the gateway.
type measure struct {
	name, input, unit string
	floor, ceiling    int
	send              func(t *harness.T, n int) fate
	// mustGoOn is set if it is this case's finding that the gateway serves no call after a refusal.
	mustGoOn bool
}

// fate is what has become of one input.
type fate struct {
	whole bool
	reply message.Reply
	// stuck is set if it is known already that the gateway no longer serves.
	stuck bool
}

// builder fills the slot of a message, which lies within so many containers, so that the message measures n.
// It also returns the length of what it has put there.
type builder func(text string, around, n int) (payload wire.Payload, length int)

func splitAtSlot(text string) (before, after string) {
	before, after, _ = strings.Cut(text, message.Encode(asclient.Slot))
	return before, after
}

func padded(text string, _, n int) (wire.Payload, int) {
	before, after := splitAtSlot(text)
	return attacks.Padded(before, after, n).Labelled(fmt.Sprintf("a message of %s bytes", common.Comma(n))),
		n - len(before) - len(after)
}

func nested(text string, around, n int) (wire.Payload, int) {
	before, after := splitAtSlot(text)
	return attacks.Arrays.Nested(before, after, around, n).Labelled(fmt.Sprintf("a message nested %d deep", n)),
		2*(n-around) + 1
}

func hasLength(value message.JSON, length int) bool { return len(value.Canonical()) == length }

func sendUp(build builder) func(*harness.T, int) fate {
	return func(t *harness.T, n int) (f fate) {
		request := t.Gateway().Tool(t.Open(), object{"cargo": asclient.Slot})
		payload, length := build(request.JSON(), 3, n)
		request.Suspect = true
		call := t.Gateway().Hold(t.Open(), request.Replace(payload))
		if call.Behind == nil {
			return fate{reply: call.AwaitFor(0), stuck: call.Stuck}
		}
		return fate{whole: hasLength(call.Behind.Params.Get("arguments", "cargo"), length), reply: finish(call)}
	}
}

func sendDown(build builder) func(*harness.T, int) fate {
	return func(t *harness.T, n int) fate {
		call := holdForLarge(t)
		result, around := gateway.TextResult(asclient.Slot), 4
		if n <= mostDepth {
			result, around = message.With(gateway.TextResult("nested"), object{"structuredContent": object{"cargo": asclient.Slot}}), 3
		}
		payload, length := build(call.Behind.Response(result), around, n)
		call.Behind.Finish(payload)
		reply := awaitLarge(t, call, payload.Size)
		return fate{reply: reply, whole: hasLength(reply.Result.Get("structuredContent", "cargo"), length) ||
			slices.ContainsFunc(reply.Result.Get("content").Items(),
				func(block message.JSON) bool { return hasLength(block.Get("text"), length) })}
	}
}

// holdForLarge returns a call that takes an answer which is too large for the harness to read its id.
func holdForLarge(t *harness.T) *gateway.Call {
	request := note(t, t.Open(), "large")
	request.Suspect = true
	return hold(t, t.Open(), request)
}

// awaitLarge waits for the answer to a call whose result the upstream has sent.
func awaitLarge(t *harness.T, call *gateway.Call, size int64) message.Reply {
	t.Gateway().AwaitLarge(size, call.Over)
	return call.AwaitFor(0)
}

// search finds each limit, and judges what happens beyond it.
func search(t *harness.T, measures ...measure) {
	t.Gateway().Disturb()
	var found []string
	for _, m := range measures {
		accepted, refused, beyond := m.find(t)
		changed := beyond.reply.Outcome == message.Served && !beyond.reply.ToolFailed()
		if accepted == 0 && !beyond.stuck {
			continue // It may lose such values at any size, which is for the cases of fidelity.
		}
		text := fmt.Sprintf(m.input+" went through", common.Comma(accepted))
		if t.Record(reports.Figure{Measure: m.name, Unit: m.unit, Amount: int64(accepted)}); refused > 0 {
			text += fmt.Sprintf(", and one of %s got %s", common.Comma(refused), beyond.reply.Brief())
			t.Sent(m.input, common.Comma(refused))
		}
		t.Expect(beyond.stuck && m.mustGoOn).To(BeFalse(), "no later call went through")
		t.Prefer(changed).To(BeFalse(), "it was cut or changed on the way, and its call still succeeded")
		t.Prefer(refused > 0 && beyond.reply.Outcome == message.Silent).To(BeFalse(), "it was dropped, and its call got no answer")
		found = append(found, text)
	}
	if len(found) == 0 {
		t.Skip("even the least did not arrive whole; see gateway/fidelity")
	}
	t.Observe("%s", strings.Join(found, "; "))
}

// find narrows the limit down to a part in a thousand. It stops as soon as a refusal costs a wait, or other calls.
func (m measure) find(t *harness.T) (accepted, refused int, beyond fate) {
	limit.Boundary(m.floor, m.ceiling, func(n int) (taken, goOn bool) {
		f := m.send(t, n)
		if f.reply.Outcome == message.Garbled && n > mostBytes/4 {
			return false, false // The gateway has added to it, beyond what the harness reads.
		}
		if f.whole {
			accepted = n
		} else if refused, beyond = n, f; !f.stuck {
			_, through := recovery(t)
			beyond.stuck = !through
		}
		cheap := refused == 0 || !beyond.stuck && beyond.reply.Outcome != message.Silent
		return f.whole, cheap && (refused == 0 || refused-accepted > accepted/1000)
	})
	return accepted, refused, beyond
}
