package server

import (
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// proxyBodyCeiling is enough to meet the limit of a proxy as it ships. limits/http.max_body_bytes/over looks further.
	proxyBodyCeiling = 16 * mib
	fixBuffering     = "flush each event, send X-Accel-Buffering: no, and have the proxy honour it or turn its " +
		"buffering and compression off"
)

var proxyBudgetCases = []harness.Case{
	{
		ID:    "payload/proxy-body",
		Title: "A body that is too large for the server or its proxy gets a refusal that a client can read",
		Rows:  rows{limits.PayloadProxyBody},
		Fix:   "answer a body that is too large with 413 and a JSON-RPC error, in whatever reads it first",
		Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.HugeInput},
		Run:   findsEffectiveBodyLimit,
	},
	{
		ID:    "payload/proxy-buffering",
		Title: "The first event of a stream arrives while the stream is open",
		Rows:  rows{limits.PayloadProxyBuffering},
		Fix:   fixBuffering,
		Needs: needs{Transports: common.OnHTTP, Since: modern},
		Run: func(t *harness.T) {
			x := openQuietStream(t)
			arrived := x.WaitFor(t.Timeout(), hasCalls)
			if !arrived {
				if reply := x.AwaitFor(0); reply.Outcome != message.Silent || x.AwaitEnd(0) {
					t.Skip("%s got %s, so there is no stream to watch", listenMethod, reply)
				}
			}
			t.Prefer(arrived).To(BeTrue(),
				"no event arrived within %s: a proxy has buffered it, or the server has not sent it", t.Timeout())
			t.Observe("it arrived while the stream was open")
		},
	},
	{
		ID:    "payload/proxy-buffering-progress",
		Title: "Progress arrives as it is sent, not together with the result",
		Rows:  rows{limits.PayloadProxyBuffering},
		Fix:   fixBuffering,
		Needs: needs{Transports: common.OnHTTP, Tools: []string{progressTool}, Once: true},
		Run:   streamsProgress,
	},
	{
		ID:    "payload/proxy-idle",
		Title: "A quiet stream sends something before an edge network drops it",
		Rows:  rows{limits.PayloadProxyIdle},
		Fix:   "write an SSE comment on a stream that has been quiet for 15 s or so",
		Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.SlowInput},
		Run:   keepsQuietStreamAlive,
	},
}

func findsEffectiveBodyLimit(t *harness.T) {
	replies := map[int]message.Reply{}
	deadline := time.Now().Add(t.Effort())
	accepted, refused := limit.Boundary(kib, proxyBodyCeiling, func(n int) (taken, goOn bool) {
		replies[n] = sendUntilHeard(t, n)
		return replies[n].Outcome == message.Served, time.Now().Before(deadline)
	})
	switch {
	case accepted == 0:
		t.Skip("even a body of %s bytes got %s", common.Comma(kib), replies[refused])
	case refused == 0:
		t.Skip("no body of up to %s bytes was refused; see limits/%s/over", common.Comma(accepted), limits.HTTPMaxBodyBytes)
	}
	figure, refusal := t.Hosts().Figure(hosts.RequestBodyBytes, "", accepted), replies[refused]
	figure.Row = string(limits.HTTPMaxBodyBytes)
	t.Record(figure)
	t.Sent("%s", refusal.Sent)
	if strings.HasPrefix(refusal.Header.Get("Server"), "nginx") {
		t.Fix("raise client_max_body_size in nginx to the server's own limit, or answer 413 there with a JSON-RPC error")
	}
	limit := common.Comma(accepted)
	if refused > accepted+1 {
		limit = "between " + limit + " and " + common.Comma(refused)
	}
	found := "the effective limit is " + limit + " bytes; beyond it comes " + refusal.Brief()
	if !t.Prefer(refusal.Outcome).To(BeElementOf(message.Errored, message.Rejected),
		"%s, from which a client cannot tell that the body was too large", found) {
		return
	}
	if !t.Prefer(strings.ToLower(refusal.Header.Get("Content-Type"))).NotTo(ContainSubstring("html"),
		"%s as an HTML page, which a client shows as markup or fails to parse", found) {
		return
	}
	t.Prefer(refusal.Status).To(BeNumerically("<", http.StatusInternalServerError),
		"%s, which a client takes for a fault that is worth a retry", found)
	if over := ceilingsOver(figure); over != "" {
		found += "; a proxy in front may lower it to " + over
	}
	t.Observe("%s", found)
}

// sendUntilHeard repeats a request whose connection was closed, since a reset can swallow a proper refusal.
func sendUntilHeard(t *harness.T, size int) (reply message.Reply) {
	const tries = 3
	for range tries {
		reply = sendPadded(t, size)
		if reply.Outcome == message.Served || requireAlive(t, reply).Outcome != message.Closed {
			break
		}
	}
	if reply.Status == http.StatusTooManyRequests {
		t.Block("the server limited the rate of the harness: %s", reply)
	}
	return reply
}

// openQuietStream opens the stream that a client keeps for notifications.
func openQuietStream(t *harness.T) *asclient.Exchange {
	s := t.Open()
	r := s.Bodiless(http.MethodGet)
	if t.Modern() {
		r = listenRequest(s, toolChangesOnly)
	}
	x := s.Start(r)
	t.Cleanup(x.Abort)
	return x
}

func hasCalls(trace asclient.Trace) bool { return len(trace.Calls) > 0 }

// streamsProgress trusts no single call, since a busy machine can both bunch events and part them.
func streamsProgress(t *harness.T) {
	const tries, enough, pace = 20, 3, 50 * time.Millisecond
	s, ahead := t.Open(), 0
	for try := 0; try < tries && ahead < enough; try++ {
		r := s.Tool(progressTool, nil)
		r.Meta["progressToken"] = try + 1
		x := s.Start(r)
		reply, events := t.Given(x.Await()), x.Trace().Calls
		switch {
		case len(events) == 0:
			t.Skip("no progress came; see progress/delivered")
		case reply.Elapsed < pace:
			t.Skip("%s did not pause for %s between its events; see docs/fixtures.md", progressTool, pace)
		case reply.At.Sub(events[0].At) >= pace/2:
			ahead++
		}
	}
	t.Prefer(ahead).To(Equal(enough),
		"in %d of %d calls, events that are sent %s apart were buffered and came together with the result",
		tries-ahead, tries, pace)
	t.Observe("the first event came ahead of the result")
}

func keepsQuietStreamAlive(t *harness.T) {
	ceilings := t.Hosts().Figure(hosts.IdleTime, "", 0).Ceilings
	if len(ceilings) == 0 {
		t.Skip("no host has a ceiling on %s", hosts.IdleTime)
	}
	ceiling := time.Duration(ceilings[0].Amount) * time.Millisecond
	_, wait := limit.Time(t, limits.HTTPSSEKeepalive)
	// A common interval equals the default patience, and must not be missed by a hair.
	wait = min(ceiling, max(wait, t.Patience()+limit.Lateness))
	t.WillWait(t.Quiet() + wait)
	x := openQuietStream(t)
	// What opens a stream is no sign of life, however late it comes.
	if t.Modern() {
		x.WaitFor(t.Timeout(), hasCalls)
	} else {
		x.AwaitHead()
	}
	x.AwaitEnd(t.Quiet())
	if reply := x.AwaitFor(0); x.AwaitEnd(0) || reply.Outcome != message.Silent {
		t.Skip("the server keeps no stream open: it got %s", reply)
	}
	opening := x.Trace()
	heard := x.WaitFor(wait, func(trace asclient.Trace) bool {
		return len(trace.Idles)+len(trace.Calls) > len(opening.Idles)+len(opening.Calls)
	})
	quiet := time.Since(opening.Started)
	switch {
	case heard:
		t.Record(t.Hosts().Figure(hosts.IdleTime, "", int(min(quiet, ceiling).Milliseconds())))
		t.Observe("something came after %s", limit.Roughly(quiet))
	case x.AwaitEnd(0):
		t.Skip("the stream ended after %s, before %s would drop it", limit.Roughly(quiet), ceilings[0].Host)
	case wait < ceiling:
		t.Skip("nothing came within %s; pass --patience %s to wait as long as %s does", wait, ceiling, ceilings[0].Host)
	}
	t.Prefer(heard).To(BeTrue(), "nothing came within %s, after which %s drops a stream", ceiling, ceilings[0].Host)
}
