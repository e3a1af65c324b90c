package server

import (
	"slices"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

const (
	mostWindowBytes = harness.MaxInputBytes / 2
	// windowStep is a body that hardly any server refuses.
	windowStep = 60 * kib
	// starvedStreams is how many responses are left without a window, where the server allows as many.
	starvedStreams = 256
)

// windowLimit is the template for a flow-control window. A server states its own, so there is nothing to search for.
type windowLimit struct {
	row  limits.ID
	what string
	// floor is the least that HTTP/2 can announce.
	floor   int
	granted func(h2.State) int
	// bodyBytes is the size of each of the requests that together carry total bytes.
	bodyBytes func(total int) int
}

func streamWindow(state h2.State) int {
	return state.Setting(http2.SettingInitialWindowSize, h2.InitialWindow)
}

func http2WindowCases() []harness.Case {
	stream := windowLimit{limits.GRPCStreamWindowBytes, "stream", 1, streamWindow, func(total int) int { return total }}
	connection := windowLimit{limits.GRPCConnectionWindowBytes, "connection", h2.InitialWindow,
		func(state h2.State) int { return state.PeakWindow }, func(total int) int { return min(total, windowStep) }}
	return slices.Concat(stream.cases(), connection.cases(), windowAttacks)
}

func (l windowLimit) cases() []harness.Case {
	at := harness.Case{ID: limit.CaseID(l.row, "at", ""), Title: "The declared " + l.what + " window is granted, and can be filled",
		Rows: rows{l.row}, Fix: "grant the window, or declare the one that you have", Needs: hugeOnGRPC, Run: l.atLimit}
	at.Needs.Declared = l.row
	return []harness.Case{at, {ID: limit.CaseID(l.row, "over", ""), Title: "Beyond the " + l.what + " window a client waits, and then gets more credit",
		Rows: rows{l.row}, Fix: "grant a moderate window, and send WINDOW_UPDATE as you consume it", Needs: hugeOnGRPC, Run: l.overLimit}}
}

func (l windowLimit) open(t *harness.T) (p *h2Peer, granted int) {
	if declared := t.Limits().Int(l.row); t.Limits().Has(l.row) && (declared < l.floor || declared > mostWindowBytes) {
		t.Skip("the declared %s bytes lie outside what this case can see, %s to %s", common.Comma(declared), common.Comma(l.floor), common.Comma(mostWindowBytes))
	}
	p = dialHTTP2(t)
	t.Sent("the preface and a plain request")
	return p, l.granted(p.State())
}

func (l windowLimit) atLimit(t *harness.T) {
	p, granted := l.open(t)
	declared := t.Limits().Int(l.row)
	t.Expect(granted).To(BeNumerically(">=", declared), "the window is only %s bytes, where %s is declared", common.Comma(granted), common.Comma(declared))
	l.fill(p, declared)
}

func (l windowLimit) overLimit(t *harness.T) {
	p, granted := l.open(t)
	if declared := t.Limits().Int(l.row); t.Limits().Has(l.row) {
		t.Expect(granted).To(BeNumerically("<=", declared), "the window is %s bytes, where %s is declared", common.Comma(granted), common.Comma(declared))
	}
	if granted > mostWindowBytes {
		t.Measured(l.row, int64(granted), 0, "")
		t.NoBound("the window is %s bytes", common.Comma(granted))
		return
	}
	l.fill(p, granted+1)
	t.Observe("the window is %s bytes, and more credit came", common.Comma(granted))
	t.Measured(l.row, int64(granted), int64(granted+1), "the client waits")
}

// fill takes a refusal of a body for its size as an answer: that is another row.
func (l windowLimit) fill(p *h2Peer, total int) {
	p.t.Sent("%s bytes of valid requests, within the windows", common.Comma(total))
	for left := total; left > 0; {
		fields, body := p.request(l.bodyBytes(total))
		s := p.Open(p.Encode(fields), false)
		left -= len(body)
		stuck := !s.Finish(body) && p.State().Ending() == ""
		p.t.Require(stuck).To(BeFalse(), "the window stayed shut for %s", p.t.Timeout())
		reply := p.await(s, "")
		p.t.Require(reply).NotTo(HaveOutcome(message.Silent))
		p.t.Require(p.errorCode(s)).NotTo(Equal(http2.ErrCodeFlowControl), "%s", reply)
		if !p.t.Prefer(reply).NotTo(HaveOutcome(message.Closed)) {
			return
		}
	}
	p.t.Observe("%s bytes went through, and each request was answered", common.Comma(total))
}

var windowAttacks = []harness.Case{
	{
		ID:    "http2/window-overrun",
		Title: "Data that ignores the windows is refused, or consumed as fast as it comes",
		Rows:  rows{limits.GRPCStreamWindowBytes, limits.GRPCConnectionWindowBytes},
		Fix:   "answer data beyond a window with FLOW_CONTROL_ERROR instead of buffering it",
		Needs: needs{Transports: onHTTP2, Once: true, Load: harness.HugeInput},
		Run:   overrunWindows,
	},
	{
		ID:     "http2/zero-window",
		Title:  "Responses wait while their window is zero, and other clients do not",
		Clause: &clause{Level: must, Text: "A sender sends no more data than both of the receiver's windows allow.", Where: rfc9113 + "6.9.1"},
		Fix:    "hold a response back while its window is shut, without holding anything that other connections need",
		Needs:  needs{Transports: onHTTP2, Once: true, Load: harness.Flood},
		Run:    holdWindowAtZero,
	},
}

// overrunWindows cannot demand an error: a server that returns credit promptly never sees an overrun.
func overrunWindows(t *harness.T) {
	p := dialHTTP2(t)
	watch := watchOthers(t)
	fields, body := p.request(min(2*min(streamWindow(p.State()), mostWindowBytes)+mib, mostWindowBytes))
	t.Sent("all but the last byte of a body of %s bytes, without waiting for credit", common.Comma(len(body)))
	s := p.Open(p.Encode(fields), false)
	p.Send(h2.Data(s.ID, body[:len(body)-1], false)...)
	watch.probe()
	settled := p.Wait(t.Timeout(), func() bool { return s.Window() >= 0 || s.Response().Concluded() })
	attack := ""
	if s.Response().Concluded() || p.State().Ending() != "" {
		attack = p.reply(s, "").Brief()
	} else if t.Prefer(settled || !p.Sync()).To(BeTrue(),
		"the server read %s bytes beyond the window, and neither refused them nor gave credit", common.Comma(-s.Window())) {
		attack = "the server gave credit for all that it read"
	}
	watch.judge(attack)
}

func holdWindowAtZero(t *harness.T) {
	p := dialHTTP2(t)
	watch := watchOthers(t)
	count := min(p.State().Setting(http2.SettingMaxConcurrentStreams, starvedStreams), starvedStreams)
	t.Sent("SETTINGS_INITIAL_WINDOW_SIZE of 0, then %s requests", common.Comma(count))
	p.Send(h2.Settings(http2.Setting{ID: http2.SettingInitialWindowSize}))
	// A server may apply a setting only as it acknowledges it, and it has done so once a later PING is back.
	p.Sync()
	var starved []*h2.Stream
	for len(starved) < count && p.State().Ending() == "" {
		fields, body := p.request(0)
		s := p.Open(p.Encode(fields), false)
		if !s.Finish(body) {
			break
		}
		starved = append(starved, s)
	}
	var leaked []uint32
	p.Wait(t.Quiet(), func() bool {
		for _, s := range starved {
			if s.Response().BodyBytes > 0 {
				leaked = append(leaked, s.ID)
			}
		}
		return len(leaked) > 0
	})
	t.Require(leaked).To(BeEmpty(), "DATA came on stream %d, whose window was 0", common.FirstOf(leaked))
	watch.probe()
	watch.judge("no DATA came")
	p.Send(h2.Settings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: h2.OpenWindow}))
	for _, s := range starved {
		if !t.Prefer(p.await(s, "").Outcome).NotTo(Equal(message.Silent),
			"the response on stream %d did not resume when its window opened", s.ID) {
			return
		}
	}
}
