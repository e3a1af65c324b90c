package server

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var wireBudgetCases = []harness.Case{
	{
		ID:    "payload/pipe-backpressure",
		Title: "A client that does not read slows the server down, and loses nothing",
		Rows:  rows{limits.PayloadPipeBackpressure},
		Fix:   "stop reading requests while the output is full, instead of queueing responses in memory",
		Needs: needs{Transports: common.OnLines, Once: true, Load: harness.Flood},
		Run:   pushesBack,
	},
	{
		ID:    "payload/truncated-message",
		Title: "A large message that is cut off in transit costs neither the request before it nor the one after",
		Rows:  rows{limits.PayloadTruncatedMessage},
		Fix:   "parse each line or body by itself, and go on after one that does not parse",
		Needs: needs{Transports: []wire.Transport{wire.Stdio, wire.Unix, wire.HTTP}, Once: true},
		Run: func(t *harness.T) {
			const pipeBytes = 64 * kib
			s := t.Open()
			before := s.Start(s.Control())
			r := s.Control()
			start, _ := r.Pad()
			r.Suspect = true
			cut := s.Start(r.Replace(attacks.Endless(start, pipeBytes)))
			after := s.Start(s.Control())
			t.Sent("a request, the first %s bytes of a longer one, and a third", common.Comma(pipeBytes))
			for _, x := range []*asclient.Exchange{before, after} {
				t.Expect(x.Await()).To(BeServed(), "this request was whole")
			}
			t.Expect(cut.Settle()).NotTo(BeServed(), "this request was cut off")
			t.Observe("both whole requests were served")
		},
	},
	{
		ID:    "payload/memory-amplification",
		Title: "A large message costs not far more than the usual eight times its size in memory, alone or with others",
		Rows:  rows{limits.PayloadMemoryAmplification},
		Fix:   "read a message into one buffer, parse it once, and keep no copies of it",
		Needs: needs{Transports: []wire.Transport{wire.Stdio, wire.HTTP}, Once: true, Launched: true,
			Load: harness.HugeInput},
		Run: weighsMemory,
	},
	{
		ID:    "payload/startup-time",
		Title: "The server answers before hosts give up on its start",
		Fix:   "answer the first request before slow set-up, and install the server instead of fetching it at each start",
		Needs: needs{Transports: common.OnStdio, Once: true, Connects: true},
		Run: func(t *harness.T) {
			s, started := t.Server().Connect(), time.Now()
			if !t.Modern() {
				t.Given(s.Handshake())
			}
			t.Given(s.Sync())
			took := time.Since(started)
			t.Sent("the first requests to a new process")
			figure := t.Hosts().Figure(hosts.StartupTime, "", int(took.Milliseconds()))
			t.Record(figure)
			t.Prefer(figure.Exceeded()).To(BeEmpty(),
				"it was ready after %s ms, which is over %s", common.Comma(int(figure.Amount)), ceilingsOver(figure))
			t.Observe("it was ready in time")
		},
	},
}

func pushesBack(t *harness.T) {
	// Responses repeat their ids, and these come to far more than any pipe, socket or sensible queue holds.
	const requests, idBytes = 4000, 2 * kib
	if t.Affordable(requests) < requests/4 {
		t.Skip("the server answers too slowly to take %s requests in time; pass a longer --patience",
			common.Comma(requests))
	}
	s, filler := t.Open(), strings.Repeat("x", idBytes)
	withLongID := func() *asclient.Request {
		r := s.Control()
		r.Label = "a request with an id of 2 KiB"
		return r.Set("id", `"`+r.ID()+filler+`"`)
	}
	if reply := s.Try(withLongID()); reply.Outcome != message.Served || !reply.EchoesID() {
		t.Skip("a request with an id of %s bytes got %s, so this case cannot fill the pipe", common.Comma(idBytes), reply)
	}
	resume := s.Stall()
	exchanges := make([]*asclient.Exchange, requests)
	for i := range exchanges {
		exchanges[i] = s.Start(withLongID())
	}
	// Each request gets its own wait, so that a slow reader is not taken for one that has stopped.
	tookAll := !slices.ContainsFunc(exchanges, func(x *asclient.Exchange) bool { return !x.AwaitWritten(5 * t.Quiet()) })
	resume()
	t.Sent("%s requests with long ids, while reading nothing", common.Comma(requests))
	expectEachAnswered(t, exchanges)
	if tookAll {
		t.NoBound("it took all 8 MB of requests while none of its output was read")
	}
	t.Observe("it stopped reading until its output was read, and each request was answered")
}

// weighsMemory tries each size on a new process, so that the garbage of one message is not charged to the next.
func weighsMemory(t *harness.T) {
	for _, size := range limit.WeighedSizes() {
		t.Server().Relaunch()
		t.Open()
		weigh := limit.Weigh(t)
		if requireAlive(t, sendPadded(t, size)).Outcome != message.Served {
			continue
		}
		s, alone := t.Open(), weigh(size)
		var exchanges []*asclient.Exchange
		for range limit.WeighedAtOnce {
			r := s.Control()
			before, after := r.Pad()
			exchanges = append(exchanges, s.Start(r.Replace(attacks.Padded(before, after, size))))
		}
		// A probe between two answers would wait behind the rest, on a server that takes them in turn.
		for _, x := range exchanges {
			x.Await()
		}
		t.Sent("a request of %s bytes, then %d at once", common.Comma(size), limit.WeighedAtOnce)
		limit.JudgeWeight(t, alone, weigh(limit.WeighedAtOnce*size))
		return
	}
	t.Skip("the server takes no message of 4 MB")
}
