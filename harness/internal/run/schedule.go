package run

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

func (r *runner) schedule(ctx context.Context, jobs []Job) {
	// By revision, so that a stdio process seldom has to be replaced.
	jobs = slices.SortedStableFunc(slices.Values(jobs), func(x, y Job) int { return cmp.Compare(y.Revision, x.Revision) })
	of := func(weights ...Weight) []Job { return ofWeight(jobs, weights...) }
	for _, j := range jobs {
		if j.Skip != "" {
			r.record(notRun(j, verdict.NotApplicable, j.Skip))
		}
	}
	r.runSeries(ctx, of(Step, Cleanup))
	switch alone := of(Light, Ignorable, Relaunching, Waiting, WaitingAlone, Heavy); {
	case r.Caller != nil:
		r.runOnRequest(ctx, slices.Concat(alone, of(Sharing)))
	case len(alone) > 1 && r.runsSideBySide(ctx, alone[0]):
		r.runOnCopies(ctx, of(Sharing), of(Waiting, WaitingAlone), slices.Concat(of(Light, Ignorable, Relaunching), of(Heavy)))
	default:
		r.runOnOneCopy(ctx, jobs)
	}
}

// runOnOneCopy takes the cheap jobs first, so that most findings come early.
func (r *runner) runOnOneCopy(ctx context.Context, jobs []Job) {
	r.runSharing(ctx, ofWeight(jobs, Sharing))
	for _, part := range byRevision(jobs) {
		r.runInTurn(ctx, ofWeight(part, Light))
		r.runInOneSilence(ctx, ofWeight(part, Ignorable))
		r.runInTurn(ctx, ofWeight(part, Relaunching))
	}
	heavy, waiting, waitingAlone := ofWeight(jobs, Heavy), ofWeight(jobs, Waiting), ofWeight(jobs, WaitingAlone)
	// Load comes last on an attached target, which it may end for good. Elsewhere it comes before the long waits, on a
	// process of its own, so that neither meets what the others have used up.
	if r.launched() && len(heavy) > 0 && len(waiting) > 0 {
		r.First.RequireRestart()
		r.runInTurn(ctx, heavy)
		r.First.RequireRestart()
		heavy = nil
	}
	r.runInTurn(ctx, slices.Concat(r.overlap(ctx, waiting, func(Outcome) bool { return true }), waitingAlone, heavy))
}

// ofWeight returns the jobs of those weights that apply.
func ofWeight(jobs []Job, weights ...Weight) []Job {
	return slices.DeleteFunc(slices.Clone(jobs),
		func(j Job) bool { return j.Skip != "" || !slices.Contains(weights, j.Weight) })
}

// byRevision splits jobs that are sorted by it.
func byRevision(jobs []Job) (parts [][]Job) {
	for i, j := range jobs {
		if i == 0 || j.Revision != jobs[i-1].Revision {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], j)
	}
	return parts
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
	r.addWorkers(r.Copies + min(len(waiting), r.WaitingCopies))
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
