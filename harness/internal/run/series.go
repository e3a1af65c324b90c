package run

import (
	"context"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// interruptGrace lets a step that is under way get its answer, from which the clean-up may learn what to remove.
const interruptGrace = 2 * time.Second

// runSeries runs the steps of each revision, and then their clean-up. They have side effects, so none runs twice.
func (r *runner) runSeries(ctx context.Context, jobs []Job) {
	for _, series := range byRevision(jobs) {
		if ctx.Err() == nil {
			r.runOneSeries(ctx, r.workers[0], series)
		}
	}
}

func (r *runner) runOneSeries(ctx context.Context, w *worker, jobs []Job) {
	untilHurried, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	graced, endGrace := context.WithCancel(untilHurried)
	defer endGrace()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, endGrace) })()
	go func() {
		select {
		case <-target.Hurried():
			cancel()
		case <-untilHurried.Done():
		}
	}()

	steps := slices.DeleteFunc(slices.Clone(jobs), func(j Job) bool { return j.Weight == Cleanup })
	r.runSteps(ctx, graced, w, steps)
	r.runCleanup(untilHurried, w, jobs[len(steps):])
	r.endKeptSession(untilHurried, w, jobs[0])
}

// runSteps begins no step once ctx has ended. The steps stop with the process or session that holds what they did.
func (r *runner) runSteps(ctx, graced context.Context, w *worker, steps []Job) {
	defer func() { w.mustLast = false }()
	reason, culprit := r.blame.blockage()
	for _, j := range steps {
		if ctx.Err() != nil {
			return
		}
		if reason != "" {
			r.record(blocked(j, reason, culprit))
			continue
		}
		found, _ := r.attempt(graced, w, j)
		if graced.Err() != nil {
			w.instance.RequireRestart() // It may be stuck in the step.
			return
		}
		r.record(found)
		w.mustLast = true
		if found.damaged() || found.cutShort() || found.Facts.Ending == verdict.NotBegun ||
			found.Facts.Health.Aftermath == reports.ConnectionLost {
			reason, culprit = "not sent, since the session of the steps ended with "+j.Case, j.Case
		}
	}
}

// runCleanup gives each step its turn, on a new process or session if the last is gone.
func (r *runner) runCleanup(ctx context.Context, w *worker, steps []Job) {
	var down *Outcome
	for _, j := range steps {
		if ctx.Err() != nil {
			return
		}
		if down != nil {
			r.record(blocked(j, down.Facts.Reason, down.BlockedBy))
			continue
		}
		found, _ := r.attempt(ctx, w, j)
		if found.Facts.Ending == verdict.NotBegun {
			// Only the control request has been sent, perhaps in a session that the server has dropped.
			if found, _ = r.attempt(ctx, w, j); found.Facts.Ending == verdict.NotBegun {
				down = &found
			}
		}
		if ctx.Err() == nil {
			r.record(found)
		}
	}
}
