package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxMarkdownBytes keeps the page under the 1 MiB that GitHub takes as a job summary.
const maxMarkdownBytes = 900 << 10

// plainCell matches text in which Markdown finds nothing to act on: no markup, link, mention or reference.
var plainCell = regexp.MustCompile(`^[a-zA-Z0-9 ,()-]*$`)

type markdown struct {
	strings.Builder
	omitted int
}

// WriteMarkdown writes the report as GitHub-flavoured Markdown. Text from a target stands only in code.
func WriteMarkdown(w io.Writer, report *Report, strict bool) error {
	report = report.shown(strict)
	var m markdown
	m.block("# mcp-conform: %s", outcomeWords[report.ExitCode(strict)])
	m.block("%s", code(report.tally()))
	for _, notice := range report.notices() {
		m.block("> %s", notice)
	}
	if len(report.Targets) > 1 || report.Config != "" {
		m.table(targetTable(report))
		m.table(togetherTable(report))
		m.table(collisionTable(report))
	}
	for _, entry := range report.Stale {
		m.block("**Stale** %s: %s.", code(entry.describe()), staleNotice)
	}
	for _, target := range report.Targets {
		m.target(target)
	}
	if m.omitted > 0 {
		m.WriteString("To fit a job summary, this page leaves out " + counted(m.omitted,
			"section") + ". The HTML and JSON reports are complete.")
	}
	_, err := io.WriteString(w, strings.TrimRight(m.String(), "\n")+"\n")
	return err
}

func (m *markdown) block(format string, values ...any) {
	if text := fmt.Sprintf(format, values...); m.omitted == 0 && m.Len()+len(text) < maxMarkdownBytes {
		m.WriteString(text + "\n\n")
	} else {
		m.omitted++
	}
}

func (m *markdown) target(target Target) {
	m.block("## %s", joinPresent(" · ", code(sentence(target.Name)), code(label(target.Implementation))))
	if target.Unreachable != "" {
		m.block("**Not tested.**\n\n%s", fenced(quoted(target.whyUnreachable())))
		return
	}
	m.table(totalTable(target.Results))
	for _, f := range target.reported() {
		var lines []string
		for _, line := range f.allDetails() {
			lines = append(lines, fmt.Sprintf("%-10s %s", line.name, indented(line.text, 11)))
		}
		m.block("### %s %s\n\n%s\n\n%s", strings.ToUpper(label(f.column())), code(label(f.Case)), code(f.where()),
			fenced(strings.Join(lines, "\n")))
	}
	m.table(limitTable(target))
	m.table(figureTable(target))
	m.table(toolTable(target))
}

func (m *markdown) table(of table) {
	if len(of.Rows) == 0 {
		return
	}
	rule := make([]string, len(of.Header))
	for i := range rule {
		if rule[i] = "---"; of.Numeric(i) {
			rule[i] = "--:"
		}
	}
	lines := []string{tableLine(of.Header), tableLine(rule)}
	for _, row := range of.Rows {
		cells := slices.Clone(row)
		for i, cell := range cells {
			if !plainCell.MatchString(cell) {
				// A pipe ends a cell even inside a code span.
				cells[i] = code(strings.ReplaceAll(cell, "|", `\x7c`))
			}
		}
		lines = append(lines, tableLine(cells))
	}
	m.block("%s", joinPresent("\n\n", strings.Join(lines, "\n"), strings.Join(of.Notes, " ")))
}

func tableLine(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func code(line string) string {
	if strings.TrimSpace(line) == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(line, "`", `\x60`) + "`"
}

func fenced(text string) string {
	return "```text\n" + strings.ReplaceAll(text, "```", `\x60\x60\x60`) + "\n```"
}
