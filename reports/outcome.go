package reports

import (
	"slices"
)

const (
	partialNotice  = "The run was interrupted. These results are partial: cases that had not finished are missing."
	unjudgedNotice = "Nothing was judged: no case passed, warned or failed, so this is not a pass."
	downNotice     = "Cases were blocked because the target was down, and no baseline accepts that. " +
		"Fix or --skip what brought it down, or let mcp-conform launch and restart it."
)

// outcomeWords is by exit code.
var outcomeWords = [...]string{"Passed", "Failed", "Incomplete"}

// ExitCode is 2 for a run that was interrupted, could not reach or lock a target, judged nothing or met a fault of the
// harness, 1 for a failure outside the baseline, a stale baseline entry or a change since the lock, and 0 otherwise.
// With strict, and in a report that is Strict, a warning is a failure. With FailOn, the severity decides.
func (r *Report) ExitCode(strict bool) int {
	unreachable := slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Unreachable != "" })
	switch {
	case r.Partial || unreachable || !r.Judged() || len(r.lockGaps()) > 0 ||
		r.has(func(result *Result) bool { return result.Verdict == Error }):
		return 2
	case len(r.Stale) > 0 || r.has(func(result *Result) bool { return result.failsRun(r.gate(strict)) }) ||
		slices.ContainsFunc(r.changes(), func(c Change) bool { return c.fails(r.gate(strict)) }):
		return 1
	}
	return 0
}

// Judged reports whether any case passed, warned or failed.
func (r *Report) Judged() bool {
	return r.has(func(result *Result) bool { return slices.Contains([]Verdict{Pass, Warn, Fail}, result.Verdict) })
}

// whole reports whether it has the result of every selected case.
func (r *Report) whole() bool { return !r.Partial && r.Shard == "" && r.Extract == "" }

func (r *Report) has(such func(*Result) bool) bool {
	for _, target := range r.Targets {
		for i := range target.Results {
			if such(&target.Results[i]) {
				return true
			}
		}
	}
	return false
}

// notices says what a reader must know of the run as a whole.
func (r *Report) notices() (all []string) {
	if r.Partial {
		all = append(all, partialNotice)
	}
	if !r.Judged() {
		all = append(all, unjudgedNotice)
	}
	if r.has((*Result).down) {
		all = append(all, downNotice)
	}
	return append(all, r.lockGaps()...)
}

// down reports whether the case was kept from running by a target that had stopped serving.
func (r *Result) down() bool { return r.Verdict == Blocked && (r.TargetDown || r.BlockedBy != "") }
