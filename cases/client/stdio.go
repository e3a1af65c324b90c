package client

import (
	"runtime"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var (
	shutdownPage = clause{Where: "basic/transports/stdio#shutdown", LegacyWhere: "basic/lifecycle#shutdown"}
	stdioPage    = clause{Where: "basic/transports/stdio", LegacyWhere: "basic/transports#stdio"}
)

var stdioCases = []harness.Case{
	{
		ID:     "stdio/split",
		Title:  "Messages are found wherever the reads split or join them",
		Clause: cite(stdioPage, must, "Messages are UTF-8 and delimited by newlines, not by reads."),
		Fix:    "buffer bytes until a newline, and decode only whole lines",
		Needs:  needs{Transports: common.OnLines, Once: true, Client: conversation},
		Run: func(t *harness.T) {
			needWideText(t)
			s := t.Client()
			t.Sent("a response with characters of several bytes, one byte at a time")
			command, in := hold(t, s, nil)
			in.Send(attacks.ByteByByte(in.Response(textResult(wideText)), time.Millisecond).Labelled("one byte at a time"))
			expectText(t, command.Await(), wideText)
			t.Sent("a notification and a response in one write")
			command, in = hold(t, s, nil)
			in.Send(wire.Text(unknownNotification + "\n" + in.Response(s.Result(in))))
			t.Expect(command.Await()).To(BeDelivered())
		},
	},
	{
		ID:    "stdio/crlf",
		Title: "A line that ends in CRLF is read",
		Fix:   "let the JSON parser take the CR as white space",
		Needs: needs{Transports: common.OnLines, Once: true, Client: conversation},
		Run: func(t *harness.T) {
			s := t.Client()
			onNextCall(s, func(in *inbound) { in.Send(wire.Text(in.Response(s.Result(in)) + "\r")) })
			t.Sent("a response that ends in CRLF, as from a server on Windows")
			t.Expect(settle(t, s, s.StartCall(nil))).To(BeDelivered())
		},
	},
	{
		ID:    "stdio/long-line",
		Title: "A line that is longer than a read buffer arrives whole",
		Rows:  rows{limits.StdioReadBuffer},
		Fix:   "let the line grow beyond the buffer, up to a limit of several MiB",
		Needs: needs{Transports: common.OnLines, Once: true},
		Run: func(t *harness.T) {
			s, text := t.Client(), strings.Repeat(wideText, 30_000)
			if limit := limits.StdioMaxLineBytes; t.Limits().Has(limit) && t.Limits().Int(limit) < len(text)+kib {
				t.Skip("the declared %s is below what this case sends", limit)
			}
			onNextCall(s, func(in *inbound) { in.Reply(textResult(text)) })
			t.Sent("a result with %s bytes of text", common.Comma(len(text)))
			expectText(t, settle(t, s, s.StartCall(nil)), text)
		},
	},
	{
		ID:    "stdio/stderr-flood",
		Title: "Whatever the server writes to stderr, it is not held up and the call succeeds",
		Fix:   "read or discard the server's stderr all the time, and take nothing in it for an error",
		Needs: needs{Transports: common.OnStdio, Once: true, Load: harness.Flood, Client: conversation},
		Run: func(t *harness.T) {
			s := t.Client()
			command, in := hold(t, s, nil)
			t.Sent("4 MiB on stderr, and then the response")
			in.Process().Stderr(attacks.Repeat("ERROR "+strings.Repeat("x", kib-len("ERROR \n"))+"\n", 4*kib))
			s.Serve(in)
			t.Expect(command.Await()).To(BeDelivered())
		},
	},
	{
		ID:    "stdio/output-closed",
		Title: "When the server closes its stdout but keeps running, the call does not hang",
		Fix:   "take the end of the server's output for the end of the connection",
		Needs: connecting(needs{Transports: common.OnStdio, Once: true, Client: conversation}),
		Run: func(t *harness.T) {
			loseOnce(t, "the end of stdout in answer to a call", func(in *inbound) { in.Process().CloseStdout() })
		},
	},
	{
		ID:    "stdio/restart",
		Title: "A server that exits by itself is started again",
		Clause: &clause{Level: should, Text: "A client restarts a server process that has exited unexpectedly.",
			Where: "basic/transports/stdio#unexpected-termination"},
		Fix:   "launch the command again at the next request",
		Needs: needs{Transports: common.OnStdio, Since: modern, Client: conversation},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("an exit of the server between calls")
			t.Expect(restarts(t, s, await(t, s, "tools/call", 1))).To(BeTrue(), "the next two calls failed")
		},
	},
	{
		ID:    "stdio/closes-input-first",
		Title: "Closing the client first closes the server's input, and lets it exit",
		Clause: cite(shutdownPage, should,
			"A client closes the server's input and waits for it to exit before it uses force."),
		Fix:   "close stdin, and send a signal only after a wait",
		Needs: connecting(needs{Transports: common.OnStdio, Once: true, Client: conversation}),
		Run: func(t *harness.T) {
			// Less than any client waits, and long enough to show one that does not wait at all.
			const exitTime = 100 * time.Millisecond
			t.Sent("a command to close, with a server that takes %s to exit", exitTime)
			s, in := stubbornServer(t, false)
			server, commanded := in.Link, time.Now()
			closing := s.Command("close", nil)
			if !s.Await(func() bool { return !server.InputEnded.IsZero() || !server.Closed.IsZero() }) {
				needExit(t, closing)
			}
			s.Idle(exitTime)
			if force := forced(server); force.IsZero() {
				t.Expect(server.InputEnded).NotTo(BeZero(), "the server's input stayed open")
			} else {
				const hasty = "the server was terminated with no time to exit"
				t.Expect(server.InputEnded).NotTo(BeZero(), hasty)
				// A relay that was held up reports both events at once, but then long after the command.
				if force.Sub(commanded) < time.Second {
					t.Expect(force.Sub(server.InputEnded)).To(BeNumerically(">=", exitTime/2), hasty)
				}
			}
			t.Observe("the input was closed, and the client waited")
		},
	},
	{
		ID:     "limits/shutdown_grace/over",
		Title:  "A server that ignores the end of its input and SIGTERM is killed",
		Clause: cite(shutdownPage, should, "A client ends by force a server that does not exit in reasonable time."),
		Rows:   rows{limits.ShutdownGrace},
		Fix:    "after closing stdin, wait, send SIGTERM, wait, and send SIGKILL",
		Needs:  needs{Transports: common.OnStdio, Once: true, Load: harness.SlowInput, Client: conversation},
		Run:    ignoreShutdown,
	},
	{
		ID:    "limits/shutdown_grace/output-closed",
		Title: "A server that closes its stdout and keeps running is ended",
		Rows:  rows{limits.ShutdownGrace},
		Fix:   "when the server's output ends, shut it down as on close",
		Needs: needs{Transports: common.OnStdio, Once: true, Load: harness.SlowInput, Declared: limits.ShutdownGrace},
		Run: func(t *harness.T) {
			_, wait := limit.Time(t, limits.ShutdownGrace)
			s, in := stubbornServer(t, false)
			t.Sent("the end of stdout, from a server that ignores the end of its input")
			in.Process().CloseStdout()
			s.WaitFor(wait, in.Abandoned)
			t.Require(in.Link.Closed).NotTo(BeZero(), "the server was still running after %s", wait)
			t.Observe("the server was ended")
		},
	},
	{
		ID:    "stdio/crash-loop",
		Title: "A call that makes the server exit every time is given up",
		Rows:  rows{limits.MaxLostStreamRetries},
		Fix:   "count the restarts that one request causes, and fail it beyond a limit",
		Needs: needs{Transports: common.OnStdio, Once: true, Load: harness.SlowInput, Client: conversation},
		Run: func(t *harness.T) {
			s, exits, tolerated := t.Client(), 0, 20
			if t.Limits().Has(limits.MaxLostStreamRetries) {
				tolerated = min(t.Limits().Int(limits.MaxLostStreamRetries)+1, maxTries)
			}
			onNextCall(s, func(in *inbound) {
				if exits++; exits > tolerated {
					s.Serve(in)
				} else {
					in.Drop()
				}
			})
			t.Sent("an exit in answer to each try of a call")
			outcome := awaitRounds(s, s.StartCall(nil))
			t.Prefer(exits).To(BeNumerically("<=", tolerated), "the call was tried more than %d times", tolerated)
			t.Prefer(outcome).To(HaveFailed())
		},
	},
	{
		ID:    "stdio/children-ended",
		Title: "Closing the client ends the server's children too",
		Fix:   "start the server in a process group or job of its own, and end all of that",
		Needs: needs{Transports: common.OnStdio, Once: true, Load: harness.SlowInput, Client: conversation},
		Run: func(t *harness.T) {
			s := t.Client()
			call := await(t, s, "tools/call", 1)
			call.Process().SpawnChild()
			needRunning(t, s, call)
			isChild := func(link *asserver.Link) bool { return link.Child }
			if !s.Await(func() bool { return slices.ContainsFunc(s.Links(), isChild) }) {
				t.Block("the relay could not start a child")
			}
			child := s.Links()[slices.IndexFunc(s.Links(), isChild)]
			t.Sent("a command to close, with a server that exits and leaves a child")
			closing := s.Command("close", nil)
			closing.Await()
			if !s.AwaitWithin(limit.Lateness, func() bool { return !child.Closed.IsZero() }) && !closing.Concluded() {
				t.Skip("the client was still closing; pass a longer --timeout to look further")
			}
			t.Prefer(child.Closed).NotTo(BeZero(), "the child was still running %s after the close", limit.Lateness)
			t.Observe("the child was ended")
		},
	},
	{
		ID:    "stdio/environment",
		Title: "A server does not inherit the client's whole environment",
		Fix:   "pass on a short list, such as PATH and HOME, and whatever the application names for that server",
		Needs: connecting(needs{Transports: common.OnStdio, Once: true, Client: conversation}),
		Run: func(t *harness.T) {
			s := t.Driver().UnconnectedOver(nil, listen.Canary+"=made-up")
			t.Sent("a command to launch a server, to a client that has %s in its environment", listen.Canary)
			s.MustConnect(nil)
			given(t, s.Call())
			// What a server may see is the application's policy.
			t.Prefer(await(t, s, "tools/call", 1).Process().HasCanary()).To(BeFalse(),
				"the server inherited it, as it would any key of the client's")
			t.Observe("the server did not inherit it")
		},
	},
}

// restarts has the server that got a message exit, and reports whether a later call is served.
func restarts(t *harness.T, s *contract.Client, in *inbound) bool {
	in.Drop()
	s.Await(in.Abandoned)
	// The first call may be under way before the client has seen the exit.
	if s.Call().Delivered() {
		return true
	}
	s.Idle(t.Quiet())
	return s.Call().Delivered()
}

// stubbornServer makes the server outlive its input, and returns a message that it got.
func stubbornServer(t *harness.T, ignoresSignals bool) (*contract.Client, *inbound) {
	s := t.Client()
	given(t, s.Call())
	calls := s.Seen("tools/call")
	in := calls[len(calls)-1]
	if in.Process().OutliveInput(); ignoresSignals {
		in.Process().IgnoreSignals()
	}
	needRunning(t, s, in)
	t.Cleanup(in.Link.Channel.Drop)
	return s, in
}

// needRunning waits until the server that got a message has done what it was told.
func needRunning(t *harness.T, s *contract.Client, in *inbound) {
	flushed := in.Link.Flush()
	if s.Await(func() bool { return flushed() || in.Abandoned() }); in.Abandoned() || !in.Link.InputEnded.IsZero() {
		t.Skip("the client does not keep its server running between calls")
	}
}

// needExit skips the case for an agent host that goes on after its conversation, and so has closed nothing.
func needExit(t *harness.T, closing *contract.Command) {
	if t.Driver().OnlyTools() && !closing.Concluded() {
		t.Skip("the host had not exited after the model's last answer; pass a longer --timeout to look further")
	}
}

// forced returns when a server that would not exit was first signalled or killed, or the zero time.
func forced(server *asserver.Link) time.Time {
	if server.Signalled.IsZero() {
		return server.Closed
	}
	return server.Signalled
}

func ignoreShutdown(t *harness.T) {
	const row = limits.ShutdownGrace
	declared, wait := limit.Time(t, row)
	t.Sent("a command to close, with a server that ignores the end of its input and signals")
	s, in := stubbornServer(t, true)
	server, commanded := in.Link, time.Now()
	closing := s.Command("close", nil)
	s.WaitFor(wait+declared, func() bool { return !server.Closed.IsZero() })
	switch {
	case declared > 0:
		t.Require(server.Closed).NotTo(BeZero(),
			"the server was still running %s after twice the declared %s", limit.Lateness, declared)
	case server.Closed.IsZero() && (!closing.Concluded() || wait < harness.DefaultPatience):
		needLongWait(t, "the server was still running")
		fallthrough
	default:
		t.Expect(server.Closed).NotTo(BeZero(), "the server was still running after %s", wait)
	}
	// The relay's own clock would be late on a busy machine, so each step counts from the command.
	first := forced(server).Sub(commanded)
	limit.JudgeTime(t, row, declared, first, true, "", "the server was told to terminate")
	if runtime.GOOS == "windows" {
		return
	}
	if (declared > 0 || !t.Modern()) &&
		!t.Prefer(server.Signalled).NotTo(BeZero(), "the server was killed with no SIGTERM before it") {
		return
	}
	t.Require(server.Closed.Sub(commanded)).To(BeNumerically(">=", 2*declared*9/10),
		"the server was killed %s after SIGTERM, before the declared %s",
		server.Closed.Sub(server.Signalled).Round(10*time.Millisecond), declared)
}
