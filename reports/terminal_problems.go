package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// fewProblems fit on a screen in full, whatever their severity.
const fewProblems = 3

var severityStyle = map[Severity]string{Critical: red, High: red, Medium: yellow, Low: dim}

// problems gives the first and the serious ones in a few lines, and the others in one.
func (t terminal) problems(target Target, open []*problem) {
	inFull := func(p *problem) bool { return t.Verbose || p.serious() || p == open[0] || len(open) <= fewProblems }
	for i, p := range open {
		if i > 0 && inFull(p) && !inFull(open[i-1]) {
			t.line("")
		}
		t.headline(p)
		switch {
		case t.Verbose:
			t.details(present([]detail{{"Fix", sentence(p.Fix)}, {"Rerun", clip(p.Rerun, maxCommandBytes)},
				{"Supply", sentence(p.lead().Supply)}}))
			t.line("")
			for _, f := range p.findings {
				t.finding(f)
			}
		case inFull(p):
			t.details(p.summary(target))
			t.line("")
		}
	}
	if slices.ContainsFunc(open, func(p *problem) bool { return !inFull(p) }) {
		t.line("%s\n", t.paint(dim, "--verbose shows the evidence, fix and rerun line of each."))
	}
}

func (t terminal) headline(p *problem) {
	style, verdict := cmp.Or(severityStyle[p.Severity], red), ""
	if p.ID != "" {
		verdict = label(p.lead().Verdict)
	}
	t.line("%s %s  %s", t.paint(style, fmt.Sprintf("%-8s", strings.ToUpper(p.tag()))), p.headline(),
		t.paint(dim, "["+cmp.Or(joinPresent(" · ", verdict, p.whose(), label(p.ID)), p.lead().where())+"]"))
}

func (t terminal) details(lines []detail) {
	for _, line := range lines {
		t.detail(line.name, line.text)
	}
}

func (t terminal) heading(style, word string, f *finding, rest string) {
	t.line("%s %-*s %s", t.paint(style, fmt.Sprintf("%-8s", word)), caseColumn, label(f.Case),
		joinPresent("  ", t.paint(dim, f.where()), rest))
}

// finding gives all that is known of one.
func (t terminal) finding(f *finding) {
	t.heading(verdictStyle[f.Verdict], "  "+label(f.Verdict), f, "")
	t.details(f.allDetails())
	name := "Wire log"
	for _, line := range f.Transcript {
		t.detail(name, line.describe())
		name = ""
	}
	t.line("")
}

func (t terminal) known(known []*problem) {
	for _, p := range known {
		t.line("%s %s  %s", t.paint(dim, fmt.Sprintf("%-8s", "KNOWN")), p.headline(),
			t.paint(dim, "["+joinPresent(" · ", firstIDs(caseIDs(resultsOf(p.findings))), label(p.lead().Known))+"]"))
	}
	if len(known) > 0 {
		t.line("")
	}
}
