package server

import (
	"fmt"
	"math"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const deflateOffer = "permessage-deflate; server_no_context_takeover; client_no_context_takeover"

var (
	hugeOnWebSocket  = onceOn(wire.WebSocket, harness.HugeInput)
	floodOnWebSocket = onceOn(wire.WebSocket, harness.Flood)
)

var webSocketAttackCases = []harness.Case{
	{
		ID:    "websocket/huge-frame-length",
		Title: "A frame that declares exabytes is refused from its header",
		Rows:  rows{limits.WebSocketMaxFrameBytes},
		Fix:   "compare the declared length with a limit before allocating or reading",
		Needs: hugeOnWebSocket,
		Run: func(t *harness.T) {
			for _, length := range []uint64{1 << 62, math.MaxUint64} {
				s := t.Server().OpenAnother()
				r := rawFrames(s.Control(), fmt.Sprintf("the header of a frame of %d bytes", length),
					attacks.WSHeader(wholeText, length))
				reply := s.Start(r).AwaitFor(t.Timeout())
				s.Close()
				if t.Prefer(requireAlive(t, reply)).To(beEnded(), "the server waited for the payload") {
					t.Observe("%s", reply.Brief())
				}
			}
		},
	},
	{
		ID:    "websocket/endless-fragments",
		Title: "A message whose fragments do not end is refused within the byte budget",
		Rows:  rows{limits.WebSocketMaxMessageBytes},
		Fix:   "add up the lengths of a message's fragments, and close with code 1009 at a limit",
		Needs: hugeOnWebSocket,
		Run: func(t *harness.T) {
			s := t.Server().OpenAnother()
			defer s.Close()
			r := s.Control()
			before, _ := r.Pad()
			r.Raw, r.Suspect = true, true
			x := s.Start(r.Replace(attacks.WSFragments(attacks.Endless(before, t.ByteBudget()), fragmentBytes(t), false)))
			expectEarlyRefusal(t, x, limits.WebSocketMaxMessageBytes)
		},
	},
	{
		ID:    "websocket/tiny-fragments",
		Title: "A request in 10,000 fragments of one byte is served or refused",
		Fix:   "append fragments to one buffer, or close the connection past a count",
		Needs: floodOnWebSocket,
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			before, after := r.Pad()
			r.Raw, r.Suspect = true, true
			frames := attacks.WSFragments(attacks.Padded(before, after, harness.MaxRequests), 1, true)
			t.Expect(s.Do(r.Replace(frames.Labelled("a request in 10,000 fragments of one byte")))).
				To(Or(BeAnswered(), beEnded()))
		},
	},
	{
		ID:    "websocket/empty-fragments",
		Title: "A flood of empty fragments costs only its own connection",
		Fix:   "keep nothing for an empty fragment, and close the connection past a rate",
		Needs: floodOnWebSocket,
		Run: func(t *harness.T) {
			floodFrames(t, "empty fragments", func(request string) string {
				return attacks.WSFrame(attacks.WSText, "") + strings.Repeat(attacks.WSFrame(attacks.WSContinuation, ""),
					harness.MaxRequests-2) +
					attacks.WSFrame(lastPart, request)
			})
		},
	},
	{
		ID:    "websocket/ping-flood",
		Title: "A flood of pings whose pongs are not read costs only its own connection",
		Fix:   "answer only the latest ping while a pong waits, or close the connection past a rate",
		Needs: floodOnWebSocket,
		Run: func(t *harness.T) {
			floodFrames(t, "pings of 125 bytes", func(request string) string {
				return strings.Repeat(attacks.WSFrame(wholePing, strings.Repeat("p", 125)),
					harness.MaxRequests-1) + attacks.WSFrame(wholeText, request)
			})
		},
	},
	{
		ID:    "websocket/compression-bomb",
		Title: "A small message that inflates to the whole byte budget is refused",
		Rows:  rows{limits.WebSocketMaxMessageBytes},
		Fix:   "count bytes as they are inflated and close with code 1009 at the limit, or accept no compression",
		Needs: hugeOnWebSocket,
		Run:   refusesCompressionBomb,
	},
	{
		ID:    "websocket/stalled-handshakes",
		Title: "100 unfinished upgrades do not shut out another client",
		Rows:  rows{limits.WebSocketHandshakeTimeout, limits.WebSocketMaxConnections},
		Fix:   "do not give a worker to a connection before its upgrade is complete",
		Needs: onceOn(wire.WebSocket, harness.ManyConnections),
		Run: func(t *harness.T) {
			if t.Limits().Int(limits.WebSocketMaxConnections) <= floodConnections+2 {
				t.Skip("the declared connection limit is too near %d", floodConnections)
			}
			s := t.Server().ConnectHTTP()
			defer s.Close()
			for range floodConnections {
				s.Start(rawHTTP(s, hidden(unfinishedUpgrade(s), "an unfinished upgrade"))).AwaitWritten(t.Timeout())
			}
			_, reply := joinPatiently(t, 0)
			t.Sent("a request on a new connection, while %d others held an unfinished upgrade", floodConnections)
			t.Prefer(reply).To(BeServed())
		},
	},
}

func unfinishedUpgrade(s *asclient.Session) string {
	return strings.TrimSuffix(upgradeRequest(s).HTTPHead(), "\r\n")
}

// floodFrames reads nothing while it sends the frames, which end with a request.
func floodFrames(t *harness.T, what string, frames func(request string) string) {
	other, s := t.Open(), t.Server().OpenAnother()
	defer s.Close()
	t.Given(s.Sync())
	resume := s.Stall()
	r := s.Control()
	x := s.Start(rawFrames(r, common.Comma(harness.MaxRequests)+" "+what, frames(r.JSON())))
	x.AwaitWritten(t.Quiet())
	t.Sent("%s %s, and meanwhile a request on another connection", common.Comma(harness.MaxRequests), what)
	t.Require(other.Do(other.Control())).To(BeServed(), "that was the other connection")
	resume()
	reply := x.Await()
	t.Expect(reply).To(Or(BeAnswered(), beEnded()), "that was a request after the flood")
	t.Observe("the other connection was served; the flood got %s", reply.Brief())
}

func refusesCompressionBomb(t *harness.T) {
	const row = limits.WebSocketMaxMessageBytes
	if !strings.Contains(upgradeWith(t, upgradeExtensions, deflateOffer).Header.Get(upgradeExtensions),
		"permessage-deflate") {
		t.Skip("the server accepts no compression")
	}
	s := t.Server().Connect()
	defer s.Close()
	first := s.Control()
	if !t.Modern() {
		first = s.Initialize(t.Revision())
	}
	if reply := s.Do(first.WithHeader(upgradeExtensions, deflateOffer)); reply.Outcome != message.Served {
		t.Skip("the harness could not use the compression that the server chose: %s", reply)
	}
	r := s.Control()
	before, after := r.Pad()
	r.Suspect = true
	bomb := attacks.Padded(before, after, t.ByteBudget()).
		Labelled("a valid request of " + row.Format(int64(t.ByteBudget())) + ", compressed to about a thousandth")
	reply := requireAlive(t, s.Do(r.Replace(bomb)))
	if t.Limits().Has(row) && t.Limits().Int(row) < t.ByteBudget() {
		t.Require(reply.Outcome).NotTo(Equal(message.Served),
			"it was served, though the declared limit is %s", row.Format(t.Limits().Amount(row)))
	}
	if reply.Outcome != message.Served {
		t.Prefer(reply).To(Or(BeRefused(), beEnded()))
	} else {
		t.NoBound("it was inflated and served")
	}
}
