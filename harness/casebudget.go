package harness

import (
	"context"
	"errors"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

var (
	errOutOfTime  = errors.New("the case ran out of time")
	errOverBudget = errors.New("the target went over a budget")
)

// CaseTime is the longest that one case may take, apart from waits for declared limits.
// It leaves room for a search whose every step costs a timeout and a restart.
func (o Options) CaseTime() time.Duration {
	o = o.withDefaults()
	return 8*max(o.Patience, DefaultPatience) + 6*o.Timeout + o.StartupTimeout
}

// caseBudget cuts a case short when its time is up, or when the target takes too much of this machine.
type caseBudget struct {
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	deadline time.Time
	allowed  time.Duration
	// watched holds the processes that the case has run on.
	watched []*target.Process
}

// runWithinBudget runs a part of the case, and reports whether the budget let it end by itself.
func (t *T) runWithinBudget(part func()) bool {
	outer, b := t.ctx, &t.budget
	t.ctx, b.cancel = context.WithCancelCause(outer)
	// A person sets the pace of a host's calls.
	if t.bench.lobby == nil {
		b.allowed = t.bench.CaseTime()
		b.deadline, b.timer = time.Now().Add(b.allowed), time.AfterFunc(b.allowed, func() { b.cancel(errOutOfTime) })
		defer b.timer.Stop()
	}
	t.watchProcess()
	t.guard(part)
	cause := context.Cause(t.ctx)
	if t.outOfTime = errors.Is(cause, errOutOfTime); !t.outOfTime && t.excess() == "" {
		return true
	}
	t.ctx = outer
	return false
}

// watchProcess ends the case if the present process of the target goes over a budget.
func (t *T) watchProcess() {
	if t.budget.cancel == nil || t.lane.instance == nil || t.Process() == nil {
		return
	}
	ctx, cancel, process := t.ctx, t.budget.cancel, t.Process()
	t.budget.watched = append(t.budget.watched, process)
	go func() {
		select {
		case <-process.OverBudget():
			cancel(errOverBudget)
		case <-ctx.Done():
		}
	}()
}

// excess says which budget a process of the case has gone over, or returns "".
func (t *T) excess() string {
	for _, process := range t.budget.watched {
		if excess := process.Excess(); excess != "" {
			return excess
		}
	}
	return ""
}

// stopIfCutShort keeps what follows from the end of a budget from being held against the target.
func (t *T) stopIfCutShort() {
	if t.ctx.Err() != nil || t.excess() != "" {
		panic(interrupted{})
	}
}

// AllowTime adds to the time that the case may take, for a wait that a declared limit calls for.
func (t *T) AllowTime(more time.Duration) {
	if b := &t.budget; b.timer != nil && b.timer.Stop() {
		b.allowed, b.deadline = b.allowed+more, b.deadline.Add(more)
		b.timer.Reset(time.Until(b.deadline))
	}
}

// Affordable returns how many of that many requests to send, so that a server which takes them
// one at a time is through with them within the patience.
func (t *T) Affordable(count int) int {
	const least = 2
	return max(min(count, int(max(t.Patience(), DefaultPatience)/max(t.Profile().latency, 1))), min(count, least))
}
