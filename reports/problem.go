package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

var layerWords = map[Layer]string{Application: "application code", Protocol: "SDK or protocol code",
	Deployment: "deployment"}

// problem is what every format for people leads with: a cause and its findings, worst first. A finding that is blocked
// or an error has no cause, and is a problem of its own with no id.
type problem struct {
	Cause
	findings []*finding
}

// problems returns those of a target whose causes are settled, worst first. The findings of one cause that a baseline
// accepts are apart from those that it does not.
func (t Target) problems() (open, known []*problem) {
	type group struct {
		cause string
		known bool
	}
	grouped := map[group][]*finding{}
	var uncaused []*problem
	for _, f := range findings(t.Results) {
		switch at := (group{f.Cause, f.column() == knownColumn}); {
		case f.HasCause():
			grouped[at] = append(grouped[at], f)
		case f.Verdict == Blocked && at.known:
			known = append(known, f.alone())
		case f.Verdict == Blocked || f.Verdict == Error:
			uncaused = append(uncaused, f.alone())
		}
	}
	for _, cause := range t.Causes {
		if shown := grouped[group{cause.ID, false}]; shown != nil {
			cause.Rerun = rerunOf(resultsOf(shown))
			open = append(open, &problem{cause, shown})
		}
		if accepted := grouped[group{cause.ID, true}]; accepted != nil {
			known = append(known, &problem{cause, accepted})
		}
	}
	return append(open, uncaused...), known
}

// ranked is a problem among those of all targets.
type ranked struct {
	*problem
	// target is an index.
	target int
	known  bool
}

// problems returns those of all targets, worst first, and the known ones last.
func (r *Report) problems() (all []ranked) {
	for i, target := range r.Targets {
		open, known := target.problems()
		for n, p := range slices.Concat(open, known) {
			all = append(all, ranked{p, i, n >= len(open)})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(trueFirst(!a.known, !b.known), trueFirst(a.ID != "", b.ID != ""),
			a.Severity.rank()-b.Severity.rank(), worseFirst(a.lead().Result, b.lead().Result))
	})
	return all
}

func (f *finding) alone() *problem {
	cause := Cause{Title: "mcp-conform is at fault in " + f.Case, Rerun: f.Reproduce}
	if f.Verdict == Blocked {
		cause.Title = f.Case + " could not run"
	}
	return &problem{cause, []*finding{f}}
}

func resultsOf(all []*finding) (results []*Result) {
	for _, f := range all {
		results = append(results, f.same...)
	}
	return results
}

// lead is the finding that stands for all.
func (p *problem) lead() *finding { return p.findings[0] }

func (p *problem) serious() bool { return p.ID == "" || p.Severity.atLeast(High) }

// tag is the severity, or else the verdict.
func (p *problem) tag() string { return label(cmp.Or(string(p.Severity), string(p.lead().Verdict))) }

// headline is the title, with the number of cases where there are several.
func (p *problem) headline() string {
	if cases := len(caseIDs(resultsOf(p.findings))); cases > 1 {
		return fmt.Sprintf("%s (%s)", sentence(p.Title), counted(cases, "case"))
	}
	return sentence(p.Title)
}

// whose says who usually fixes it.
func (p *problem) whose() string {
	if p.SDK != "" {
		return "as the " + label(p.SDK) + " does"
	}
	return cmp.Or(layerWords[p.Layer], label(p.Layer))
}

func (p *problem) failsRun(g gate) bool {
	return slices.ContainsFunc(p.findings, func(f *finding) bool {
		return f.failsRun(g) || slices.ContainsFunc(f.blocked, func(r *Result) bool { return r.failsRun(g) })
	})
}

// fingerprint names a problem in the same way in every run.
func (p *problem) fingerprint(target Target) string {
	sum := sha256.Sum256([]byte(cut(target.Name, maxTextBytes) + "\x00" + cmp.Or(p.ID, p.lead().name())))
	return hex.EncodeToString(sum[:8])
}

// summary returns the few lines that a reader needs to act: the evidence of the lead, the fix and the rerun line.
func (p *problem) summary(target Target) []detail {
	f, results := p.lead(), resultsOf(p.findings)
	var blocked []*Result
	var objection string
	for _, each := range p.findings {
		blocked, objection = append(blocked, each.blocked...), cmp.Or(objection, each.NotKnown)
	}
	lines := []detail{
		{"Sent", sentence(f.Sent)},
		{"Observed", sentence(f.Observed)},
		{"Also", quoted(faultLines(f.furtherFaults(), briefLines))},
		{"Limit", boundaryOf(results, target.Limits)},
		{"Stderr", quoted(lastLines(f.Stderr, briefLines))},
		{"Baseline", sentence(objection)},
		{"Known", sentence(f.Known)},
		{"Blocked", couldNotRun(caseIDs(blocked), firstIDs)},
		{"Rests on", f.basis()},
		{"Cases", firstIDs(caseIDs(results))},
		{"Fix", sentence(p.Fix)},
		{"Rerun", clip(p.Rerun, maxCommandBytes)},
		{"Supply", sentence(f.Supply)},
	}
	return present(lines)
}

// evidence returns the details of a finding, without the advice that the summary above it gives.
func (p *problem) evidence(f *finding) []detail {
	return slices.DeleteFunc(f.allDetails(), func(line detail) bool {
		return line.name == "Fix" && p.Fix != "" || line.name == "Rerun" && f.Reproduce == p.Rerun ||
			line.name == "Supply" && f.Supply == p.lead().Supply
	})
}

func evidenceTitle(findings int) string {
	return "Evidence and wire logs: " + counted(findings, "finding")
}

// overview says in plain words what the problems come to.
func (r *Report) overview(all []ranked) string {
	count := map[string]int{}
	for _, p := range all {
		if p.known {
			count[knownColumn]++
		} else {
			count[p.tag()]++
		}
	}
	var causes int
	var bySeverity, parts []string
	for _, severity := range Severities() {
		if n := count[string(severity)]; n > 0 {
			causes, bySeverity = causes+n, append(bySeverity, fmt.Sprint(n, " ", severity))
		}
	}
	if len(bySeverity) == 1 {
		_, bySeverity[0], _ = strings.Cut(bySeverity[0], " ")
	}
	add := func(n int, noun, rest string) {
		if n > 0 {
			parts = append(parts, counted(n, noun)+" "+rest)
		}
	}
	add(causes, "thing", "to fix ("+strings.Join(bySeverity, ", ")+")")
	if len(r.changes()) > 0 {
		parts = append(parts, r.lockSummary())
	}
	add(count[string(Blocked)], "problem", "that kept checks from running")
	add(count[knownColumn], "cause", "that the baseline accepts")
	add(len(slices.DeleteFunc(slices.Clone(r.Targets), func(t Target) bool { return t.Unreachable == "" })),
		"target", "that could not be tested")
	add(count[string(Error)], "fault", "of mcp-conform itself")
	switch last := len(parts) - 1; {
	case last >= 0 && r.Extract != "":
		return "This extract shows " + joinPresent(" and ", strings.Join(parts[:last], ", "), parts[last]) + "."
	case last >= 0:
		return "The run found " + joinPresent(" and ", strings.Join(parts[:last], ", "), parts[last]) + "."
	case r.Judged():
		return "The checks that ran found no problem."
	}
	return "No check ran."
}

// basis says whether a requirement is at stake. Only a conformance case may be read as a breach of the text that it cites.
func (r *Result) basis() string {
	if r.Kind != Conformance || r.Clause == nil || !r.HasCause() {
		return ""
	}
	basis := "a " + label(r.Clause.Level) + " in " + sentence(r.Clause.URL)
	if r.Leniency != "" {
		basis += " (not shown to be broken)"
	}
	return basis
}

// boundaryOf words the first limit that the run found for a row of these results.
func boundaryOf(results []*Result, limits []Limit) string {
	measured := map[[2]string]Limit{}
	for _, limit := range limits {
		measured[[2]string{limit.Row, limit.Transport}] = limit
	}
	for _, result := range results {
		for _, row := range result.Rows {
			if limit := measured[[2]string{row, result.Transport}]; limit.Refused != nil {
				return strings.TrimSuffix(fmt.Sprintf("it takes %s; at %s: %s", amount(limit.Accepted, limit.Unit),
					amount(*limit.Refused, limit.Unit), label(limit.Beyond)), ": ")
			}
		}
	}
	return ""
}
