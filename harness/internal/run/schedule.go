package run

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// maxWaitingCopies bounds the further copies of a target that are started for cases that only wait.
const maxWaitingCopies = 8

func (r *runner) schedule(ctx context.Context, jobs []Job) {
	// By revision, so that a stdio process seldom has to be replaced.
	jobs = slices.SortedStableFunc(slices.Values(jobs), func(x, y Job) int { return cmp.Compare(y.Revision, x.Revision) })
	of := func(weights ...Weight) []Job {
		return slices.DeleteFunc(slices.Clone(jobs),
			func(j Job) bool { return j.Skip != "" || !slices.Contains(weights, j.Weight) })
	}
	for _, j := range jobs {
		if j.Skip != "" {
			r.record(notRun(j, verdict.NotApplicable, j.Skip))
		}
	}
	r.runSeries(ctx, of(Step, Cleanup))
	switch alone := of(Light, Waiting, WaitingAlone, Heavy); {
	case r.Caller != nil:
		r.runOnRequest(ctx, slices.Concat(alone, of(Sharing)))
	case len(alone) > 1 && r.runsSideBySide(ctx, alone[0]):
		r.runOnCopies(ctx, of(Sharing), of(Waiting, WaitingAlone), slices.Concat(of(Heavy), of(Light)))
	default:
		// The riskiest cases come last, as an attached target cannot be restarted.
		r.runSharing(ctx, of(Sharing))
		r.runInTurn(ctx, of(Light))
		r.runInTurn(ctx, slices.Concat(r.overlap(ctx, of(Waiting), func(Outcome) bool { return true }), of(WaitingAlone)))
		r.runInTurn(ctx, of(Heavy))
	}
}

// runsSideBySide tries two copies at once. A server that holds a lock or a fixed port of its own cannot do that.
func (r *runner) runsSideBySide(ctx context.Context, like Job) bool {
	if r.Copies < 2 || !r.First.Target().Replicable() {
		return false
	}
	r.addWorkers(2)
	if r.serves(ctx, r.workers[0], like) && r.serves(ctx, r.workers[1], like) && r.serves(ctx, r.workers[0], like) {
		return true
	}
	r.stopAll()
	return false
}

func (r *runner) addWorkers(total int) {
	for len(r.workers) < total {
		r.workers = append(r.workers, r.newWorker(r.First.Launcher().NewInstance()))
	}
}

func (r *runner) runOnCopies(ctx context.Context, sharing, waiting, others []Job) {
	r.addWorkers(r.Copies + min(len(waiting), maxWaitingCopies))
	queue := queueOf(others)
	var running sync.WaitGroup
	running.Go(func() { r.drain(ctx, r.workers[r.Copies:], queueOf(waiting)) })
	running.Go(func() { r.drain(ctx, r.workers[1:r.Copies], queue) })
	r.runSharing(ctx, sharing)
	r.drain(ctx, r.workers[:1], queue)
	running.Wait()
}

// runInTurn runs one job at a time on the first copy of the target.
func (r *runner) runInTurn(ctx context.Context, jobs []Job) {
	r.drain(ctx, r.workers[:1], queueOf(jobs))
}

func queueOf(jobs []Job) <-chan Job {
	queue := make(chan Job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	return queue
}

func (r *runner) drain(ctx context.Context, workers []*worker, queue <-chan Job) {
	var running sync.WaitGroup
	for _, w := range workers {
		running.Go(func() {
			for j := range queue {
				if found := r.runJob(ctx, w, j); ctx.Err() == nil {
					r.record(found)
				}
			}
		})
	}
	running.Wait()
}
