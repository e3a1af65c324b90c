package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const notInANewProcess = "in a process that had seen other cases, but not in a new one: "

// worker takes one job at a time on one copy of the target.
type worker struct {
	instance *instance.Instance
	begin    func(*trial.Trial, Job) Attempt
	// previous is the last job that the present process has seen, or the zero Job.
	previous Job
	// mustLast is set while the next job builds on what the present process holds.
	mustLast bool
	// wasWell is set if the last attempt has ended with a probe that found nothing wrong.
	wasWell bool
}

func (r *runner) newWorker(on *instance.Instance) *worker {
	w := &worker{instance: on, begin: r.Role(on)}
	on.OnStop(func() { w.previous = Job{} })
	return w
}

// runJob blames a case for damage only if it also does that damage to a process that has seen no other case.
func (r *runner) runJob(ctx context.Context, w *worker, j Job) Outcome {
	if reason, culprit := r.blame.blockage(); reason != "" || ctx.Err() != nil {
		return blocked(j, reason, culprit)
	}
	first, unsure := r.attempt(ctx, w, j)
	if first.uncontrolled && first.verdict() != reports.Pass && !r.serves(ctx, w, j) {
		first, unsure = r.attempt(ctx, w, j)
	}
	if j.silence.Begun() {
		return first // It is not known yet whose input has done what.
	}
	if !unsure {
		if !first.shakenByRateLimit() {
			return first
		}
		first.waitOutRateLimit(ctx)
	}
	if ctx.Err() != nil {
		return first
	}
	j.silence, j.hungBefore = nil, first.hung()
	second, _ := r.attempt(ctx, w, j)
	if first.damaged() && !second.damaged() {
		r.noteInstability(j, notInANewProcess+verdict.Judge(first.Facts).Observed)
	}
	return second
}

func (r *runner) noteInstability(after Job, text string) {
	r.Monitor.Tap(after.Revision, after.Case, after.Order).Report(monitor.Stability, "", text)
}

// open begins an attempt on a process that is fit for it. The function that it returns ends the attempt.
func (r *runner) open(ctx context.Context, w *worker, j Job) (t *trial.Trial, a Attempt, end func()) {
	if on := w.instance; on.NeedsRestart() || on.Damaged() && on.Restartable() {
		on.Stop()
	}
	t = trial.New(ctx, r.Terms, trial.Setting{Case: j.Case, Transport: r.Transport, Revision: j.Revision,
		Latency: j.Latency, Floods: j.Floods, Monitor: r.Monitor.Tap(j.Revision, j.Case, j.Order).Without(j.Provokes),
		Silence: j.silence, HungBefore: j.hungBefore})
	a = w.begin(t, j)
	ended := r.underWay.add(t)
	return t, a, func() {
		defer ended()
		t.Guard(a.Close)
		t.Close()
	}
}

// control gets the copy to serve a control request, on a new process if the present one will not.
func (r *runner) control(w *worker, t *trial.Trial, a Attempt) (err error) {
	w.wasWell = false
	t.Guard(func() {
		err = a.Control()
		if previous := w.previous; err != nil && previous.Case != "" && w.instance.Restartable() &&
			!t.Silence().Begun() {
			// A new process has not counted the requests so far.
			if !errors.As(err, new(instance.ThrottledError)) {
				r.noteInstability(previous, fmt.Sprintf("the %s seemed well, and then %v", r.Noun, err))
			}
			if w.instance.MarkDamaged(); !w.mustLast {
				err = a.Control()
			}
		}
	})
	w.instance.ResetRestarts()
	return err
}

// endKeptSession ends the session that an attempt has left for the next, with one that keeps none.
func (r *runner) endKeptSession(ctx context.Context, w *worker, like Job) {
	_, _, end := r.open(ctx, w, Job{Revision: like.Revision})
	end()
}

// serves reports whether the copy serves a control request.
func (r *runner) serves(ctx context.Context, w *worker, like Job) bool {
	t, a, end := r.open(ctx, w, Job{Revision: like.Revision, Latency: like.Latency})
	defer end()
	return r.control(w, t, a) == nil && ctx.Err() == nil && !stopped(t)
}

func stopped(t *trial.Trial) bool {
	facts := t.Facts()
	return facts.Ending != verdict.Finished || facts.Mistake != ""
}

// attempt reports as unsure what a process showed that earlier cases have used.
func (r *runner) attempt(ctx context.Context, w *worker, j Job) (found Outcome, unsure bool) {
	t, a, end := r.open(ctx, w, j)
	defer end()
	on := w.instance
	// A process would be started for the control request alone. If the job does not pass, that request follows it.
	uncontrolled := j.Weight == Relaunching && w.wasWell && on.Running() == nil
	var failure error
	if !uncontrolled {
		failure = r.control(w, t, a)
	}
	if failure != nil && j.silence.Begun() {
		j.silence.Break()
		t.Guard(on.FinalCheckup)
		return gather(j, t, on, 0), false
	}
	if failure != nil {
		on.LogStderr()
		on.MarkDamaged()
		found = blocked(j, failure.Error(), r.blame.falseStart(failure, r.launched()))
		found.Transcript = t.Log.Lines(0)
		return found, false
	}
	r.blame.started()
	reused, outOfTime := w.previous.Case != "", time.Duration(0)
	if !stopped(t) && ctx.Err() == nil {
		outOfTime = t.RunBody(r.caseTime(), a.Run)
	}
	t.RunCleanups()
	// A target that is still working through the input of a case that was cut short would seem to hang.
	if ctx.Err() == nil && t.Excess() == "" && (outOfTime == 0 || on.Exited()) {
		t.Guard(on.FinalCheckup)
	}
	on.LogStderr()
	w.previous, found = j, gather(j, t, on, outOfTime)
	w.wasWell, found.uncontrolled = found.undisturbed(), uncontrolled
	if found.cutShort() || found.Facts.Shortage != "" {
		on.RequireRestart()
	}
	unsure = found.Facts.Shortage == "" && (found.Facts.Damaged() || found.Facts.Excess != "")
	return found, unsure && reused && on.Restarts() == 0 && r.launched()
}

// caseTime is 0 where a person sets the pace.
func (r *runner) caseTime() time.Duration {
	if r.Caller != nil {
		return 0
	}
	return r.Terms.CaseTime()
}

// gather adds what the runner has seen to the facts that the case has recorded.
func gather(j Job, t *trial.Trial, on *instance.Instance, outOfTime time.Duration) Outcome {
	found := Outcome{Job: j, Facts: t.Facts(), Measurements: t.Measurements(),
		Duration: time.Since(t.Log.Started()), PeakMemory: on.PeakMemory(), heldUp: t.HeldUp()}
	facts := &found.Facts
	facts.Should, facts.Floods, facts.Watches = j.Should, j.Floods, j.Watches != 0
	facts.Health, found.Stderr = on.Health()
	facts.ExitAllowed, facts.Excess, facts.Shortage = on.ExitAllowed(), t.Excess(), wire.ShortageSince(t.Log.Started())
	if outOfTime > 0 {
		facts.OutOfTime = outOfTime.String()
	}
	found.Transcript = t.Log.Lines(verdict.Judge(*facts).LogLine)
	return found
}
