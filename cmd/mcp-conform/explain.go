package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func newExplainCommand() *cobra.Command {
	var steps callsFile
	command := &cobra.Command{
		Use:               "explain CASE",
		Short:             "Say what a case checks, what it rests on, what it needs and how to fix a failure",
		Example:           "  mcp-conform explain jsonrpc/unknown-method\n  mcp-conform explain 'limits/json_max_depth/*'",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeCaseID,
		RunE: func(command *cobra.Command, arguments []string) error {
			chosen, err := steps.catalogue(command)
			if err == nil {
				chosen, err = (&selection{run: arguments}).apply(chosen)
			}
			if err != nil {
				return err
			}
			var pages []string
			for _, c := range chosen {
				pages = append(pages, explain(describe(c)))
			}
			return printTable(command.OutOrStdout(), strings.Join(pages, "\n"))
		},
	}
	steps.register(command, "also take the steps in `FILE` for cases")
	return command
}

func explain(c listedCase) string {
	var page strings.Builder
	line := func(name, text string) { fmt.Fprintf(&page, "  %s\t%s\n", name, text) }
	page.WriteString(c.Case + "\n")
	line("Checks", c.Title)
	if c.Clause == nil {
		line("Kind", string(c.Kind)+": a finding is no violation of MCP")
	} else {
		line("Kind", string(c.Kind))
		line("Clause", c.Clause.Level+": "+c.Clause.Text)
		line("", c.Clause.URL)
	}
	for _, id := range c.Rows {
		row, _ := limits.Lookup(id)
		line("Row", fmt.Sprintf("%s (in the reference: %s)", id, referenceValue(row)))
	}
	line("Role", c.Role)
	line("Transports", strings.Trim(fmt.Sprint(c.Transports), "[]"))
	line("Revisions", strings.Trim(fmt.Sprint(c.Revisions), "[]"))
	for _, need := range c.Needs {
		line("Needs", need)
	}
	line("Fix", c.Fix)
	return page.String()
}
