package client_test

import (
	"math"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	offersMCP  = "Sec-WebSocket-Protocol: mcp\r\n"
	closeFrame = attacks.WSFinal | attacks.WSClose
)

// unmask is good for a frame of less than 126 bytes.
func unmask(frame string) string {
	const masked, headerBytes = 0x80, 6
	if frame[0] != attacks.WSFinal|attacks.WSText || frame[1]&masked == 0 {
		return frame
	}
	key, payload := frame[2:headerBytes], []byte(frame[headerBytes:])
	for i := range payload {
		payload[i] ^= key[i%len(key)]
	}
	return attacks.WSUnmasked(frame[0], string(payload))
}

func closesWith(replacement string) tap {
	return chunks(func(frame string) string {
		if frame[0] == closeFrame {
			return replacement
		}
		return frame
	})
}

var _ = register(slices.Concat(
	offByOneOn(limits.WebSocketMaxFrameBytes, "", wire.WebSocket, 50_000, gotError, gotTheResult),
	offByOneOn(limits.WebSocketMaxMessageBytes, "", wire.WebSocket, 50_000, gotError, gotTheResult),
	[]mutant{
		{Case: "limits/websocket.max_message_bytes/over", Fault: "closes normally", Says: "the code 1000",
			Declare: declaring(limits.WebSocketMaxMessageBytes, 50_000),
			Client:  tapped(untouched, closesWith(attacks.WSFrame(closeFrame, "\x03\xe8")))},
		{Case: "limits/websocket.max_message_bytes/endless", Fault: "has no limit", Says: "waited for the end",
			Options: thrifty, Declare: declaring(limits.WebSocketMaxMessageBytes, 50_000),
			Limits: applying(limits.WebSocketMaxMessageBytes, math.MaxInt32)},
		{Case: "websocket/subprotocol", Fault: "offers none", Says: `offered ""`, Warns: true,
			Client: tapped(swapping("Upgrade: websocket\r\n", "Upgrade: websocket\r\n"+offersMCP),
				swapping(offersMCP, ""))},
		{Case: "websocket/upgrade-checked", Fault: "ignores extensions", Says: "sent a message",
			Client: reads("Sec-WebSocket-Extensions", "Other")},
		{Case: "websocket/masked-frame", Fault: "unmasks it", Says: gotResult, Sent: "a masked frame",
			Client: tapped(chunks(unmask), untouched)},
		{Case: "websocket/reserved-bits", Fault: "ignores the third", Says: gotResult, Sent: "reserved bit 0x10",
			Client: reads("\x91", "\x81")},
		{Case: "websocket/reserved-opcodes", Fault: "skips the frame", Says: gotResult, Sent: "opcode 11",
			Client: reads("\x8b\x00", "")},
		{Case: "websocket/invalid-utf-8", Fault: "lets surrogates pass", Says: gotResult, Sent: "ed a0 80",
			Client: reads("\xed\xa0\x80", "\ufffd")},
		{Case: "websocket/odd-frames", Fault: "dies of a stray continuation", Says: crashed,
			Client: diesOfBytes("\x80\x01 ")},
		losingCall(mutant{Case: "websocket/odd-frames", Sent: "a continuation of nothing"}, atBytes("\x80\x01 ")),
		{Case: "websocket/fragmented-message", Fault: "refuses a ping among them", Says: gotError,
			Sent: "a ping among them", Client: reads("\x89\x00", "\x83\x00")},
		{Case: "websocket/ping", Fault: "changes the payload", Says: "no pong",
			Client: reads(strings.Repeat("p", 9), strings.Repeat("q", 9))},
		{Case: "websocket/close-handshake", Fault: "only hangs up", Says: "no close frame",
			Client: tapped(untouched, closesWith(""))},
		{Case: "websocket/floods", Fault: "dies of pings", Says: crashed, Client: diesOfBytes("\x89\x01p\x89\x01p")},
		losingCall(mutant{Case: "websocket/floods", Sent: "10,000 pings"}, atBytes("\x89\x01p\x89\x01p")),
		{Case: "websocket/huge-length", Fault: "allocates it", Says: crashed, Client: diesOfBytes("\x81\x7f\x00\x00\x01")},
		losingCall(mutant{Case: "websocket/huge-length", Sent: "1099511627776 bytes"}, atBytes("\x81\x7f\x00\x00\x01")),
	},
)...)
