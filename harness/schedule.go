package harness

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxWaitingLanes bounds the further copies of a target that are started for cases that only wait.
const maxWaitingLanes = 8

// screen returns the jobs, each with the reason that it does not apply to this target.
func (b *bench) screen(jobs []job) []job {
	jobs = slices.Clone(jobs)
	for i, j := range jobs {
		jobs[i].skip = cmp.Or(b.part.unmet(b, j), j.Needs.unmetUnder(b.Options))
	}
	return jobs
}

// runAll returns the outcomes by the order of their jobs.
func (b *bench) runAll(ctx context.Context, jobs []job) map[int]outcome {
	b.total = len(jobs)
	// By revision, so that a stdio process seldom has to be replaced.
	slices.SortStableFunc(jobs, func(x, y job) int { return cmp.Compare(y.revision, x.revision) })
	var calm, light, slow, heavy []job
	for _, j := range jobs {
		switch {
		case j.skip != "":
			b.record(j, b.skipped(j))
		case j.Needs.Load&SlowInput != 0:
			slow = append(slow, j)
		case j.Needs.Load != 0:
			heavy = append(heavy, j)
		case j.Needs.Calm && b.transport == wire.HTTP && b.Parallel != 1:
			calm = append(calm, j)
		default:
			light = append(light, j)
		}
	}
	switch {
	case b.lobby != nil:
		b.lobby.attend(slices.Concat(light, calm, slow, heavy))
	case len(light)+len(slow)+len(heavy) > 1 && b.runsSideBySide(ctx):
		b.runOnCopies(ctx, calm, slow, append(heavy, light...))
	default:
		// The riskiest cases come last, as an attached target cannot be restarted.
		b.runCalm(ctx, calm)
		b.runInTurn(ctx, light)
		b.runSlow(ctx, slow)
		b.runInTurn(ctx, heavy)
	}
	b.chargeBreaches(jobs)
	return b.outcomes
}

// runsSideBySide tries two copies at once. A server that holds a lock or a fixed port of its own cannot do that.
func (b *bench) runsSideBySide(ctx context.Context) bool {
	if b.copies() == 1 || !b.Target.Replicable() {
		return false
	}
	b.lanes = append(b.lanes, &lane{})
	if b.warm(ctx, b.lanes[0]) && b.warm(ctx, b.lanes[1]) && b.warm(ctx, b.lanes[0]) {
		return true
	}
	b.stopLanes()
	return false
}

// warm reports whether the lane serves a control request.
func (b *bench) warm(ctx context.Context, l *lane) (served bool) {
	t := b.newT(ctx, l, job{revision: b.Revisions[0]})
	t.guard(func() { served = t.prepare() == nil })
	t.endSessions()
	return served
}

func (b *bench) runOnCopies(ctx context.Context, calm, slow, others []job) {
	waiting := min(len(slow), maxWaitingLanes)
	for len(b.lanes) < b.copies()+waiting {
		b.lanes = append(b.lanes, &lane{})
	}
	queue := queueOf(others)
	var running sync.WaitGroup
	running.Go(func() { b.drain(ctx, b.lanes[b.copies():], queueOf(slow)) })
	running.Go(func() { b.drain(ctx, b.lanes[1:b.copies()], queue) })
	b.runCalm(ctx, calm)
	b.drain(ctx, b.lanes[:1], queue)
	running.Wait()
}

// runInTurn runs one case at a time on the first copy of the target.
func (b *bench) runInTurn(ctx context.Context, jobs []job) { b.drain(ctx, b.lanes[:1], queueOf(jobs)) }

func queueOf(jobs []job) <-chan job {
	queue := make(chan job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	return queue
}

func (b *bench) drain(ctx context.Context, lanes []*lane, queue <-chan job) {
	var running sync.WaitGroup
	for _, l := range lanes {
		running.Go(func() {
			for j := range queue {
				if found := b.runJob(ctx, l, j); ctx.Err() == nil {
					b.record(j, found)
				}
			}
		})
	}
	running.Wait()
}

func (b *bench) record(j job, found outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cause := wire.ShortageSince(b.started); cause != "" && found.TargetDown {
		found = found.spoiled(cause)
	}
	b.outcomes[j.order] = found
	if found.damaged() && found.Verdict != reports.Pass && found.Verdict != reports.Error {
		b.culprit = j.ID
	}
	if b.Progress != nil {
		b.Progress(len(b.outcomes), b.total, found.Result)
	}
}
