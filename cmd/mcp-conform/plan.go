package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

type loadBudget struct {
	load harness.Load
	name string
	each string
}

func loadBudgets(options harness.Options) []loadBudget {
	return []loadBudget{
		{harness.HugeInput, "huge input", "up to " + humanize.IBytes(uint64(options.ByteBudget)) + " in one message"},
		{harness.ManyConnections, "many connections", "up to " + humanize.Comma(harness.MaxConnections) + " at once"},
		{harness.Flood, "flood", "up to " + humanize.Comma(harness.MaxRequests) + " messages"},
		{harness.SlowInput, "slow input", "up to " + options.Patience.String()},
		{harness.Records, "records", "up to " + humanize.Comma(harness.MaxRecords) + " clients, codes or tokens in an issuer's store"},
	}
}

func loadNames(load harness.Load) (names []string) {
	for _, budget := range loadBudgets(harness.Options{}) {
		if load&budget.load != 0 {
			names = append(names, budget.name)
		}
	}
	return names
}

func printPlan(out io.Writer, options harness.Options, chosen []harness.Case) error {
	steps := harness.Plan(options, chosen)
	if len(steps) == 0 {
		return errors.New("no selected case applies to this transport and these revisions")
	}
	var table strings.Builder
	runs, loaded := 0, map[harness.Load]int{}
	for _, step := range steps {
		action, note := "skip", step.Skip
		if step.Skip == "" {
			action, note = "run", strings.Join(loadNames(step.Case.Needs.Load), ", ")
			if step.Case.Step != nil {
				note = describeStep(step.Case.Step)
			}
			runs++
			for _, budget := range loadBudgets(options) {
				loaded[step.Case.Needs.Load&budget.load]++
			}
		}
		fmt.Fprintf(&table, "%s\t%s\t%s\t%s\n", action, step.Case.ID, step.Revision, reports.Inert(note))
	}
	fmt.Fprintf(&table,
		"\n%d to run and %d to skip, if the target speaks these revisions and has every capability and fixture.\n",
		runs, len(steps)-runs)
	for _, budget := range loadBudgets(options) {
		fmt.Fprintf(&table, "  %s\t%d to run, each %s\n", budget.name, loaded[budget.load], budget.each)
	}
	fmt.Fprintf(&table, "Each case ends within %s, plus the time limits that you declare.\n", options.CaseTime())
	if options.Target.Launched() {
		fmt.Fprintf(&table, "It is stopped if the target grows by %s or by %d processes.\n",
			humanize.IBytes(uint64(options.MemoryBudget)), options.ProcessBudget)
	}
	table.WriteString(describeCalls(options))
	return printTable(out, table.String())
}

// printTable lines up tab-separated columns.
func printTable(out io.Writer, rows string) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(columns, rows)
	return errors.Join(err, columns.Flush())
}
