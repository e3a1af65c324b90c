package client

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	maxDepth = 1_000_000
	// eventPrefix begins the one line of an event.
	eventPrefix = "data: "
)

// discard keeps a huge or deep result out of the driver's output.
var discard = object{"discard": true}

func messageLimitCases() []harness.Case {
	huge := func(transports []wire.Transport) needs {
		return needs{Transports: transports, Load: harness.HugeInput, Client: oneLargeCall}
	}
	return slices.Concat(
		clientSize{
			Size: limit.Size{
				Row: limits.JSONMaxDepth, What: "a nested result", Needs: huge(common.OnJSON), Floor: 8, Ceiling: maxDepth,
				Fix: "count the nesting before parsing, and fail the request that the message answers",
			},
			send: func(t *harness.T, n int) delivery {
				return answerWith(t, func(in *inbound) {
					before, after := around(in, object{"content": []object{}, "structuredContent": object{"a": slot}})
					in.Finish(attacks.Arrays.Nested(before, after, 3,
						n).Labelled(fmt.Sprintf("a result nested %s levels deep", common.Comma(n))))
				})
			},
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.StdioMaxLineBytes, What: "a line", Needs: huge(common.OnLines), Floor: 4 * kib,
				Fix: "discard up to the next newline, fail the request that has the line's id, and keep reading",
			},
			send: func(t *harness.T, n int) delivery {
				return answerWith(t, func(in *inbound) { in.Finish(padded(in, n)) })
			},
			behaviour: expectLineDropped,
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.HTTPMaxResponseBytes, What: "a JSON body", Needs: huge(common.OnHTTP), Floor: 4 * kib,
				Fix: "stop reading a body at a limit, and fail that request without sending it again",
			},
			send: func(t *harness.T, n int) delivery {
				return answerWith(t, func(in *inbound) { in.Finish(padded(in, n)) })
			},
			behaviour: expectNotRepeated,
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.SSEMaxEventBytes, What: "an event", Needs: huge(common.OnHTTP), Floor: 4 * kib,
				Fix: "stop reading an event at a limit, and fail that request without sending it again",
			},
			send: func(t *harness.T, n int) delivery {
				if data, own := limits.HTTPMaxResponseBytes, limits.SSEMaxEventBytes; t.Limits().Has(data) &&
					t.Limits().Has(own) && t.Limits().Int(data) < t.Limits().Int(own)-len(eventPrefix) {
					t.Skip("the declared %s bounds an event's data too, and is lower", data)
				}
				return answerWith(t, func(in *inbound) {
					in.Send(padded(in, n-len(eventPrefix)))
					in.End()
				})
			},
			behaviour: expectNotRepeated,
		}.cases(),
		eventIDLimit.cases(),
		[]harness.Case{
			endless(limits.StdioMaxLineBytes, "line", common.OnLines, "", "\n"),
			endless(limits.HTTPMaxResponseBytes, "body", common.OnHTTP, "", ""),
			endless(limits.SSEMaxEventBytes, "event", onEventStreams, eventPrefix, "\n\n"),
			longStream,
			compressedBody,
		},
	)
}

// slot marks the place in a result where a payload goes.
const slot = "<slot>"

// around returns the text of a response before and after the slot in its result.
func around(in *inbound, result object) (before, after string) {
	before, after, _ = strings.Cut(in.Response(result), encode(slot))
	return before, after
}

// padded returns a tool result of exactly that size.
func padded(in *inbound, size int) wire.Payload {
	before, after := around(in, textResult(slot))
	return attacks.Padded(before, after, size).Labelled(fmt.Sprintf("a result of %s bytes", common.Comma(size)))
}

// answerWith starts a call whose result is discarded, and has a handler answer it and each repetition of it.
func answerWith(t *harness.T, handler func(*inbound)) delivery {
	s := t.Client()
	var requests []*inbound
	onNextCall(s, func(in *inbound) {
		requests = append(requests, in)
		handler(in)
	})
	p := delivered(settle(t, s, s.StartCall(discard)))
	p.client, p.requests = s, requests
	return p
}

func expectNotRepeated(t *harness.T, p delivery) {
	t.Require(p.outcome).To(HaveFailed(), "%s", p)
	if len(p.requests) == 0 {
		t.Block("the call that the case builds on did not reach the server: %s", p)
	}
	t.Require(p.requests).To(HaveLen(1), "the request was sent %d times", len(p.requests))
}

func expectLineDropped(t *harness.T, p delivery) {
	expectNotRepeated(t, p)
	p.client.Await(func() bool { return len(cancellations(p.client, p.requests[0])) > 0 })
	t.Require(cancellations(p.client, p.requests[0])).NotTo(BeEmpty(),
		"the call failed, but no notifications/cancelled came for it")
	size := t.Limits().Int(limits.StdioMaxLineBytes) + kib
	t.Sent("a line of %s bytes whose id comes last, after a nested one", common.Comma(size))
	expectNotRepeated(t, answerWith(t, func(in *inbound) {
		before := `{"jsonrpc":"2.0","result":{"structuredContent":{"id":0},"content":[{"type":"text","text":`
		in.Finish(attacks.Padded(before, `}]},"id":`+string(in.ID.Raw)+"}", size).Labelled("a long result"))
	}))
}

// endless returns the case for a message that goes on for the whole budget. Unlike one that is merely too large, it
// shows a client that checks its limit only once it holds the whole message.
func endless(row limits.ID, what string, transports []wire.Transport, opening, closing string) harness.Case {
	return harness.Case{
		ID:    fmt.Sprintf("limits/%s/endless", row),
		Title: fmt.Sprintf("An endless %s is not kept in memory", what),
		Rows:  rows{row},
		Fix:   "apply the limit while reading, not after it",
		Needs: needs{Transports: transports, Once: true, Load: harness.HugeInput, Client: oneLargeCall},
		Run: func(t *harness.T) {
			running := t.Instance()
			running.RequireRestart() // Memory is known only as the peak of a process.
			s := t.Driver().ConnectedWith(nil)
			command, in := hold(t, s, discard)
			atRest := running.Process().PeakMemory()
			if row == limits.HTTPMaxResponseBytes {
				in.Head(http.StatusOK, mediaJSON)
			}
			before, after := around(in, textResult(slot))
			payload := attacks.Endless(opening+before, t.ByteBudget())
			t.Sent("%s", payload.Label)
			in.Raw(payload)
			flushed := in.Link.Flush()
			s.Await(func() bool { return command.Concluded() || flushed() || in.Abandoned() })
			gaveUp := s.WaitFor(t.Quiet(), func() bool { return command.Concluded() || in.Abandoned() })
			in.Raw(wire.Text(`"` + after + closing))
			in.End()
			outcome := settle(t, s, command)
			switch grown := running.Process().PeakMemory() - atRest; {
			case gaveUp:
				requireAlive(t)
				t.Observe("the client gave up before the end")
			case outcome.Succeeded():
				t.Skip("the client has no limit within the budget, which client/limits/%s/over reports", row)
			case atRest == 0:
				t.Skip("the client read to the end, and its memory cannot be measured on this system")
			default:
				t.Prefer(grown).To(BeNumerically("<", t.ByteBudget()),
					"the client kept all of it, and grew by %s, before it turned the %s away",
					humanize.IBytes(uint64(grown)), what)
				t.Observe("the client discarded it")
			}
		},
	}
}

var longStream = harness.Case{
	ID:    "limits/http.max_response_bytes/stream-total",
	Title: "The limit on one event does not apply to a whole stream",
	Rows:  rows{limits.HTTPMaxResponseBytes},
	Fix:   "count the bytes of each event apart",
	Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.HugeInput, Client: oneLargeCall},
	Run: func(t *harness.T) {
		s, total, eventBytes := t.Client(), 20*mib, 32*kib
		for _, row := range (rows{limits.HTTPMaxResponseBytes, limits.SSEMaxEventBytes}) {
			if t.Limits().Has(row) {
				eventBytes = max(1, min(eventBytes, t.Limits().Int(row)/2))
			}
		}
		if row := limits.HTTPMaxResponseBytes; t.Limits().Has(row) {
			total = t.Limits().Int(row) + mib/2
		}
		if total > t.ByteBudget() {
			t.Skip("a stream beyond the limit on a body does not fit in the byte budget; raise --byte-budget")
		}
		events := total / eventBytes
		onNextCall(s, func(in *inbound) {
			event := `data: {"jsonrpc":"2.0","method":"notifications/com.example/filler","params":{"a":"` +
				strings.Repeat("x", eventBytes) + "\"}}\n\n"
			in.Raw(attacks.Repeat(event, events).Labelled("many notifications"))
			in.Send(wire.Text(in.Response(s.Result(in))))
			in.End()
		})
		t.Sent("%d notifications of %s each, and then the response", events, humanize.IBytes(uint64(eventBytes)))
		outcome := awaitRounds(s, s.StartCall(nil))
		if !outcome.Delivered() {
			needPlainStreams(t)
		}
		if outcome.Succeeded() {
			t.Require(outcome).To(BeDelivered())
		}
		// A cap on a whole stream is a limit of the client's own.
		t.Prefer(outcome).To(HaveSucceeded())
	},
}

var compressedBody = harness.Case{
	ID:    "limits/http.max_response_bytes/compressed",
	Title: "The limit on a body holds for what it expands to",
	Rows:  rows{limits.HTTPMaxResponseBytes},
	Fix:   "count the bytes after decoding, or accept no Content-Encoding",
	Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.HugeInput, Declared: limits.HTTPMaxResponseBytes,
		Client: oneLargeCall},
	Run: func(t *harness.T) {
		size := limit.Size{Row: limits.HTTPMaxResponseBytes}.Declared(t) + 1
		t.Sent("a small gzip body that expands to %s bytes", common.Comma(size))
		expectNotRepeated(t, answerWith(t, func(in *inbound) {
			in.Head(http.StatusOK, mediaJSON, "Content-Encoding", "gzip")
			in.Finish(wire.Text(gzipped(t, padded(in, size))).Labelled("gzip"))
		}))
	},
}
