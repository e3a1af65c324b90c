package harness

import (
	"context"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// runCalm overlaps calm cases. They could disturb each other, so only a pass stands, and the rest run again alone.
func (b *bench) runCalm(ctx context.Context, jobs []job) {
	b.runInTurn(ctx, b.overlap(ctx, jobs, func(found outcome) bool { return found.Verdict == reports.Pass }))
}

// runSlow overlaps the cases that wait for a time limit, where they can share one copy of the target.
func (b *bench) runSlow(ctx context.Context, jobs []job) {
	if b.transport == wire.Stdio || b.Role == ClientRole || b.profiles[b.Revisions[0]].tunable {
		b.runInTurn(ctx, jobs)
		return
	}
	var together, alone []job
	for _, j := range jobs {
		if j.Needs.Launched { // A case that needs the process may end it.
			alone = append(alone, j)
		} else {
			together = append(together, j)
		}
	}
	b.runInTurn(ctx, append(b.overlap(ctx, together, func(outcome) bool { return true }), alone...))
}

// overlap runs the jobs at once on the first copy of the target, and returns those that have to run alone.
func (b *bench) overlap(ctx context.Context, jobs []job, stands func(outcome) bool) (alone []job) {
	l := b.lanes[0]
	if len(jobs) < 2 || b.blockage() != "" || !b.warm(ctx, l) {
		return jobs
	}
	outcomes := make([]outcome, len(jobs))
	var running sync.WaitGroup
	for i, j := range jobs {
		running.Go(func() { outcomes[i], _ = b.attempt(ctx, &lane{instance: l.instance, shared: true}, j) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil
	}
	damaged := slices.ContainsFunc(outcomes, func(found outcome) bool { return found.damaged() || found.cutShort })
	if damaged && b.Target.Launched() {
		l.stop()
		return jobs
	}
	b.blameFirst(jobs, outcomes)
	for i, j := range jobs {
		if damaged || stands(outcomes[i]) {
			b.record(j, outcomes[i])
		} else {
			alone = append(alone, j)
		}
	}
	return alone
}

// blameFirst makes one finding of damage that several cases saw, on a target that cannot be restarted.
func (b *bench) blameFirst(jobs []job, outcomes []outcome) {
	first := slices.IndexFunc(outcomes, outcome.damaged)
	for i, j := range jobs {
		if i == first {
			outcomes[i].Observed += "; other input was under way too, so launch the server to tell them apart"
		} else if outcomes[i].damaged() {
			outcomes[i] = b.blocked(j, "the server stopped serving while this case waited", jobs[first].ID)
		}
	}
}
