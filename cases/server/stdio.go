package server

import (
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	fixExit = "end the process when stdin ends; timers, sockets and threads must not keep it alive"
	// splitPause is long enough for a reader to wake between two pieces.
	splitPause = time.Millisecond
)

var newlineDelimited = &clause{Level: must, Text: "Newlines alone set messages apart, however the bytes arrive.",
	Where: "basic/transports/stdio", LegacyWhere: "basic/transports#stdio"}

var stdioCases = []harness.Case{
	{
		ID:    "stdio/blank-lines",
		Title: "Blank lines do no harm",
		Fix:   "skip a line that holds only white space; an empty read, not an empty line, is the end of input",
		Needs: needs{Transports: common.OnLines},
		Run:   unreadable(func(string) []string { return []string{"", " \t", "\r"} }),
	},
	{
		ID:    "stdio/crlf",
		Title: "A line that ends in CR LF is served",
		Fix:   "treat the CR as the JSON white space that it is",
		Needs: needs{Transports: common.OnLines},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			t.Prefer(s.Try(r.Replace(wire.Text(r.JSON() + "\r").Labelled("a request that ends in CR LF")))).To(BeServed())
		},
	},
	{
		ID:     "stdio/split-at-every-byte",
		Title:  "A request that arrives one byte at a time is served, with its characters whole",
		Clause: newlineDelimited,
		Fix:    "collect bytes up to the newline, and decode only then",
		Needs:  needs{Transports: common.OnLines, Once: true},
		Run:    servesSplitRequest,
	},
	{
		ID:     "stdio/several-in-one-write",
		Title:  "Requests that arrive in one write are all served",
		Clause: newlineDelimited,
		Fix:    "handle every complete line in a chunk, and keep the rest for the next",
		Needs:  needs{Transports: common.OnLines, Once: true},
		Run: func(t *harness.T) {
			const count = 5
			s := t.Open()
			carrier := s.Control()
			text := carrier.JSON()
			for range count - 1 {
				r := s.Control()
				text, carrier.BatchIDs = text+"\n"+r.JSON(), append(carrier.BatchIDs, r.ID())
			}
			x := s.Start(carrier.Replace(wire.Text(text).Labelled("5 requests in one write")))
			x.WaitFor(t.Timeout(), func(trace asclient.Trace) bool { return len(trace.Responses) >= count })
			t.Expect(x.AwaitFor(0)).To(BeServed())
			t.Expect(x.Trace().Responses).To(HaveLen(count), "%d of them were answered", len(x.Trace().Responses))
		},
	},
	{
		ID:    "limits/stdio.read_buffer/over",
		Title: "A line longer than a read buffer arrives whole",
		Rows:  rows{limits.StdioReadBuffer},
		Fix:   "let the line grow past the buffer; many line readers stop at 64 KiB unless told otherwise",
		Needs: needs{Transports: common.OnLines, Once: true},
		Run: func(t *harness.T) {
			size := 2*t.Limits().Int(limits.StdioReadBuffer) + 1
			if size > min(t.Limits().Int(limits.StdioMaxLineBytes), t.ByteBudget()) {
				t.Skip("the declared line limit is below twice the read buffer")
			}
			reply := sendPadded(t, size)
			if t.Limits().Has(limits.StdioReadBuffer) {
				t.Expect(reply).To(BeServed())
			}
			t.Prefer(reply).To(BeServed())
		},
	},
	{
		ID:    "stdio/endless-line",
		Title: "A line that does not end within the byte budget leaves the server running",
		Rows:  rows{limits.StdioMaxLineBytes},
		Fix:   "past a limit, discard input up to the next newline and keep reading",
		Needs: needs{Transports: common.OnLines, Once: true, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			before, _ := r.Pad()
			t.Prefer(s.Toss(r.Replace(attacks.Endless(before, t.ByteBudget())))).NotTo(BeServed())
		},
	},
	{
		ID:    "stdio/exits-on-end-of-input",
		Title: "The server exits when its input ends",
		Clause: &clause{Level: should, Text: "A server exits promptly when its standard input closes.",
			Where: "basic/transports/stdio#shutdown"},
		Fix:   fixExit,
		Needs: needs{Transports: common.OnStdio, Since: modern},
		Run:   func(t *harness.T) { exitsOnEndOfInput(t, t.Open(), "requests") },
	},
	{
		ID:    "stdio/exits-after-session",
		Title: "The server exits when its input ends after a session",
		Fix:   fixExit,
		Needs: needs{Transports: common.OnStdio, Until: legacy, Once: true},
		Run:   func(t *harness.T) { exitsOnEndOfInput(t, t.Open(), "a handshake and a request") },
	},
	{
		ID:    "stdio/exits-before-use",
		Title: "The server exits when its input ends before any message",
		Fix:   fixExit,
		Needs: needs{Transports: common.OnStdio, Once: true},
		Run:   func(t *harness.T) { exitsOnEndOfInput(t, t.Server().Connect(), "nothing") },
	},
	{
		ID:    "stdio/exits-inside-message",
		Title: "The server exits when its input ends inside a message",
		Fix:   "at the end of input, drop the unfinished line and exit",
		Needs: needs{Transports: common.OnStdio, Once: true},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			r.Raw, r.Suspect = true, true
			s.Start(r.Replace(wire.Text(strings.TrimSuffix(r.JSON(), "}"))))
			exitsOnEndOfInput(t, s, "half a request")
		},
	},
}

func servesSplitRequest(t *harness.T) {
	s := t.Open()
	r := s.Control().Set("id", `"é€🙂"`)
	r.Suspect = true
	t.Expect(s.DoSlowly(r.Replace(attacks.ByteByByte(r.JSON(), splitPause)))).To(And(BeServed(), EchoID()))
}

func exitsOnEndOfInput(t *harness.T, s *asclient.Session, before string) {
	t.Sent("%s, then the end of input", before)
	running := t.Instance()
	running.AllowExit()
	s.CloseInput()
	t.Prefer(running.AwaitExit(t.Timeout())).To(BeTrue(), "still running after %s", t.Timeout())
	t.Observe("%s", running.Process().Ending())
}
