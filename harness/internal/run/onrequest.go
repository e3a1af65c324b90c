package run

import (
	"context"

	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// runOnRequest runs each job when the target asks for it, until none is left or the target has gone silent.
// A job that the target gave up stays due, unless it passed all the same.
func (r *runner) runOnRequest(ctx context.Context, jobs []Job) {
	due, withdrawn := map[string]Job{}, map[string]Outcome{}
	for _, j := range jobs {
		due[j.Case] = j
	}
	r.Caller.Begin()
	for len(due) > 0 && ctx.Err() == nil {
		caseID, called := r.Caller.Next(func(caseID string) bool { return due[caseID].Case != "" })
		if !called {
			break
		}
		found, _ := r.attempt(ctx, r.workers[0], due[caseID])
		found.Facts.Withdrawn = r.Caller.GaveUp()
		if found.Facts.Withdrawn && found.verdict() == reports.Blocked || ctx.Err() != nil {
			withdrawn[caseID] = found
			continue
		}
		delete(due, caseID)
		r.record(found)
	}
	notCalled := r.Caller.Finish()
	for caseID, j := range due {
		found, called := withdrawn[caseID]
		if !called {
			j.Skip = notCalled
			found = notRun(j, verdict.NotApplicable, notCalled)
		}
		if ctx.Err() == nil {
			r.record(found)
		}
	}
}
