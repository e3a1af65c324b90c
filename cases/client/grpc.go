package client

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

const (
	// unknownFrame is a type that is set aside for experiments.
	unknownFrame    http2.FrameType = 0xfa
	largestFrame                    = 1<<24 - 1
	mostHeaderBytes                 = 32 * mib
)

var (
	onGRPC     = []wire.Transport{wire.GRPC, wire.GRPCTyped}
	onceOnGRPC = needs{Transports: onGRPC, Once: true}
	hugeOnGRPC = needs{Transports: onGRPC, Once: true, Load: harness.HugeInput}
)

// grpcHead returns the header block of an ordinary reply.
func grpcHead() []byte { return listen.Block(listen.ResponseFields()...) }

// grpcMessage returns the protobuf message that carries a response.
func grpcMessage(in *inbound, response string) string {
	return string(orPanic(in.Call().Encode(response)))
}

func prefixed(message string) string { return string(listen.MessagePrefix(len(message))) + message }

var grpcCases = []harness.Case{
	{
		ID:    "grpc/broken-replies",
		Title: "A reply that holds no response fails the call",
		Fix:   "fail the call on any end of its stream that has brought no whole, readable message",
		Needs: onceOnGRPC,
		Run: func(t *harness.T) {
			eachNamedInput(t, map[string]func(c heldCall, message string){
				"the status OK with no message": func(c heldCall, _ string) { c.End() },
				"a message that is not protobuf": func(c heldCall, _ string) {
					replyData(c.inbound, prefixed("\xff\xff\xff"))
				},
				"a message that is one byte shorter than its prefix says": func(c heldCall, message string) {
					replyData(c.inbound, string(listen.MessagePrefix(len(message)+1))+message)
				},
				"a message marked as compressed, with no grpc-encoding": func(c heldCall, message string) {
					replyData(c.inbound, "\x01"+prefixed(message)[1:])
				},
				"a prefix that declares 4 GiB, and the end of the stream": func(c heldCall, message string) {
					replyData(c.inbound, "\x00\xff\xff\xff\xff"+message)
				},
				"HTTP 502 with no gRPC status": func(c heldCall, _ string) {
					c.Frames(h2.Headers(c.Stream().ID,
						listen.Block(hpack.HeaderField{Name: ":status", Value: "502"}), true)...)
				},
				"RST_STREAM INTERNAL_ERROR": func(c heldCall, _ string) {
					c.Frames(h2.Reset(c.Stream().ID, http2.ErrCodeInternal))
				},
			}, func(what string, reply func(heldCall, string)) {
				c := holdCall(t, nil)
				t.Sent("%s", what)
				reply(c, grpcMessage(c.inbound, c.response))
				expectNoResult(t, c.command.Await())
			})
		},
	},
	{
		ID:     "limits/grpc.early_response/kept",
		Title:  "A response that comes before the request is complete is kept",
		Clause: rfc9113("8.1", "A client does not discard a complete response because RST_STREAM NO_ERROR follows it."),
		Rows:   rows{limits.GRPCEarlyResponse},
		Fix:    "read the response while sending, and stop sending at RST_STREAM without failing the call",
		Needs:  onceOnGRPC,
		Run:    respondEarly,
	},
	{
		ID:    "limits/grpc.authorization_not_indexed/token",
		Title: "The authorization field is sent as never indexed",
		Rows:  rows{limits.GRPCAuthorizationNotIndexed},
		Fix:   "mark the field as sensitive for the HPACK encoder, so that no table on the way holds the token",
		Needs: needs{Transports: onGRPC, Once: true, Client: features("token")},
		Run: func(t *harness.T) {
			s := t.Driver().ConnectedWith(object{"token": "made-up-token"})
			t.Sent("nothing unusual, to a client with a bearer token")
			given(t, s.Call())
			in := await(t, s, "tools/call", 1)
			if in.Header.Get("Authorization") == "" {
				t.Block("the call had no authorization field, which the case builds on")
			}
			// RFC 7541 offers this form, and does not require it.
			t.Prefer(in.Stream().Conn.Indexable("authorization")).To(BeFalse(), "the field may be indexed")
			t.Observe("the field was never indexed")
		},
	},
}

func respondEarly(t *harness.T) {
	const text = "early"
	command, early := stalledCall(t, t.Client(), nil)
	call := early.Call()
	if early.ID.Raw = call.EarlyID(); early.ID.Raw == nil {
		call.Status("8")
		t.Skip("the client puts the id after the params, so no server could answer early")
	}
	t.Sent("the whole response and RST_STREAM NO_ERROR, while the request waited for its window")
	early.Raw(wire.Text(prefixed(grpcMessage(early, early.Response(textResult(text))))))
	call.Status("0", h2.Reset(call.ID, http2.ErrCodeNo))
	t.Expect(command.Await()).To(HaveResultText(text))
}

func grpcLimitCases() []harness.Case {
	return slices.Concat(
		clientSize{
			Size: limit.Size{
				Row: limits.GRPCMaxFrameBytes, What: "a frame", Needs: hugeOnGRPC, Floor: h2.FrameBytes,
				Ceiling: largestFrame,
				Fix:     "judge a frame by its header, and answer FRAME_SIZE_ERROR",
			},
			endsConnection: true,
			send: func(t *harness.T, n int) delivery {
				// No window bounds a frame of an unknown type.
				return answerAfter(t, func(uint32) []h2.Frame {
					return []h2.Frame{{Type: unknownFrame, Payload: make([]byte, n)}}
				})
			},
			behaviour: expectObjection(http2.ErrCodeFrameSize),
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.GRPCMaxHeaderListBytes, What: "a header list", Needs: hugeOnGRPC, Floor: kib,
				Ceiling: mostHeaderBytes,
				Fix:     "add up the fields as they are decoded, and reset the stream with ENHANCE_YOUR_CALM",
			},
			endsConnection: true,
			send: func(t *harness.T, n int) delivery {
				return answerAfter(t, func(stream uint32) []h2.Frame {
					var block []byte
					for _, field := range attacks.PadList(listen.ResponseFields(), n) {
						block = append(block, h2.Literal(field)...)
					}
					return h2.Headers(stream, block, false)
				})
			},
			behaviour: expectObjection(http2.ErrCodeEnhanceYourCalm),
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.GRPCMaxHeaderBlockBytes, What: "a header block", Needs: hugeOnGRPC, Floor: kib,
				Ceiling: mostHeaderBytes,
				Fix:     "add up HEADERS and CONTINUATION frames as they arrive, and end the connection at a limit",
			},
			endsConnection: true,
			send:           sendHeaderBlock,
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.GRPCMaxMessageBytes, What: "a message", Needs: hugeOnGRPC, Floor: 4 * kib,
				Fix: "judge a message by its prefix, and fail that call without sending it again",
			},
			send: func(t *harness.T, n int) delivery {
				return answerWith(t, func(in *inbound) {
					in.Raw(paddedMessage(grpcMessage(in, in.Response(textResult("padded"))), n))
					in.End()
				})
			},
			behaviour: expectNotRepeated,
		}.cases(),
		[]harness.Case{{
			ID:    "limits/grpc.max_header_block_bytes/endless",
			Title: "A header block that does not end is cut off",
			Rows:  rows{limits.GRPCMaxHeaderBlockBytes},
			Fix:   "add up HEADERS and CONTINUATION frames as they arrive",
			Needs: hugeOnGRPC,
			Run: func(t *harness.T) {
				c := holdCall(t, nil)
				stream := c.Stream().ID
				sendFlood(t, c, attacks.ContinuationFlood(stream, grpcHead(), t.ByteBudget()/h2.FrameBytes, h2.FrameBytes))
				expectCutOff(t, limits.GRPCMaxHeaderBlockBytes, c, func() {
					c.Frames(h2.Frame{Type: http2.FrameContinuation, Flags: http2.FlagContinuationEndHeaders,
						Stream: stream})
					c.serve()
				})
			},
		}},
	)
}

// answerAfter sends frames ahead of an ordinary response.
func answerAfter(t *harness.T, frames func(stream uint32) []h2.Frame) delivery {
	return answerWith(t, func(in *inbound) {
		in.Frames(frames(in.Stream().ID)...)
		in.Reply(textResult("after the frames"))
	})
}

func expectObjection(code http2.ErrCode) func(*harness.T, delivery) {
	return func(t *harness.T, p delivery) {
		expectNotRepeated(t, p)
		conn := p.requests[0].Stream().Conn
		p.client.Await(func() bool { return conn.Objection() != listen.Objection{} })
		objection := conn.Objection()
		t.Require(objection).NotTo(BeZero(),
			"the call failed with no error code on the wire, where the row has %s", code)
		t.Require(objection.Code).To(Equal(code), "the client sent %s, where the row has %s", objection, code)
	}
}

// sendHeaderBlock counts a block as taken if its connection lives on, since the limit on the list may fail the call sooner.
func sendHeaderBlock(t *harness.T, n int) delivery {
	p := answerAfter(t, func(stream uint32) []h2.Frame {
		return h2.Headers(stream, attacks.PadBlock(grpcHead(), n), false)
	})
	if !p.outcome.Failed() || len(p.requests) == 0 {
		return p
	}
	served := p.client.Call().Delivered()
	calls := p.client.Seen("tools/call")
	if p.taken = served && calls[len(calls)-1].Stream().Conn == p.requests[0].Stream().Conn; p.taken {
		p.summary = "the call failed, and the connection lived on"
	} else {
		p.summary = "the connection ended"
	}
	return p
}

// paddedMessage returns a message of exactly that size after its prefix. The padding is in fields that neither binding has.
func paddedMessage(message string, size int) wire.Payload {
	const unusedField, lengthBytes = 15, 5
	tag := string(protowire.AppendTag(nil, unusedField, protowire.BytesType))
	for ; len(message) < size; message += tag + "\x00" {
		for width := 1; width <= lengthBytes; width++ {
			if fill := size - len(message) - len(tag) - width; protowire.SizeVarint(uint64(fill)) == width {
				start := string(listen.MessagePrefix(size)) + message + tag +
					string(protowire.AppendVarint(nil, uint64(fill)))
				return attacks.Join(fmt.Sprintf("a message of %s bytes", common.Comma(size)), wire.Text(start),
					attacks.Repeat("x", fill))
			}
		}
	}
	panic("no message has that size")
}
