package server

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// maxCrashTrials is the budget of trials, each of which may cost a restart, for confirming and shrinking all crashes.
	maxCrashTrials, maxCrashTrialsEach = 24, 8
	// maxSuspects is how many calls before an exit are searched for its cause, by halves and within one crash's trials.
	maxSuspects = 32
	// hangFactor is how many times longer than a plain call the wait must have been.
	hangFactor, hangFactorOfLong = 5, 25
)

var callSurvivalCases = []harness.Case{
	{
		ID:    "call/crash",
		Title: "No valid argument of an allowed tool ends the process",
		Fix:   "catch every error of the handler, also in callbacks and promises that outlive it, and answer with isError",
		Needs: needs{Called: true, Once: true},
		Run:   survivesCalls,
	},
	{
		ID:    "call/hang",
		Title: "No valid argument leaves a call of an allowed tool unanswered",
		Fix:   "answer on every path through the handler, and bound the time that it spends on one value",
		Needs: needs{Called: true, Once: true},
		Run: func(t *harness.T) {
			judgeTools(t, allCalls(t), "succeeded", func(tool *triedTool) bool {
				for _, a := range tool.attempts {
					hung := tool.hungOn(t, a)
					wedged := (a.outcome != message.Silent || a.isFirst()) && a.health.Aftermath == reports.Unresponsive &&
						!a.crashed()
					if hung || wedged {
						a.recall(t)
					}
					t.Require(hung).To(BeFalse(), "%s: %s, though a call without that value is answered in good time%s",
						a.subject(), a.said, afterSemicolon(a.health.Detail))
					t.Require(wedged).To(BeFalse(), "%s: %s, and then %s", a.subject(), a.said, a.health.Detail)
				}
				return tool.succeeded()
			})
			for _, tool := range allCalls(t) {
				if i := slices.IndexFunc(tool.attempts, func(a toolAttempt) bool { return a.outcome == message.Silent }); i >= 0 {
					t.Skip("%s: %s; that may be slow work, so pass a longer --timeout", tool.attempts[i].subject(),
						tool.attempts[i].said)
				}
			}
		},
	},
}

// hungOn takes silence for a hang only if the input gives a correct tool no reason to take that long.
func (tool *triedTool) hungOn(t *harness.T, a toolAttempt) bool {
	factor := time.Duration(hangFactor)
	if a.input.Long() {
		factor = hangFactorOfLong
	}
	// Good arguments may be the only ones in a cache.
	slow := keep(tool.attempts, func(other toolAttempt) bool {
		return other.input.Place() == a.input.Place() && !other.input.MayWait && hangFactor*other.took >= t.Timeout()
	})
	return a.outcome == message.Silent && !a.exited() && !a.input.MayWait && !a.isFirst() &&
		factor*tool.plain.took < t.Timeout() && len(slow) < 2
}

func afterSemicolon(text string) string {
	if text == "" {
		return ""
	}
	return "; " + text
}

// crashed also holds for a server that the harness has not launched, and that has dropped the call and serves no more.
func (a toolAttempt) crashed() bool {
	return a.exited() || a.health.Damaged() && a.outcome == message.Closed
}

func survivesCalls(t *harness.T) {
	tools, budget := allCalls(t), maxCrashTrials
	replayed := false
	judgeTools(t, tools, "succeeded", func(tool *triedTool) bool {
		t.Each(len(tool.attempts), func(i int) {
			a, doubt := tool.attempts[i], ""
			// A server that cannot be restarted blocks call/hang, so its hang is told here.
			down := a.crashed() || a.health.Damaged() && !t.Instance().Restartable()
			if down {
				trials := min(budget, maxCrashTrialsEach)
				budget -= trials
				var confirmed bool
				if a, confirmed = tool.confirmCrash(t, i, &trials); confirmed && !replayed {
					replayed = true
					tool.replay(t, a)
				} else if !confirmed && trials > 0 && t.Instance().Restartable() {
					doubt = "; that call alone did not end a new process, so an earlier one may be to blame"
				}
				budget += trials
				a.recall(t)
			}
			t.Require(down).To(BeFalse(), "%s: %s%s", a.subject(), a.health.Detail, doubt)
		})
		return tool.succeeded()
	})
}

// confirmCrash returns the simplest call that ends a new process, or else the one after which the exit was seen.
func (tool *triedTool) confirmCrash(t *harness.T, index int, trials *int) (crash toolAttempt, confirmed bool) {
	if !t.Instance().Restartable() {
		return tool.attempts[index], false
	}
	if crash, confirmed = tool.endsNewProcess(t, tool.attempts[index:index+1], trials); confirmed {
		return tool.shrink(t, crash, trials, func(next *toolAttempt) bool {
			// Without the wait, a late exit would be blamed on the next input.
			next.settle(t)
			return next.exited()
		}), true
	}
	suspects := tool.suspectsBefore(index, asclient.MaxCalls-t.Server().CallsOf(tool.name)-maxCrashTrialsEach)
	for len(suspects) > 1 {
		earlier, later := suspects[:len(suspects)/2], suspects[len(suspects)/2:]
		suspects = earlier
		if _, ended := tool.endsNewProcess(t, later, trials); ended {
			suspects = later
		}
	}
	if crash, confirmed = tool.endsNewProcess(t, suspects, trials); confirmed {
		return crash, true
	}
	return tool.attempts[index], false
}

// suspectsBefore returns the last calls that the same process had answered, since it can die well after an answer.
func (tool *triedTool) suspectsBefore(index, callsLeft int) []toolAttempt {
	first := index
	for first > 0 && index-first < min(maxSuspects, callsLeft) && tool.attempts[first-1].answered() {
		first--
	}
	return tool.attempts[first:index]
}

// endsNewProcess repeats calls on a process that has had no others, and returns the last that it made.
func (tool *triedTool) endsNewProcess(t *harness.T, calls []toolAttempt, trials *int) (last toolAttempt, ended bool) {
	if *trials == 0 || len(calls) == 0 {
		return last, false
	}
	*trials--
	if t.Instance().Running() != nil {
		t.Server().Stop()
	}
	for _, call := range calls {
		if last, _ = tool.attempt(t, call.input); last.health.Damaged() {
			break
		}
	}
	last.settle(t)
	return last, last.exited()
}

// settle gives a process that has survived the call the time to die of it.
func (a *toolAttempt) settle(t *harness.T) {
	if !a.health.Damaged() {
		t.Pause(t.Quiet())
		a.health = t.Server().Examine()
	}
}

// replay ends the process in this case, so that the result has the aftermath and the wire log of the crash.
func (tool *triedTool) replay(t *harness.T, crash toolAttempt) {
	tool.send(t, crash.input)
	t.Instance().ExitsSoon()
	t.Instance().Checkup()
}
