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
	// Verbose adds passes, each skipped or blocked case, and the wire log of each finding.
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
	indent            = "      "
	caseColumn        = 40
	maxCasesNamed     = 3
	maxSkipReasons    = 12
	findingsPerScreen = 3
	maxRecapped       = 10
)

var verdictStyle = map[Verdict]string{Error: red, Fail: red, Blocked: red, Warn: yellow, Pass: green, Skip: dim}

type terminal struct {
	TerminalOptions
	// out keeps its first error for Flush.
	out *bufio.Writer
}

// WriteTerminal writes the report for people: for each target its findings, worst first, its limits and its totals.
func WriteTerminal(w io.Writer, report *Report, options TerminalOptions) error {
	report = report.shown(options.Strict)
	options.Strict = report.Strict
	t := terminal{options, bufio.NewWriter(w)}
	for _, target := range report.Targets {
		t.target(target)
	}
	if len(report.Targets) > 1 || report.Config != "" {
		t.overview(report)
	}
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

func (t terminal) heading(style, word string, f *finding, rest string) {
	tag := fmt.Sprintf("%-5s", word)
	width := caseColumn + len("KNOWN") - len(tag)
	t.line("%s %-*s %s", t.paint(style, tag), width, label(f.Case), joinPresent("  ", t.paint(dim, f.where()), rest))
}

func (t terminal) target(target Target) {
	title := t.paint(bold, "Target "+sentence(target.Name))
	if target.Implementation != "" {
		title += " (" + label(target.Implementation) + ")"
	}
	t.line("%s\n", title)
	if target.Unreachable != "" {
		t.unreachable(target)
		return
	}
	var open, known, passed, skipped []*finding
	for _, f := range findings(target.Results) {
		switch {
		case f.Verdict == Pass:
			passed = append(passed, f)
		case f.Verdict == Skip:
			skipped = append(skipped, f)
		case f.column() == knownColumn:
			known = append(known, f)
		default:
			open = append(open, f)
			t.finding(f)
		}
	}
	if slices.ContainsFunc(open, func(f *finding) bool { return f.Reference != "" }) {
		t.line("%s\n", t.paint(dim, referenceNotice))
	}
	t.known(known)
	if t.Verbose {
		t.list(passed)
		t.list(skipped)
	} else {
		t.skipReasons(skipped)
	}
	t.limits(target)
	t.budgets(target)
	t.table(totalTable(target.Results))
	t.recap(open)
}

func (t terminal) unreachable(target Target) {
	t.line("%s", t.paint(red, "NOT TESTED"))
	t.line("%s%s\n", indent, indented(quoted(target.whyUnreachable()), len(indent)))
}

func (t terminal) finding(f *finding) {
	t.heading(verdictStyle[f.Verdict], strings.ToUpper(label(f.Verdict)), f, "")
	for _, line := range f.details() {
		t.detail(line.name, line.text)
	}
	if ids := caseIDs(f.blocked); len(ids) > 0 {
		named := firstIDs(ids)
		if t.Verbose {
			named = strings.Join(ids, ", ")
		}
		t.detail("Blocked", counted(len(ids), "other case")+" could not run: "+named)
	}
	if t.Verbose {
		name := "Wire log"
		for _, line := range f.Transcript {
			t.detail(name, line.describe())
			name = ""
		}
	}
	t.line("")
}

func (t terminal) known(known []*finding) {
	for _, f := range known {
		t.heading(dim, "KNOWN", f, label(f.Verdict)+": "+label(f.Known))
	}
	if len(known) > 0 {
		t.line("")
	}
}

func (t terminal) list(all []*finding) {
	for _, f := range all {
		t.heading(verdictStyle[f.Verdict], strings.ToUpper(label(f.Verdict)), f, sentence(f.Observed))
	}
	if len(all) > 0 {
		t.line("")
	}
}

func (t terminal) skipReasons(skipped []*finding) {
	if len(skipped) == 0 {
		return
	}
	var reasons []string
	count := map[string]int{}
	for _, f := range skipped {
		reason := skipReason(f.Observed)
		if count[reason] == 0 {
			reasons = append(reasons, reason)
		}
		count[reason] += len(f.same)
	}
	slices.SortStableFunc(reasons, func(a, b string) int { return count[b] - count[a] })
	t.line("%s", t.paint(bold, "Skipped"))
	for _, reason := range reasons[:min(len(reasons), maxSkipReasons)] {
		t.line("%5d × %s", count[reason], sentence(reason))
	}
	if rest := len(reasons) - maxSkipReasons; rest > 0 {
		t.line("%s  and %s, which --verbose lists", indent, counted(rest, "more reason"))
	}
	t.line("")
}

// skipReason gives one reason for all fixtures. A production server lacks dozens, which would crowd out the reasons
// that its vendor can act on.
func skipReason(observed string) string {
	if strings.HasPrefix(observed, "needs the fixture ") {
		return "needs a test fixture, which only an SDK's test server is likely to have; see docs/fixtures.md"
	}
	return observed
}

func firstIDs(ids []string) string {
	if len(ids) <= maxCasesNamed {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:maxCasesNamed], ", "), len(ids)-maxCasesNamed)
}
