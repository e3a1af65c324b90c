package client_test

import (
	"bytes"
	"math"
	"slices"

	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

func overlooks(kind http2.FrameType, also func(*h2.Frame) bool) func(*client.Options) {
	return readsFrames(func(f *h2.Frame) bool { return f.Type != kind || also != nil && !also(f) })
}

func misreads(kind http2.FrameType, change func(*h2.Frame)) func(*client.Options) {
	return readsFrames(func(f *h2.Frame) bool {
		if f.Type == kind {
			change(f)
		}
		return true
	})
}

var _ = register(slices.Concat(
	offByOneOn(limits.GRPCMaxFrameBytes, "", wire.GRPC, 20_000, gotError, gotTheResult),
	offByOneOn(limits.GRPCMaxHeaderListBytes, "", wire.GRPC, 5000, gotError, gotTheResult),
	offByOneOn(limits.GRPCMaxHeaderBlockBytes, "", wire.GRPCTyped, 20_000, "the connection ended",
		"the connection lived on"),
	offByOneOn(limits.GRPCMaxMessageBytes, "", wire.GRPCTyped, 50_000, gotError, gotTheResult),
	[]mutant{
		{Case: "limits/grpc.max_header_list_bytes/over", Fault: "gives another code", Says: "RST_STREAM INTERNAL_ERROR",
			Declare: declaring(limits.GRPCMaxHeaderListBytes, 5000),
			Client: tapped(untouched, chunks(func(frame string) string {
				if len(frame) == 13 && http2.FrameType(frame[3]) == http2.FrameRSTStream {
					return frame[:12] + string(rune(http2.ErrCodeInternal))
				}
				return frame
			}))},
		{Case: "limits/grpc.max_header_block_bytes/endless", Fault: "bounds only the list",
			Says: "waited for the end before it gave up", Warns: true, Options: thrifty,
			Limits: applying(limits.GRPCMaxHeaderBlockBytes, math.MaxInt32)},
		{Case: "grpc/broken-replies", Fault: "ignores the compressed flag", Says: gotResult,
			Sent: "marked as compressed", Client: misreads(http2.FrameData, func(f *h2.Frame) { f.Payload[0] = 0 })},
		{Case: "limits/grpc.early_response/kept", Fault: "discards it", Says: gotError, Sent: "RST_STREAM NO_ERROR",
			Client: overlooks(http2.FrameData,
				func(f *h2.Frame) bool { return bytes.Contains(f.Payload, []byte("early")) })},
		// Both forms name the static entry for authorization; the second lets a proxy index the value.
		{Case: "limits/grpc.authorization_not_indexed/token", Fault: "only leaves it out of its table",
			Says: "may be indexed", Warns: true,
			Client: tapped(untouched, swapping("\x1f\x08", "\x0f\x08"))},
	},
)...)
