package client

import (
	"net/http"
	"strings"

	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

var http2FloodCases = []harness.Case{
	frameFlood("ping-flood", "PING frames",
		func(uint32, []byte) attacks.FrameFlood { return attacks.PingFlood(harness.MaxRequests) }),
	frameFlood("settings-flood", "SETTINGS frames",
		func(uint32, []byte) attacks.FrameFlood { return attacks.SettingsFlood(harness.MaxRequests) }),
	frameFlood("empty-data-flood", "empty DATA frames", func(stream uint32, head []byte) attacks.FrameFlood {
		flood := attacks.EmptyDataFlood(stream, head, harness.MaxRequests)
		flood.Label = "a reply with " + common.Comma(flood.Steps) + " empty DATA frames"
		return flood
	}),
	frameFlood("empty-continuation-flood", "empty CONTINUATION frames", func(stream uint32, head []byte) attacks.FrameFlood {
		return attacks.EmptyContinuationFlood(stream, head, harness.MaxRequests)
	}),
	{
		ID:    "http2/hpack-bomb",
		Title: "A small header block that decodes to a huge list is refused",
		Rows:  rows{limits.GRPCMaxHeaderListBytes},
		Fix:   "bound the decoded size of a header list, not only its size on the wire",
		Needs: under(harness.HugeInput, onceOnHTTP2),
		Run: func(t *harness.T) {
			const tableBytes = 4096
			c := holdStream(t)
			bomb := attacks.HPACKBomb(func() uint32 { return c.Stream().ID }, replyHead(t), tableBytes, 1)
			bomb.Label = "a header block of 16 KiB that decodes to about 48 MiB"
			sendFlood(t, c, bomb)
			c.serve()
			preferNoResult(t, c.command.Await())
		},
	},
	{
		ID:    "http2/continuation-flood",
		Title: "A header block that goes on for 32 MiB is refused",
		Fix:   "bound the bytes of a header block as its CONTINUATION frames arrive, and end the connection beyond that",
		Needs: under(harness.HugeInput, onceOnHTTP2),
		Run: func(t *harness.T) {
			c := holdStream(t)
			flood := attacks.ContinuationFlood(c.Stream().ID, replyHead(t), mostHeaderBytes/h2.FrameBytes, h2.FrameBytes)
			flood.Label = "a header block of 32 MiB in CONTINUATION frames"
			sendFlood(t, c, flood)
			c.Frames(h2.Frame{Type: http2.FrameContinuation, Flags: http2.FlagContinuationEndHeaders, Stream: c.Stream().ID})
			c.serve()
			preferNoResult(t, c.command.Await())
		},
	},
	frameFlood("reset-flood", "RST_STREAM frames", func(uint32, []byte) attacks.FrameFlood {
		return attacks.FrameFlood{Label: common.Comma(harness.MaxRequests) + " RST_STREAM frames for the first stream",
			Steps: harness.MaxRequests, Step: func(int) []h2.Frame { return []h2.Frame{h2.Reset(1, http2.ErrCodeCancel)} }}
	}),
	{
		ID:    "http2/refused-streams",
		Title: "A call whose every stream is refused is not repeated without pause or end",
		Fix:   "repeat a request after REFUSED_STREAM only a few times, or with a growing pause",
		Needs: onceOnHTTP2,
		Run:   outlastsRefusals,
	},
	{
		ID:    "http2/stalled-window",
		Title: "A request that the server gives no window for ends at its timeout",
		Fix:   "let the timeout cover the sending of a request too, and reset its stream",
		Needs: needs{Transports: onceOnHTTP2.Transports, Once: true, Client: features("timeout")},
		Run: func(t *harness.T) {
			s := connectedOverHTTP2(t)
			command, _ := stalledCall(t, s, object{"timeoutMs": 5 * t.Quiet().Milliseconds()})
			t.Sent("no WINDOW_UPDATE for a request of twice the window")
			expectEnded(t, command.Await())
		},
	},
}

func outlastsRefusals(t *harness.T) {
	const budget = 100
	s, attempts := connectedOverHTTP2(t), 0
	s.On("tools/call", func(in *inbound) {
		if attempts++; attempts > budget || in.Stream() == nil {
			s.Serve(in)
		} else {
			in.Frames(h2.Reset(in.Stream().ID, http2.ErrCodeRefusedStream))
		}
	})
	t.Sent("RST_STREAM REFUSED_STREAM for each attempt at a call")
	command := s.StartCall(nil)
	// A client that pauses between its attempts has shown enough.
	for before := -1; !command.Concluded() && attempts > before; s.AwaitWithin(3*t.Quiet(), command.Concluded) {
		s.Await(func() bool { return attempts > 0 || command.Concluded() })
		before = attempts
	}
	switch {
	case attempts > budget:
		t.NoBound("the client sent the call more than %d times with no pause", budget)
	case attempts == 0:
		t.Block("the call that the case builds on did not reach the server: %s", command.AwaitFor(0))
	case command.Concluded():
		t.Prefer(command.AwaitFor(0)).NotTo(HaveSucceeded())
	}
	requireAlive(t)
	t.Observe("the client stopped or paused")
}

// stalledCall has the client send more than a window, on a connection that gives no further credit, and returns the
// start of that request.
func stalledCall(t *harness.T, s *contract.Client, options object) (*contract.Command, *inbound) {
	conn := await(t, s, "tools/call", 1).Stream().Conn
	conn.Withhold(true)
	defer conn.Withhold(false)
	var stalled *inbound
	s.On(http.MethodPost, func(in *inbound) { stalled = in })
	command := s.Command("request", message.With(options, object{"method": "tools/call",
		"params": object{"name": asserver.ControlTool,
			"arguments": object{"a": 0, "b": 0, "filler": strings.Repeat("x", 2*h2.InitialWindow)}}}))
	if s.Await(func() bool { return stalled != nil || command.Concluded() }); stalled == nil {
		t.Skip("the client sent no large call on the connection that it had")
	}
	return command, stalled
}

func frameFlood(id, of string, flood func(stream uint32, head []byte) attacks.FrameFlood) harness.Case {
	return harness.Case{
		ID:    "http2/" + id,
		Title: "A flood of " + of + " does not leave a call waiting",
		Fix:   "handle each frame in constant time and space, or end the connection",
		Needs: under(harness.Flood, onceOnHTTP2),
		Run: func(t *harness.T) {
			c := holdStream(t)
			sendFlood(t, c, flood(c.Stream().ID, replyHead(t)))
			c.serve()
			expectEnded(t, c.command.Await())
		},
	}
}

func sendFlood(t *harness.T, c heldCall, flood attacks.FrameFlood) {
	var frames []h2.Frame
	for i := range flood.Steps {
		frames = append(frames, flood.Step(i)...)
	}
	t.Sent("%s", flood.Label)
	c.Frames(frames...)
}
