package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Field numbers of google/protobuf/struct.proto.
const (
	entryValueField = 2
	listValueField  = 6
	// trueValue is an encoded Value.
	trueValue = "\x20\x01"
)

// mostElements keeps a message under the usual 4 MiB, so that a size limit is not taken for this one.
const mostElements = 1_000_000

func grpcCallLimitCases() []harness.Case {
	message := limit.ServerSize{
		Size: limit.Size{
			Row: limits.GRPCMaxMessageBytes, What: "a message",
			Needs: needs{Transports: onGRPC, Load: harness.HugeInput}, Floor: kib,
			Refusal: "gets the status RESOURCE_EXHAUSTED",
			Fix:     "compare the length prefix with a limit before reading, and end the call with status 8",
		},
		Send:    sendLongCall,
		Refused: func() OmegaMatcher { return haveTransportCode(int(codes.ResourceExhausted)) },
	}
	depth := limit.ServerSize{
		Size: limit.Size{
			Row: limits.GRPCTypedMaxDepth, What: "a nested message", Needs: onceOn(wire.GRPCTyped, harness.HugeInput),
			Floor: 8, Ceiling: deepest, Refusal: "gets the status INVALID_ARGUMENT",
			Fix: "give the protobuf decoder a recursion limit, and end the call with status 3",
		},
		Send:    sendDeepCall,
		Refused: func() OmegaMatcher { return And(BeRefused(), haveTransportCode(int(codes.InvalidArgument))) },
	}
	elements := depth
	elements.Row, elements.What = limits.GRPCTypedMaxElements, "a message with many elements"
	elements.Ceiling, elements.Send = mostElements, sendWideCall
	elements.Fix = "count elements while decoding, since four bytes can allocate a whole value, " +
		"and end the call with status 3"
	return slices.Concat(message.Cases(), depth.Cases(), elements.Cases())
}

// sendLongCall pads with unknown fields, which a decoder skips, so that no limit of the JSON inside comes first.
func sendLongCall(t *harness.T, size int) message.Reply {
	s := t.Open()
	r := s.Control()
	start := ""
	if t.Transport() == wire.GRPC {
		start = protoField(jsonRPCField, r.JSON())
	}
	// A length takes more bytes as it grows, so one field cannot have every size. A short one takes up the slack.
	const slack = 16
	fill := max(0, size-len(start)-slack)
	head := fieldHead(unknownField, fill)
	rest := max(0, size-len(start)-len(head)-fill-len(fieldHead(unknownField, 0)))
	start += protoField(unknownField, strings.Repeat("x", rest)) + head
	body := attacks.Join("a valid request in a message of "+common.Comma(size)+" bytes",
		hidden(lengthPrefix(uint32(len(start)+fill))+start, ""), attacks.Repeat("x", fill))
	return wholeCall(t, s, rawCall(t, r, body))
}

// sendInMetadata sends a list request with one entry in common.metadata. That Value is at depth 4, and is element 3.
func sendInMetadata(t *harness.T, label, value string) message.Reply {
	entry := protoField(1, "org.mcp-conform/pad") + protoField(entryValueField, value)
	message := protoField(1, protoField(1, protoField(1, entry)))
	s := t.Open()
	return wholeCall(t, s, rawCall(t, s.Control(), hidden(prefixed(message), label)))
}

// sendDeepCall nests lists. Even levels are Values and odd ones ListValues; the innermost is true, or an empty list.
func sendDeepCall(t *harness.T, depth int) message.Reply {
	const outerValueLevel = 4
	parts := []string{""}
	if depth%2 == 0 {
		parts[0] = trueValue
	}
	size := len(parts[0])
	for level := depth; level > outerValueLevel; level-- {
		head := fieldHead(1, size)
		if level%2 == 1 {
			head = fieldHead(listValueField, size)
		}
		parts, size = append(parts, head), size+len(head)
	}
	slices.Reverse(parts)
	return sendInMetadata(t, "a valid request with "+common.Comma(depth)+" levels of messages", strings.Join(parts, ""))
}

func sendWideCall(t *harness.T, elements int) message.Reply {
	const around = 3
	items := strings.Repeat(protoField(1, trueValue), elements-around)
	return sendInMetadata(t, "a valid request with "+common.Comma(elements)+" elements", protoField(listValueField, items))
}
