package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxFalseStarts is how many new processes in a row may fail their control request before the run gives up.
const maxFalseStarts = 3

// runJob blames a case for damage only if it also does that damage to a process that has seen no other case.
func (b *bench) runJob(ctx context.Context, l *lane, j job) outcome {
	if reason := b.blockage(); reason != "" || ctx.Err() != nil {
		return b.blocked(j, reason, b.lastCulprit())
	}
	first, unsure := b.attempt(ctx, l, j)
	if !unsure || ctx.Err() != nil {
		return first
	}
	second, _ := b.attempt(ctx, l, j)
	if first.damaged() && !second.damaged() {
		b.monitor.note(watched{Stability, j.revision}, breach{
			text: fmt.Sprintf("in a process that had seen other cases, but not in a new one: %s", first.Observed), caseID: j.ID, order: j.order})
	}
	return second
}

// attempt reports as unsure damage to a process that earlier cases have used.
func (b *bench) attempt(ctx context.Context, l *lane, j job) (found outcome, unsure bool) {
	t := b.newT(ctx, l, j)
	defer func() {
		if t.endSessions(); t.budget.cancel != nil {
			t.budget.cancel(nil)
		}
		if cause := wire.ShortageSince(t.log.started); cause != "" {
			found, unsure, l.spent = found.spoiled(cause), false, b.Target.Launched()
		}
	}()
	l.peak = 0
	var failure error
	if t.guard(func() { failure = t.prepare() }); failure != nil {
		l.logStderr(t)
		found = b.blocked(j, failure.Error(), b.falseStart(failure))
		found.Transcript, l.damaged = t.log.snapshot(), true
		return found, false
	}
	reused := l.previous.ID != ""
	b.mu.Lock()
	b.falseStarts = 0
	b.mu.Unlock()
	if l.instance != nil && t.Process() != nil {
		b.Target.Supervisor.MarkIdle(t.Process())
	}
	whole := t.verdict != "" || ctx.Err() != nil || t.runWithinBudget(t.runCase)
	for _, cleanup := range slices.Backward(t.cleanups) {
		t.guard(cleanup)
	}
	// A target that is still working through the input of a case that was cut short would seem to hang.
	if l.instance != nil && ctx.Err() == nil && (whole || t.Process() != nil && t.Process().Ending() != "") {
		t.guard(t.finalCheckup)
	}
	l.logStderr(t)
	l.previous, found = j, t.outcome()
	if found.cutShort = !whole || t.excess() != ""; found.cutShort {
		t.Spend()
	}
	unsure = t.health.Damaged() && !t.exitAllowed || t.excess() != ""
	return found, unsure && reused && t.restarts == 0 && b.Target.Launched()
}

// prepare gets the lane to serve a control request, on a new instance if the present one will not.
func (t *T) prepare() error {
	l := t.lane
	overBudget := l.instance != nil && t.Process() != nil && t.Process().Excess() != ""
	if l.spent || overBudget || l.damaged && t.bench.Target.Launched() || l.stream != nil && l.stream.revision != t.revision {
		l.stop()
	}
	if l.instance != nil && l.instance.Process != nil {
		l.stderrMark = l.instance.Process.StderrOffset()
	}
	err := t.bench.part.control(t)
	if previous := l.previous; err != nil && previous.ID != "" && t.bench.Target.Launched() && !l.shared {
		t.bench.monitor.note(watched{Stability, previous.revision}, breach{
			text: fmt.Sprintf("the %s seemed well, and then %v", t.bench.Role, err), caseID: previous.ID, order: previous.order})
		l.damaged = true
		err = t.bench.part.control(t)
	}
	t.restarts = 0
	return err
}

func (t *T) runCase() {
	if tuned := t.job.Needs.Tuned; len(tuned.IDs()) > 0 && !t.Tune(tuned) {
		t.Skip("the server did not confirm the small limits %v; see docs/fixtures.md", tuned.IDs())
	}
	t.job.Run(t)
}

func (t *T) finalCheckup() {
	switch {
	case !t.exitAllowed:
		t.Checkup()
	case t.Process().Ending() != "" && !t.health.Damaged():
		t.health.Aftermath = reports.Exited
	default:
		t.exitAllowed = !t.health.Damaged()
	}
}

func (t *T) outcome() outcome {
	switch undecided := t.verdict == "" || t.verdict == reports.Skip; {
	case t.excess() != "" && t.verdict != reports.Fail && t.verdict != reports.Error:
		t.judge(reports.Warn, "no bound found: the case was stopped, as "+t.excess())
		t.noteFault(t.observed)
	case t.outOfTime && undecided:
		t.judge(reports.Skip, fmt.Sprintf("the case ran out of its time, %s; pass a longer --patience", t.budget.allowed))
	case t.listGap != "" && undecided:
		t.judge(reports.Blocked, "only a part of a list could be judged: "+t.listGap)
	}
	if t.verdict == "" && len(t.assertions) == 0 && t.job.Watches == 0 && !t.health.Damaged() {
		t.judge(reports.Error, "the case asserted nothing")
	}
	if t.verdict == "" {
		if t.last != nil {
			t.observed = cmp.Or(t.observed, t.last.Brief())
		}
		t.judge(reports.Pass, t.observed)
	}
	result := t.bench.blank(t.job)
	result.Verdict, result.Aftermath, result.Observed = t.verdict, t.health.Aftermath, t.observed
	result.Sent, result.Expected = t.sent, cmp.Or(t.expected, result.Expected)
	result.DurationMs, result.PeakMemoryBytes = time.Since(t.log.started).Milliseconds(), t.lane.peakMemory()
	result.Transcript, result.Figures, result.Tools = t.log.snapshot(), t.figures, t.tools
	switch {
	case t.verdict == reports.Error:
	case t.health.Damaged() && !t.exitAllowed:
		// A crash is never a refusal.
		result.Verdict, result.Stderr = reports.Fail, t.exitStderr
		if t.verdict == reports.Skip || t.observed == "" {
			result.Observed = t.health.Detail
		} else if !strings.Contains(t.observed, t.health.Detail) {
			result.Observed += "; " + t.health.Detail
		}
	case t.verdict != reports.Pass && t.last != nil && t.last.throttled() && t.job.Needs.Load&Flood == 0:
		result.Verdict, result.Observed = reports.Blocked, "the server limited the rate of the harness: "+t.last.String()
	}
	if result.Verdict == reports.Pass || result.Verdict == reports.Warn || result.Verdict == reports.Fail {
		result.Checks = max(1, len(t.assertions))
	}
	if result.Verdict == reports.Warn || result.Verdict == reports.Fail {
		// The finding that the result shows comes first, as damage may have added to it.
		others := slices.DeleteFunc(t.faults, func(fault string) bool { return fault == t.observed })
		result = withFaults(result, append([]string{result.Observed}, others...))
	}
	return outcome{Result: result, measured: t.measured}
}

// spoiled turns an outcome into an error of the harness, which lacked something while the case ran.
func (o outcome) spoiled(cause string) outcome {
	o.Verdict, o.Observed = reports.Error, shortageText(cause)
	o.Aftermath, o.Faults, o.Stderr, o.BlockedBy, o.TargetDown, o.Checks = "", nil, "", "", false, 0
	return outcome{Result: o.Result}
}

func (o outcome) damaged() bool { return Health{Aftermath: o.Aftermath}.Damaged() }

func (b *bench) blank(j job) reports.Result {
	result := reports.Result{Case: j.ID, Title: j.Title, Kind: j.Kind(), Transport: string(b.transport),
		Revision: string(j.revision), Expected: j.Title, Fix: j.Fix, Reproduce: b.rerun(j.revision, j.ID)}
	for _, row := range j.Rows {
		result.Rows = append(result.Rows, string(row))
	}
	if clause := j.Clause; clause != nil {
		result.Clause = &reports.Clause{Level: string(clause.Level), Text: clause.Text, URL: clause.URL(j.revision)}
	}
	return result
}

func (b *bench) rerun(revision Revision, caseIDs ...string) string {
	if b.Rerun == nil {
		return ""
	}
	return b.Rerun(caseIDs, revision)
}

func (b *bench) skipped(j job) outcome {
	result := b.blank(j)
	result.Verdict, result.Observed = reports.Skip, j.skip
	return outcome{Result: result}
}

func (b *bench) blocked(j job, reason, culprit string) outcome {
	result := b.blank(j)
	result.Verdict, result.Observed, result.BlockedBy = reports.Blocked, excerpt(reason, longExcerpt), culprit
	result.TargetDown = true
	return outcome{Result: result}
}

func (b *bench) blockage() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.down
}

func (b *bench) lastCulprit() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.culprit
}

// falseStart notes a failed control request, and returns the case to blame. Giving up in good time
// keeps a stuck server from costing one timeout for each case.
func (b *bench) falseStart(failure error) (culprit string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.falseStarts++; b.falseStarts >= maxFalseStarts || b.culprit != "" && !b.Target.Launched() {
		b.down = failure.Error()
	}
	return b.culprit
}

// chargeBreaches turns what the monitor saw into findings of the cases that watch its rules.
func (b *bench) chargeBreaches(jobs []job) {
	for _, j := range jobs {
		breaches := b.monitor.found(watched{j.Watches, j.revision})
		result, ran := b.outcomes[j.order]
		if len(breaches) == 0 || !ran || result.Verdict != reports.Pass && (result.Verdict != reports.Blocked || result.TargetDown) {
			continue
		}
		var faults, causes []string
		for _, found := range breaches {
			faults = append(faults, excerpt(found.text, longExcerpt))
			if found.caseID != "" && found.caseID != j.ID && !slices.Contains(causes, found.caseID) {
				causes = append(causes, found.caseID)
			}
		}
		first := breaches[0]
		result.Verdict, result.Observed, result.Sent = j.missVerdict(), faults[0], "ordinary requests"
		result.Checks, result.Reproduce = max(result.Checks, 1), b.rerun(j.revision, append([]string{j.ID}, causes...)...)
		if first.caseID != "" && first.caseID != j.ID {
			result.Sent, result.Transcript = "the traffic of "+first.caseID, slices.Clone(b.outcomes[first.order].Transcript)
		}
		result.Result = withFaults(result.Result, faults)
		if cause := wire.ShortageSince(b.started); cause != "" && j.Watches == Stability {
			result = result.spoiled(cause)
		}
		b.outcomes[j.order] = result
	}
}
