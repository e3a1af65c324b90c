package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	// maxMarkdownBytes keeps the page under the 1 MiB that GitHub takes as a job summary.
	maxMarkdownBytes = 900 << 10
	// roomForTables is what wire logs leave free for the end of the page.
	roomForTables = 100 << 10
)

// plainText matches text in which Markdown finds nothing to act on: no markup, link, mention or reference.
var plainText = lazy.Regexp(`^([a-zA-Z0-9 ,;'"()-]|[.:] |\d\.[\dx]|[A-Z]_[A-Z\d])*$`)

type markdown struct {
	strings.Builder
	// omitted counts the sections that did not fit. Once the page is full, no later one takes their place.
	omitted int
	full    bool
}

// WriteMarkdown writes the report as GitHub-flavoured Markdown. Text that could be markup stands only in code.
func WriteMarkdown(w io.Writer, report *Report, strict bool) error {
	report = report.shown(strict)
	problems := report.problems()
	var m markdown
	m.head(report, problems)
	m.changes(report)
	if report.Inspection {
		m.inventories(report)
	}
	m.causes(report, problems)
	m.notTested(report)
	if report.Extract != SomeCauses {
		m.totals(report)
	}
	if !report.Inspection {
		m.inventories(report)
	}
	if m.omitted > 0 {
		m.WriteString("To fit a job summary, this page leaves out " + counted(m.omitted,
			"section") + ". The HTML and JSON reports are complete.")
	}
	_, err := io.WriteString(w, strings.TrimRight(m.String(), "\n")+"\n")
	return err
}

func (m *markdown) block(format string, values ...any) {
	text := fmt.Sprintf(format, values...)
	if m.full = m.full || m.Len()+len(text) >= maxMarkdownBytes; m.full {
		m.omitted++
	} else if text != "" {
		m.WriteString(text + "\n\n")
	}
}

func (m *markdown) head(report *Report, problems []ranked) {
	m.block("# mcp-conform: %s", report.outcome())
	if len(report.Targets) == 1 {
		m.block("%s", targetLine(report.Targets[0]))
	}
	m.block("%s", report.overview(problems))
	m.notices(report)
	m.block("%s", code(report.made()))
	for _, entry := range report.Stale {
		m.block("**Stale** %s: %s.", code(entry.describe()), staleNotice)
	}
}

func (m *markdown) notices(report *Report) {
	if report.Extract != "" {
		m.block("> %s", report.extractNotice())
	}
	for _, notice := range report.notices() {
		m.block("> %s", notice)
	}
}

func targetLine(target Target) string {
	return joinPresent(" · ", code(sentence(target.Name)), code(target.release()))
}

// causes gives findings only the room that the summaries of all causes leave.
func (m *markdown) causes(report *Report, problems []ranked) {
	var summaries []string
	room := maxMarkdownBytes - roomForTables - m.Len()
	for _, p := range problems {
		if room < -roomForTables {
			m.omitted++
			continue
		}
		summary := causeText(report, p)
		summaries, room = append(summaries, summary), room-len(summary)
	}
	for i, summary := range summaries {
		m.block("%s", summary)
		var shown []string
		for _, f := range problems[i].findings {
			if text := findingText(problems[i].problem, f); len(text) < room {
				shown, room = append(shown, text), room-len(text)
			} else {
				m.omitted++
			}
		}
		m.block("%s", folded(evidenceTitle(len(shown)), shown...))
	}
}

func causeText(report *Report, p ranked) string {
	target, tag, where := report.Targets[p.target], strings.ToUpper(p.tag()), ""
	if p.known {
		tag = "KNOWN " + tag
	}
	if len(report.Targets) > 1 {
		where = targetLine(target)
	}
	var evidence []detail
	var advice []string
	for _, line := range p.summary(target) {
		switch line.name {
		case "Fix", "Supply":
			advice = append(advice, "**"+line.name+":** "+prose(line.text))
		case "Rerun":
			advice = append(advice, "**Rerun:**", fenced(line.text))
		default:
			evidence = append(evidence, line)
		}
	}
	return joinPresent("\n\n", "## "+tag+": "+prose(p.headline()),
		joinPresent(" · ", where, label(p.lead().Verdict), prose(p.whose()), code(label(p.ID))),
		fenced(detailLines(evidence)), strings.Join(advice, "\n\n"))
}

func findingText(p *problem, f *finding) string {
	return fmt.Sprintf("**%s** %s · %s\n\n%s", strings.ToUpper(label(f.column())), code(label(f.Case)), code(f.where()),
		fenced(joinPresent("\n\n", detailLines(p.evidence(f)), strings.Join(logLines(f.Transcript), "\n"))))
}

func detailLines(details []detail) string {
	var lines []string
	for _, line := range details {
		lines = append(lines, fmt.Sprintf("%-10s %s", line.name, indented(line.text, 11)))
	}
	return strings.Join(lines, "\n")
}

func (m *markdown) notTested(report *Report) {
	heading := "## Not tested"
	for _, target := range report.Targets {
		var lines []string
		for _, row := range untestedRows(target) {
			lines = append(lines, fmt.Sprintf("- %d × %s", row.Count, prose(row.Reason)))
		}
		if target.Unreachable != "" {
			lines = append(lines, fenced(quoted(target.whyUnreachable())))
		}
		if len(lines) > 0 {
			m.block("%s", joinPresent("\n\n", heading, targetHeading(report, target), strings.Join(lines, "\n")))
			heading = ""
		}
	}
}

func targetHeading(report *Report, target Target) string {
	if len(report.Targets) == 1 {
		return ""
	}
	return "### " + targetLine(target)
}

func (m *markdown) totals(report *Report) {
	m.block("## Totals\n\n%s", code(report.tally()))
	if len(report.Targets) > 1 || report.Config != "" {
		for _, each := range []table{targetTable(report), togetherTable(report), collisionTable(report)} {
			m.block("%s", each.markdown())
		}
	}
	for _, target := range report.Targets {
		if len(target.Results) > 0 {
			m.block("%s", joinPresent("\n\n", targetHeading(report, target), totalTable(target.Results).markdown()))
			m.block("%s", folded("Limits and budgets", limitTable(target).markdown(), figureTable(target).markdown(),
				toolTable(target).markdown()))
		}
	}
}

// folded takes only our own words as a title, since code has no effect there.
func folded(title string, blocks ...string) string {
	text := joinPresent("\n\n", blocks...)
	if text == "" {
		return ""
	}
	return "<details><summary>" + title + "</summary>\n\n" + text + "\n\n</details>"
}

func (t table) markdown() string {
	if len(t.Rows) == 0 {
		return ""
	}
	rule := make([]string, len(t.Header))
	for i := range rule {
		if rule[i] = "---"; t.Numeric(i) {
			rule[i] = "--:"
		}
	}
	lines := []string{tableLine(t.Header), tableLine(rule)}
	for _, row := range t.Rows {
		cells := slices.Clone(row)
		for i, cell := range cells {
			// A pipe ends a cell even inside a code span.
			cells[i] = prose(strings.ReplaceAll(cell, "|", `\x7c`))
		}
		lines = append(lines, tableLine(cells))
	}
	return joinPresent("\n\n", strings.Join(lines, "\n"), strings.Join(t.Notes, " "))
}

func tableLine(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

// prose is for the middle of a line.
func prose(text string) string {
	if plainText().MatchString(text) {
		return text
	}
	return code(text)
}

func code(line string) string {
	if strings.TrimSpace(line) == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(line, "`", `\x60`) + "`"
}

func fenced(text string) string {
	return "```text\n" + strings.ReplaceAll(text, "```", `\x60\x60\x60`) + "\n```"
}
