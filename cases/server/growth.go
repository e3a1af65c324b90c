package server

import (
	"time"

	"github.com/dustin/go-humanize"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func growthCases() []harness.Case {
	watched := needs{Transports: common.OnJSON, Once: true, Launched: true, Load: harness.Flood}
	return []harness.Case{
		{
			ID:    "growth/processes",
			Title: "Child processes do not pile up with use",
			Fix:   "end each child and wait for it when its request or session ends, also after an error or a hang-up",
			Needs: watched,
			Run:   processGauge.watch,
		},
		{
			ID:    "growth/descriptors",
			Title: "Open files and sockets do not pile up with use",
			Fix:   "close what a request, session or stream has opened on every path out of it, or share a bounded pool",
			Needs: watched,
			Run:   descriptorGauge.watch,
		},
		{
			ID:    "growth/memory",
			Title: "Memory levels off under steady use",
			Fix:   "drop what is kept for a request, session or stream when it ends, and give each cache a bound",
			Needs: watched,
			Run:   memoryGauge.watch,
		},
		{
			ID:    "growth/shutdown",
			Title: "An open stream does not hold up a shutdown",
			Fix:   "on SIGTERM, end the open event streams before waiting for connections to close",
			Needs: needs{Transports: []wire.Transport{wire.HTTP, wire.SSE, wire.WebSocket}, Once: true, Launched: true,
				Load: harness.SlowInput},
			Run: shutsDownWhileStreaming,
		},
	}
}

// gauge is one thing that a process tree holds, with what counts as evidence that it has no bound.
type gauge struct {
	name string
	read func(target.Holdings) int64
	// round is the number of steps between two readings, and least the rise over them that is worth following.
	round int
	least int64
	// enough is the rise that no pool, cache or young heap explains.
	enough func(start, budget target.Holdings) int64
	show   func(int64) string
	// certain is set if no garbage collector can yet give it back, and heap if one decides what it reads.
	certain, heap bool
}

var (
	processGauge = gauge{name: "number of processes", round: 3, least: 1, show: humanize.Comma, certain: true,
		read:   func(h target.Holdings) int64 { return h.Processes },
		enough: func(_, budget target.Holdings) int64 { return min(budget.Processes, target.DefaultProcessBudget) / 3 }}
	descriptorGauge = gauge{name: "number of open descriptors", round: 4, least: 2, show: humanize.Comma,
		read:   func(h target.Holdings) int64 { return h.Descriptors },
		enough: func(_, _ target.Holdings) int64 { return 200 }}
	// A collector may let a heap grow to several times what is alive before it runs.
	memoryGauge = gauge{name: "memory", round: 10, least: 10 * 32 * kib, heap: true,
		show:   func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) },
		read:   func(h target.Holdings) int64 { return h.Memory },
		enough: func(start, _ target.Holdings) int64 { return max(192*mib, 3*start.Memory) }}
)

// watch ends at the first workload that leaks, since the later ones are made of the earlier.
func (g gauge) watch(t *harness.T) {
	// What earlier cases have left would hide growth, or eat into the budgets.
	const crowd = 8
	if g.heap || holdings(t).Processes > crowd {
		t.Server().Relaunch()
	}
	if t.Open(); g.read(holdings(t)) == 0 {
		t.Skip("this system does not tell the %s", g.name)
	}
	var level, unsettled []string
	left := &growthBudget{until: time.Now().Add(t.Effort()), requests: harness.MaxRequests, calls: mostRepeatedCalls}
	for _, w := range workloads(t) {
		switch c := g.follow(t, w, left); c.shape {
		case stillRising:
			unsettled = append(unsettled, w.name)
		case explained:
			t.Instance().RequireRestart()
			t.Skip("child processes are being added, which raises the %s too; see growth/processes", g.name)
		case levelled, unbounded:
			g.judge(t, w, c)
			if level = append(level, w.name); len(t.Facts().Findings) > 0 {
				return
			}
		}
	}
	t.Sent("rounds of each %s", listInWords(append(level, unsettled...)))
	switch {
	case len(unsettled) > 0:
		t.Skip("the %s still rose with each %s when the budget was spent, too little to tell a leak from a pool or a "+
			"growing heap", g.name, listInWords(unsettled))
	case len(level) == 0:
		t.Skip("too few requests were served in the time; pass a longer --patience")
	}
	t.Observe("the %s levelled off", g.name)
}

// judge first gives timers and collectors their chance.
func (g gauge) judge(t *harness.T, w workload, c course) {
	wait := t.Patience() / 3
	if w.lingers {
		wait = t.Patience()
	}
	returned := c.shape == levelled || pollFor(t, wait, func() bool { return g.read(holdings(t))-c.start < c.rise/2 })
	if !returned {
		t.Instance().RequireRestart()
	}
	t.Sent("one %s after another", w.name)
	assert := t.Prefer
	if g.certain {
		assert = t.Expect
	}
	assert(returned).To(BeTrue(), "the %s rose with each %s, from %s to %s over %s of them, and had not come back %s later",
		g.name, w.name, g.show(c.start), g.show(c.start+c.rise), common.Comma(c.steps), wait.Round(time.Second))
}

func holdings(t *harness.T) target.Holdings { return t.Instance().Process().Holdings() }

// pollFor waits for what no event announces.
func pollFor(t *harness.T, wait time.Duration, condition func() bool) bool {
	const interval = 50 * time.Millisecond
	for deadline := time.Now().Add(wait); !condition(); t.Pause(interval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
