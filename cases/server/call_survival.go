package server

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// maxCrashCalls is the budget of calls, and so of restarts, for confirming and shrinking all crashes.
	maxCrashCalls, maxCrashCallsEach = 24, 8
	// earlierSuspects is how many calls before an exit may have caused it, since a process can die after it has answered.
	earlierSuspects = 2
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
	tools, budget := allCalls(t), maxCrashCalls
	replayed := false
	judgeTools(t, tools, "succeeded", func(tool *triedTool) bool {
		t.Each(len(tool.attempts), func(i int) {
			a, doubt := tool.attempts[i], ""
			// A server that cannot be restarted blocks call/hang, so its hang is told here.
			down := a.crashed() || a.health.Damaged() && !t.Instance().Restartable()
			if down {
				calls := min(budget, maxCrashCallsEach)
				budget -= calls
				var confirmed bool
				if a, confirmed = tool.confirmCrash(t, i, &calls); confirmed && !replayed {
					replayed = true
					tool.replay(t, a)
				} else if !confirmed && calls > 0 && t.Instance().Restartable() {
					doubt = "; that call alone did not end a new process, so an earlier one may be to blame"
				}
				budget += calls
				a.recall(t)
			}
			t.Require(down).To(BeFalse(), "%s: %s%s", a.subject(), a.health.Detail, doubt)
		})
		return tool.succeeded()
	})
}

// confirmCrash returns the simplest call that ends a new process, or else the one after which the exit was seen.
func (tool *triedTool) confirmCrash(t *harness.T, index int, calls *int) (crash toolAttempt, confirmed bool) {
	for _, suspect := range slices.Backward(tool.attempts[max(index-earlierSuspects, 0) : index+1]) {
		if *calls == 0 || !t.Instance().Restartable() {
			break
		}
		*calls--
		if t.Instance().Running() != nil {
			t.Server().Stop()
		}
		again, _ := tool.attempt(t, suspect.input)
		if again.exited() {
			return tool.shrink(t, again, calls, toolAttempt.exited), true
		}
		if !again.health.Damaged() {
			t.Pause(t.Quiet())
			if again.health = t.Server().Examine(); again.exited() {
				return again, true
			}
		}
	}
	return tool.attempts[index], false
}

// replay ends the process in this case, so that the result has the aftermath and the wire log of the crash.
func (tool *triedTool) replay(t *harness.T, crash toolAttempt) {
	tool.send(t, crash.input)
	t.Instance().ExitsSoon()
	t.Instance().Checkup()
}
