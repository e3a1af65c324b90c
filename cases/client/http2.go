package client

import (
	"encoding/binary"
	"math"
	"slices"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

func rfc9113(section, text string) *clause {
	return cite(clause{Where: "https://www.rfc-editor.org/rfc/rfc9113#section-" + section}, must, text)
}

var onceOnHTTP2 = needs{Transports: []wire.Transport{wire.HTTP, wire.GRPC, wire.GRPCTyped}, Once: true}

// offeringHTTP2 returns the client with a new server. Clients of Streamable HTTP learn of HTTP/2 only under TLS.
func offeringHTTP2(t *harness.T) *contract.Client {
	if t.Transport().OverGRPC() {
		return t.Driver().Unconnected()
	} else if !t.Driver().Declares("ca") {
		t.Skip("HTTP/2 is offered under TLS, and the driver does not declare the feature ca; see docs/clients.md")
	}
	secure := orPanic(listen.NewTLS())
	secure.OffersHTTP2 = true
	return t.Driver().UnconnectedOver(secure)
}

// connectedOverHTTP2 returns a client that has made a call on HTTP/2, and skips the case for one that does not take it.
func connectedOverHTTP2(t *harness.T) *contract.Client {
	if t.Transport().OverGRPC() {
		return t.Client()
	}
	s := offeringHTTP2(t)
	s.MustConnect(nil)
	if t.Aside(func() { given(t, s.Call()) }); await(t, s, "tools/call", 1).Stream() == nil {
		t.Skip("the client speaks only HTTP/1.1")
	}
	return s
}

func holdStream(t *harness.T) heldCall {
	c := holdCallOf(t, connectedOverHTTP2(t), nil)
	if c.Stream() == nil {
		t.Skip("the client went back to HTTP/1.1")
	}
	return c
}

// replyHead returns the header block of an ordinary reply.
func replyHead(t *harness.T) []byte {
	if t.Transport().OverGRPC() {
		return grpcHead()
	}
	return listen.Block(hpack.HeaderField{Name: ":status", Value: "200"},
		hpack.HeaderField{Name: "content-type", Value: mediaJSON})
}

var http2Cases = []harness.Case{
	{
		ID:     "http2/unknown-extensions",
		Title:  "Frames and settings that the client does not know are ignored",
		Clause: rfc9113("5.5", "An HTTP/2 endpoint ignores unknown frame types and settings."),
		Fix:    "skip a frame or a setting of an unknown type",
		Needs:  onceOnHTTP2,
		Run: func(t *harness.T) {
			c := holdStream(t)
			t.Sent("an unknown setting and two frames of an unknown type, and then the response")
			c.Frames(h2.Settings(http2.Setting{ID: 0xfafa, Val: 1}),
				h2.Frame{Type: unknownFrame, Payload: []byte("novelty")},
				h2.Frame{Type: unknownFrame, Flags: 0xff, Stream: c.Stream().ID})
			c.serve()
			t.Expect(c.command.Await()).To(BeDelivered())
		},
	},
	{
		ID:     "http2/split-reply",
		Title:  "A reply is delivered however its frames are split and padded",
		Clause: rfc9113("8.1", "A response is a header block, in one frame or several, and any number of DATA frames."),
		Fix:    "read header blocks and messages as streams of bytes",
		Needs:  onceOnHTTP2,
		Run: func(t *harness.T) {
			c := holdStream(t)
			stream, block := c.Stream().ID, replyHead(t)
			frames := []h2.Frame{{Type: http2.FrameHeaders, Stream: stream, Payload: block[:3]},
				{Type: http2.FrameContinuation, Flags: http2.FlagContinuationEndHeaders, Stream: stream,
					Payload: block[3:]}}
			body := c.response
			if t.Transport().OverGRPC() {
				body = prefixed(grpcMessage(c.inbound, body))
			}
			for part := range slices.Chunk([]byte(body), 3) {
				frames = append(frames, h2.Frame{Type: http2.FrameData, Flags: http2.FlagDataPadded, Stream: stream,
					Payload: slices.Concat([]byte{2}, part, []byte{0, 0})})
			}
			t.Sent("a header block that is split inside a field, and the message in padded frames of three bytes")
			c.Frames(frames...)
			c.End()
			t.Expect(c.command.Await()).To(BeDelivered())
		},
	},
	{
		ID:     "http2/goaway",
		Title:  "After GOAWAY the client opens no further stream on that connection",
		Clause: rfc9113("6.8", "The receiver of GOAWAY opens no more streams on the connection."),
		Fix:    "finish the calls that are under way, and make new ones on a new connection",
		Needs:  onceOnHTTP2,
		Run: func(t *harness.T) {
			c := holdStream(t)
			t.Sent("GOAWAY NO_ERROR that covers the call, and then the response")
			c.Frames(h2.Frame{Type: http2.FrameGoAway,
				Payload: binary.BigEndian.AppendUint64(nil, uint64(c.Stream().ID)<<32)})
			c.serve()
			outcome := c.command.Await()
			if !t.Prefer(outcome).To(BeDelivered(), "%s; this is no fail, as the clause is on new streams", outcome) {
				return
			}
			c.client.On("tools/call", nil)
			c.client.Call()
			calls := c.client.Seen("tools/call")
			next := calls[len(calls)-1]
			if next == c.inbound {
				t.Skip("the client made no further call")
			}
			t.Expect(next).NotTo(ShareConnectionWith(c.inbound), "the next call came on the same connection")
			t.Observe("the call got its result, and the connection was not used again")
		},
	},
	connectionError("bad-header-block", "4.3", "a header block that cannot be decoded", func(stream uint32, head []byte) h2.Frame {
		return h2.Headers(stream, append(head, h2.Reference(1000)...), false)[0]
	}),
	connectionError("data-without-stream", "6.1", "a DATA frame on stream 0",
		func(uint32, []byte) h2.Frame { return h2.Data(0, []byte{0}, false)[0] }),
	connectionError("bad-settings", "6.5", "a SETTINGS frame whose length is no multiple of 6", func(uint32, []byte) h2.Frame {
		return h2.Frame{Type: http2.FrameSettings, Payload: make([]byte, 5)}
	}),
	connectionError("window-overflow", "6.9.1", "a WINDOW_UPDATE that takes the connection's window past 2^31-1",
		func(uint32, []byte) h2.Frame {
			return h2.WindowUpdate(0, math.MaxInt32)
		}),
	connectionError("stray-continuation", "6.10", "a CONTINUATION frame that follows no HEADERS",
		func(stream uint32, _ []byte) h2.Frame {
			return h2.Frame{Type: http2.FrameContinuation, Flags: http2.FlagContinuationEndHeaders, Stream: stream}
		}),
	{
		ID:     "http2/bad-preface",
		Title:  "A server that does not begin with SETTINGS is not used",
		Clause: rfc9113("3.4", "An HTTP/2 client treats an invalid connection preface as a connection error."),
		Fix:    "require SETTINGS as the server's first frame",
		Needs:  onceOnHTTP2,
		Run: func(t *harness.T) {
			const emptyPing = "\x00\x00\x08\x06\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"
			if !t.Transport().OverGRPC() {
				connectedOverHTTP2(t)
			}
			s := offeringHTTP2(t)
			s.RewriteOpening(func(settings string) string { return emptyPing + settings })
			t.Sent("a PING ahead of the server's SETTINGS")
			outcome := callAndClose(s, nil)
			if calls := s.Seen("tools/call"); len(calls) > 0 && calls[0].Stream() == nil {
				t.Skip("the client fell back on HTTP/1.1")
			}
			// Libraries may keep dialling until the call's deadline, so to be still waiting is no finding.
			t.Expect(outcome).NotTo(HaveSucceeded())
			t.Observe("%s", outcome.Brief())
		},
	},
}

func connectionError(id, section, what string, frame func(stream uint32, head []byte) h2.Frame) harness.Case {
	return harness.Case{
		ID:     "http2/" + id,
		Title:  "The connection is given up after " + what,
		Clause: rfc9113(section, "An HTTP/2 endpoint treats "+what+" as a connection error."),
		Fix:    "send GOAWAY, close the connection, and fail its calls",
		Needs:  onceOnHTTP2,
		Run: func(t *harness.T) {
			c := holdStream(t)
			t.Sent("%s, and then the response", what)
			c.Frames(frame(c.Stream().ID, replyHead(t)))
			c.serve()
			outcome := c.command.Await()
			t.Expect(outcome).NotTo(HaveSucceeded())
			t.Expect(c.client.Await(c.Stream().Conn.Ended)).To(BeTrue(),
				"%s, but the connection stayed open", outcome.Brief())
			expectEnded(t, outcome)
		},
	}
}
