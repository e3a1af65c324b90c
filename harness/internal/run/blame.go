package run

import (
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxFalseStarts is how many new processes in a row may fail their control request before the run gives up.
const maxFalseStarts = 3

// blame knows whether any case can still run, and which one is to blame if not.
type blame struct {
	mu sync.Mutex
	// down says why no case can run any more, and culprit is the last case that did damage.
	down, culprit string
	falseStarts   int
}

func (b *blame) blockage() (reason, culprit string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.down, b.culprit
}

func (b *blame) note(found Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if found.damaged() && found.verdict() != reports.Pass {
		b.culprit = found.Case
	}
}

func (b *blame) started() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.falseStarts = 0
}

// falseStart notes a failed control request, and returns the case to blame. Giving up in good time
// keeps a stuck server from costing one timeout for each case.
func (b *blame) falseStart(failure error, restartable bool) (culprit string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.falseStarts++; b.falseStarts >= maxFalseStarts || b.culprit != "" && !restartable {
		b.down = failure.Error()
	}
	return b.culprit
}

// blameFirst makes one finding of damage that several cases saw, on a target that cannot be restarted.
func blameFirst(outcomes []Outcome) {
	first := slices.IndexFunc(outcomes, Outcome.damaged)
	for i, found := range outcomes {
		if i == first {
			outcomes[i].Facts.NotAlone = true
		} else if found.damaged() {
			outcomes[i] = blocked(found.Job, "the server stopped serving while this case waited", outcomes[first].Case)
		}
	}
}

// withBreaches adds what the monitor has seen to the outcome of a job that watches its rule, if that has run unharmed.
func (r *runner) withBreaches(j Job) (found Outcome, breached bool) {
	breaches := r.Monitor.Breaches(j.Watches, j.Revision)
	found, ran := r.outcomes[j.Order]
	if len(breaches) == 0 || !ran || found.Facts.Ending == verdict.NotBegun || found.Skip != "" || found.damaged() {
		return found, false
	}
	found.Facts.Findings = slices.Clone(found.Facts.Findings)
	for i, breach := range breaches {
		finding := verdict.Finding{Basis: verdict.Missed, Text: breach.Text, Sent: "ordinary requests"}
		// That case provokes errors, with requests that are far from ordinary.
		if j.Watches == monitor.Internals && breach.Case == j.Case {
			finding.Sent = "requests that are meant to draw errors"
		}
		if elsewhere := breach.Case != "" && breach.Case != j.Case; elsewhere {
			if finding.Sent = "the traffic of " + breach.Case; !slices.Contains(found.Evidence, breach.Case) {
				found.Evidence = append(found.Evidence, breach.Case)
			}
			if i == 0 {
				found.Transcript = slices.Clone(r.outcomes[breach.Order].Transcript)
				for line := range found.Transcript {
					found.Transcript[line].Deciding = false // It decided the other case.
				}
			}
		}
		found.Facts.Findings = append(found.Facts.Findings, finding)
	}
	if j.Watches == monitor.Stability {
		found.Facts.Shortage = wire.ShortageSince(r.Started)
	}
	return found, true
}

// tellOfBreaches follows each outcome, with the lock held.
func (r *runner) tellOfBreaches(latest Job) {
	if latest.Watches != 0 {
		r.unbreached = append(r.unbreached, latest)
	}
	r.unbreached = slices.DeleteFunc(r.unbreached, func(j Job) bool {
		found, breached := r.withBreaches(j)
		if breached {
			r.Found(found)
		}
		return breached
	})
}
