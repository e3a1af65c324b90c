package reports

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// table writes a table that has rows, with its first column indented.
func (t terminal) table(of table) {
	if len(of.Rows) == 0 {
		return
	}
	rows := [][]string{of.Header}
	for _, row := range of.Rows {
		rows = append(rows, append([]string{"  " + row[0]}, row[1:]...))
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			width := -widths[i]
			if of.Numeric(i) {
				width = widths[i]
			}
			cells[i] = fmt.Sprintf("%*s", width, cell)
		}
		text := strings.TrimRight(strings.Join(cells, "  "), " ")
		if n == 0 {
			text = t.paint(bold, text)
		}
		t.line("%s", text)
	}
	for _, note := range of.Notes {
		t.line("%s", t.paint(dim, note))
	}
	t.line("")
}

func (t terminal) budgets(target Target) {
	if t.Verbose || target.Role == gatewayRole {
		t.table(figureTable(target))
		t.table(toolTable(target))
		return
	}
	over := slices.DeleteFunc(target.figures(), func(f Figure) bool { return len(f.Exceeded()) == 0 })
	t.table(figuresUnder("Budget", over))
	if slices.ContainsFunc(over, func(f Figure) bool { return f.Measure == measureListBytes }) {
		t.table(toolTable(target))
	}
}

func (t terminal) overview(report *Report) {
	t.table(targetTable(report))
	t.table(togetherTable(report))
	t.table(collisionTable(report))
}

func (t terminal) limits(target Target) {
	t.table(limitTable(target))
	if target.PeakMemoryBytes > 0 {
		t.line("%s %s\n", t.paint(bold, "Peak memory"), humanize.IBytes(uint64(target.PeakMemoryBytes)))
	}
}

func (t terminal) outcome(report *Report) {
	for _, notice := range report.notices() {
		t.line("%s", t.paint(yellow, notice))
	}
	code := report.ExitCode(t.Strict)
	t.line("%s: %s", t.paint([...]string{green, red, red}[code], report.outcome()), report.tally())
}
