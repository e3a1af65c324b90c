package server

import (
	"slices"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

var http2RuleCases = []harness.Case{
	{
		ID:    limit.CaseID(limits.GRPCRefusedStreamFreesSlot, "over", ""),
		Title: "A stream that is refused for its headers no longer counts as concurrent",
		Rows:  rows{limits.GRPCRefusedStreamFreesSlot},
		Fix:   "release a stream's slot on every path that ends it, the refusal of its headers too",
		Needs: needs{Transports: onGRPC, Once: true, Load: harness.Flood | harness.HugeInput},
		Run: func(t *harness.T) {
			p := dialHTTP2(t)
			slots := p.State().Setting(http2.SettingMaxConcurrentStreams, mostStreams+1)
			if slots > mostStreams {
				t.Skip("the server announces no limit of %s streams or fewer, so it has no slots to run out of",
					common.Comma(mostStreams))
			}
			p.hold(slots - 1)
			if reply := p.call(); reply.Outcome != message.Served || !p.Sync() {
				t.Skip("even with no refusal, the last of the %s announced streams got %s", common.Comma(slots), reply)
			}
			refusal := refuseForSize(p, nil)
			t.Sent("%s unfinished requests, %s that got %s, then a plain request", common.Comma(slots-1),
				refusal.Sent, refusal)
			t.Expect(p.call()).To(BeServed())
		},
	},
	{
		ID:    limit.CaseID(limits.GRPCHPACKInSync, "over", ""),
		Title: "After a header list that is too long, the dynamic table is still in step",
		Clause: &clause{Level: must, Where: rfc9113 + "10.5.1",
			Text: "A header block that is too large is still decoded, unless the connection is closed."},
		Rows:  rows{limits.GRPCHPACKInSync},
		Fix:   "past the limit, drop the fields but decode the rest of the block",
		Needs: hugeOnGRPC,
		Run: func(t *harness.T) {
			p := dialHTTP2(t)
			fields, _ := p.request(0)
			needed := slices.IndexFunc(fields, func(field hpack.HeaderField) bool { return field.Name == "content-type" })
			if p.State().Setting(http2.SettingHeaderTableSize, h2.TableBytes) < int(fields[needed].Size()) {
				t.Skip("the server keeps no dynamic table")
			}
			refusal := refuseForSize(p, h2.Entry(fields[needed]))
			t.Sent("%s that ends in a new table entry and got %s, then a request that refers to the entry",
				refusal.Sent, refusal)
			t.Expect(p.callWith(append(p.Encode(slices.Delete(fields, needed, needed+1)), h2.Reference(0)...), "")).
				To(BeServed())
		},
	},
	{
		ID:    limit.CaseID(limits.GRPCEarlyResponse, "over", ""),
		Title: "A complete response to an unfinished request is not followed by an error",
		Rows:  rows{limits.GRPCEarlyResponse},
		Fix:   "end such a stream with RST_STREAM NO_ERROR; any other code lets the client throw the response away",
		Needs: needs{Transports: onGRPC, Once: true},
		Run:   answersEarly,
	},
}

// refuseForSize has the server refuse a request for the size of its header list, on a connection that goes on.
// The list ends in tail.
func refuseForSize(p *h2Peer, tail []byte) message.Reply {
	const margin = 64
	fields, _ := p.request(0)
	size := p.State().Setting(http2.SettingMaxHeaderListSize, 4*kib)
	if declared := p.t.Limits(); declared.Has(limits.GRPCMaxHeaderListBytes) {
		size = declared.Int(limits.GRPCMaxHeaderListBytes)
	}
	for ; size < mostHeaderBytes; size *= 2 {
		block, sent := p.Encode(attacks.PadList(fields, size+margin)), "a header list of over "+common.Comma(size)+" bytes"
		reply := p.callWith(block, sent)
		if reply.Outcome == message.Served {
			continue
		}
		// Only a block that is refused gets the tail, or one that was served could have left its entry in the table.
		if tail != nil && reply.Outcome == message.Rejected {
			reply = p.callWith(append(block, tail...), sent)
		}
		if reply.Outcome != message.Rejected || !p.Sync() {
			p.t.Skip("%s got %s, and this case needs a refusal after which the connection goes on", reply.Sent, reply)
		}
		return reply
	}
	p.t.Skip("the server refuses no header list that this case can send")
	return message.Reply{}
}

// answersEarly passes a server that sends no RST_STREAM at all, since RFC 9113, 8.1 only allows it.
func answersEarly(t *harness.T) {
	p := dialHTTP2(t)
	fields, body := p.request(0)
	fields[slices.IndexFunc(fields, func(field hpack.HeaderField) bool { return field.Name == ":path" })].Value = "/" +
		absentName
	t.Sent("a call of an unknown method, without END_STREAM")
	s := p.Open(p.Encode(fields), false)
	p.Send(h2.Data(s.ID, body[:max(min(len(body), s.Window()), 0)], false)...)
	if p.Wait(5*t.Quiet(), func() bool { return s.Response().Concluded() }); !s.Response().Ended {
		t.Skip("the server sends no complete response before a request has ended: %s", p.reply(s, ""))
	}
	p.Wait(t.Quiet(), func() bool { return s.Response().Reset })
	response, after := s.Response(), "the stream was left open"
	if response.Reset {
		after = resetWith(response.Code)
	}
	t.Prefer(response.Code).To(Equal(http2.ErrCodeNo), "%s, then %s", p.reply(s, ""), after)
	t.Observe("%s, then %s", p.reply(s, ""), after)
}
