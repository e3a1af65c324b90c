package run

import (
	"context"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/reports"
)

// runSharing overlaps the jobs. They could disturb each other, so only a pass stands, and the rest run again alone.
func (r *runner) runSharing(ctx context.Context, jobs []Job) {
	r.runInTurn(ctx, r.overlap(ctx, jobs, func(found Outcome) bool { return found.verdict() == reports.Pass }))
}

// overlap runs the jobs at once on the first copy of the target, and returns those that have to run alone.
func (r *runner) overlap(ctx context.Context, jobs []Job, stands func(Outcome) bool) (alone []Job) {
	first := r.workers[0]
	if down, _ := r.blame.blockage(); len(jobs) < 2 || down != "" || !r.serves(ctx, first, jobs[0]) {
		return jobs
	}
	outcomes := make([]Outcome, len(jobs))
	var running sync.WaitGroup
	for i, j := range jobs {
		view := r.newWorker(first.instance.View())
		running.Go(func() { outcomes[i], _ = r.attempt(ctx, view, j) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil
	}
	disturbed := slices.ContainsFunc(outcomes, func(found Outcome) bool { return found.damaged() || found.cutShort() })
	if disturbed && r.launched() {
		first.instance.Stop()
		return jobs
	}
	blameFirst(outcomes)
	for _, found := range outcomes {
		if disturbed || stands(found) {
			r.record(found)
		} else {
			alone = append(alone, found.Job)
		}
	}
	return alone
}
