package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/run"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// result puts a case, the facts of its run and the verdict on them in the form of a report.
func (s *subject) result(step Step, found run.Outcome) reports.Result {
	c, facts, judged := step.Case, found.Facts, verdict.Judge(found.Facts)
	if facts.NoClause || !c.Clause.Binds(step.Revision) {
		c.Clause = nil
	}
	result := reports.Result{Case: c.ID, Title: c.Title, Kind: c.Kind(), Transport: string(s.transport()),
		Revision: string(step.Revision), Verdict: judged.Verdict, Sent: judged.Sent,
		Expected: cmp.Or(facts.Expected, c.Title),
		Observed: judged.Observed, Faults: judged.Faults, Symptom: judged.Symptom, Fix: cmp.Or(facts.Fix, c.Fix),
		DurationMs:      found.Duration.Milliseconds(),
		PeakMemoryBytes: found.PeakMemory, Figures: found.Figures, Tools: found.Tools, Transcript: found.Transcript}
	for _, row := range c.Rows {
		result.Rows = append(result.Rows, string(row))
	}
	if c.Clause != nil {
		result.Clause = &reports.Clause{Level: string(c.Clause.Level), Text: c.Clause.Text,
			URL: c.Clause.URL(step.Revision)}
		if c.Clause.Level == Must {
			result.Leniency = judged.Leniency
		}
	}
	if rerun := s.options.Rerun; rerun != nil {
		result.Reproduce = rerun(append([]string{c.ID}, found.Evidence...), step.Revision)
	}
	if facts.Shortage == "" {
		result.Aftermath, result.BlockedBy, result.TargetDown = facts.Health.Aftermath, found.BlockedBy,
			facts.Ending == verdict.NotBegun
	}
	if judged.Verdict == reports.Fail && facts.Damaged() {
		result.Stderr = found.Stderr
	} else if s.client != nil && (result.HasCause() || facts.Ending == verdict.DriverFault) {
		// A client often tells only its log what it has made of a message.
		result.Stderr = stderrIn(found.Transcript)
	}
	if judged.Verdict == reports.Pass || judged.Verdict == reports.Warn || judged.Verdict == reports.Fail {
		result.Checks = max(1, facts.Assertions)
	}
	return result
}

func stderrIn(transcript []reports.Line) string {
	var lines []string
	for _, line := range transcript {
		if line.Direction == string(verdict.Stderr) {
			lines = append(lines, line.Text)
		}
	}
	return strings.Join(lines, "\n")
}

// besideReference adds what the reference did, which is the zero Result if it did not run. Only a finding keeps its logs.
func besideReference(result, reference reports.Result) reports.Result {
	switch reference.Verdict {
	case "":
	case reports.Pass:
		result.Reference = reference.Observed
	default:
		result.Reference = fmt.Sprintf("(%s) %s", reference.Verdict, reference.Observed)
	}
	if result.Verdict == reports.Pass || result.Verdict == reports.Skip {
		result.Transcript, result.Fix = nil, ""
	} else {
		// Runs that share the reference's log each mask their own secrets in it.
		result.ReferenceTranscript = slices.Clone(reference.Transcript)
	}
	return result
}

// mergeLimits keeps one entry for each row: the first that found a bound.
func mergeLimits(known, found []reports.Limit) []reports.Limit {
	for _, limit := range found {
		i := slices.IndexFunc(known, func(l reports.Limit) bool { return l.Row == limit.Row })
		if i < 0 {
			known = append(known, limit)
		} else if known[i].Refused == nil && limit.Refused != nil {
			known[i] = limit
		}
	}
	slices.SortFunc(known, func(a, b reports.Limit) int { return cmp.Compare(a.Row, b.Row) })
	return known
}

// hideSecrets masks each text that may quote the target. The name and the rerun line are the caller's own.
func hideSecrets(report *reports.Target, secrets *secret.Set) {
	hidden := map[string]string{}
	inSentence := func(text *string) {
		if _, known := hidden[*text]; !known {
			hidden[*text] = secrets.HideInSentence(*text)
		}
		*text = hidden[*text]
	}
	report.Implementation = secrets.Hide(report.Implementation)
	for i := range report.Results {
		r := &report.Results[i]
		hideURIs(r, secrets)
		// What was not run has only the harness's words.
		if r.Verdict == reports.Skip && r.Aftermath == "" {
			continue
		}
		r.Sent = secrets.HideSentInSentence(r.Sent)
		inSentence(&r.Observed)
		inSentence(&r.Reference)
		if r.Expected != r.Title {
			inSentence(&r.Expected)
		}
		for j := range r.Faults {
			inSentence(&r.Faults[j])
		}
		r.Stderr = secrets.Hide(r.Stderr)
		for _, lines := range [][]reports.Line{r.Transcript, r.ReferenceTranscript} {
			for j, line := range lines {
				if line.Direction == string(verdict.Sent) {
					lines[j].Text = secrets.HideSent(line.Text)
				} else {
					lines[j].Text = secrets.Hide(line.Text)
				}
			}
		}
	}
	for i := range report.Limits {
		inSentence(&report.Limits[i].Beyond)
	}
}

// hideURIs leaves the URI of a real resource only in the words of a finding.
func hideURIs(r *reports.Result, secrets *secret.Set) {
	if r.Verdict != reports.Fail && r.Verdict != reports.Warn {
		r.Sent, r.Observed = secrets.HideURIs(r.Sent), secrets.HideURIs(r.Observed)
	}
	for i, line := range r.Transcript {
		r.Transcript[i].Text = secrets.HideURIs(line.Text)
	}
}
