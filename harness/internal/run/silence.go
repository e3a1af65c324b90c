package run

import (
	"context"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// runInOneSilence has the jobs share a quiet period. If anything disturbs it, each runs again with its own.
func (r *runner) runInOneSilence(ctx context.Context, jobs []Job) {
	// Only a target that can be restarted can be tried again after damage.
	if len(jobs) < 2 || !r.launched() {
		r.runInTurn(ctx, jobs)
		return
	}
	w, silence := r.workers[0], &trial.Silence{}
	var held []Outcome
	calm := true
	for ; len(jobs) > 0 && calm && ctx.Err() == nil; jobs = jobs[1:] {
		j := jobs[0]
		j.silence = silence
		if found := r.runJob(ctx, w, j); silence.Begun() {
			held, calm = append(held, found), !silence.Broken() && found.undisturbed() && !w.instance.NeedsRestart()
		} else if ctx.Err() == nil {
			r.record(found)
		}
	}
	if len(held) == 0 || ctx.Err() != nil {
		return
	}
	last := held[len(held)-1]
	if !w.instance.Damaged() && !w.instance.NeedsRestart() {
		// Late answers must not reach other cases, so a broken silence is sat out too.
		last = r.sitOut(ctx, w, last.Job)
	}
	if calm && !silence.Broken() && last.undisturbed() && ctx.Err() == nil {
		for _, found := range held {
			r.record(found)
		}
		return
	}
	r.runAgain(ctx, w, held, last)
	r.runInTurn(ctx, jobs)
}

// sitOut lets the quiet period of the last job pass, and probes the target.
func (r *runner) sitOut(ctx context.Context, w *worker, last Job) Outcome {
	t, a, end := r.open(ctx, w, Job{Revision: last.Revision, Latency: last.Latency, silence: last.silence})
	if r.control(w, t, a) != nil {
		last.silence.Break()
	}
	t.Guard(func() {
		t.Pause(t.SharedQuiet())
		w.instance.FinalCheckup()
	})
	found := gather(last, t, w.instance, 0)
	end()
	r.endKeptSession(ctx, w, last)
	return found
}

// runAgain begins with the latest job, which is the likeliest to have done any damage, while the process is new.
func (r *runner) runAgain(ctx context.Context, w *worker, void []Outcome, last Outcome) {
	r.endKeptSession(ctx, w, last.Job)
	unexplained := last.damaged()
	for _, earlier := range slices.Backward(void) {
		j := earlier.Job
		j.silence, j.hungBefore = nil, earlier.hung()
		found := r.runJob(ctx, w, j)
		if ctx.Err() != nil {
			return
		}
		r.record(found)
		unexplained = unexplained && !found.damaged()
	}
	if unexplained {
		r.noteInstability(last.Job, notInANewProcess+verdict.Judge(last.Facts).Observed)
	}
}
