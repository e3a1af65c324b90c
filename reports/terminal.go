package reports

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
)

// TerminalOptions selects what WriteTerminal shows.
type TerminalOptions struct {
	// Color allows ANSI colours.
	Color bool
	// Verbose adds each finding with its wire log, each pass and skip, and the tables that show nothing wrong.
	Verbose bool
	// Strict counts warnings as failures, as they always are in a report that is Strict.
	Strict bool
}

// Parameters of the ANSI sequence that selects a text style.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "32"
	yellow = "1;33"
)

const (
	indent     = "         "
	caseColumn = 40
)

var verdictStyle = map[Verdict]string{Error: red, Fail: red, Blocked: red, Warn: yellow, Pass: green, Skip: dim}

type terminal struct {
	TerminalOptions
	// out keeps its first error for Flush.
	out *bufio.Writer
}

// WriteTerminal writes the report for people: for each target its causes, worst first, what was not tested, and
// its totals.
func WriteTerminal(w io.Writer, report *Report, options TerminalOptions) error {
	report = report.shown(options.Strict)
	options.Strict = report.Strict
	t := terminal{options, bufio.NewWriter(w)}
	if report.Extract != "" {
		t.line("%s\n%s\n", t.paint(yellow, report.extractNotice()), report.made())
	}
	if report.Inspection && !t.Verbose {
		t.inspection(report)
	} else {
		t.targets(report)
	}
	t.changes(report)
	for _, entry := range report.Stale {
		t.line("%s %s", t.paint(red, "STALE"), entry.describe())
		t.detail("Observed", staleNotice)
		t.detail("Reason", sentence(entry.Reason))
		t.line("")
	}
	t.outcome(report)
	return t.out.Flush()
}

func (t terminal) line(format string, values ...any) {
	_, _ = t.out.WriteString(strings.TrimRight(fmt.Sprintf(format, values...), " ") + "\n")
}

func (t terminal) paint(style, text string) string {
	if !t.Color || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (t terminal) detail(name, text string) {
	t.line("%s%s %s", indent, t.paint(dim, fmt.Sprintf("%-10s", name)), indented(text, len(indent)+11))
}

func (t terminal) targets(report *Report) {
	for _, target := range report.Targets {
		t.target(target, report.Extract != "")
	}
	if len(report.Targets) > 1 || report.Config != "" {
		t.overview(report)
	}
}

func (t terminal) title(target Target) string {
	title := t.paint(bold, "Target "+sentence(target.Name))
	if release := target.release(); release != "" {
		title += " (" + release + ")"
	}
	return title
}

func (t terminal) target(target Target, extract bool) {
	if t.line("%s\n", t.title(target)); t.Verbose && target.Inventory != nil {
		t.inventory(target, nil)
		t.line("")
	}
	if target.Unreachable != "" {
		t.unreachable(target)
	}
	open, known := target.problems()
	evidence := t
	evidence.Verbose = t.Verbose || extract
	if evidence.problems(target, open); target.Unreachable != "" {
		return
	}
	if evidence.Verbose && slices.ContainsFunc(open, func(p *problem) bool { return p.lead().Reference != "" }) {
		t.line("%s\n", t.paint(dim, referenceNotice))
	}
	t.known(known)
	if t.Verbose {
		t.list(target, Pass)
		t.list(target, Skip)
		t.limits(target)
	} else {
		t.notTested(target)
	}
	t.budgets(target)
	t.table(totalTable(target.Results))
}

func (t terminal) unreachable(target Target) {
	t.line("%s", t.paint(red, "NOT TESTED"))
	t.line("%s%s\n", indent, indented(quoted(target.whyUnreachable()), len(indent)))
}

func (t terminal) list(target Target, verdict Verdict) {
	all := slices.DeleteFunc(findings(target.Results), func(f *finding) bool { return f.Verdict != verdict })
	for _, f := range all {
		t.heading(verdictStyle[verdict], strings.ToUpper(string(verdict)), f, sentence(f.Observed))
	}
	if len(all) > 0 {
		t.line("")
	}
}
