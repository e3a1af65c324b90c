package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/reports"
)

func newListCommand() *cobra.Command {
	var chosen selection
	var steps callsFile
	var jsonPath string
	var rows bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the cases, or the rows",
		Example: `  mcp-conform list --run 'http/*'
  mcp-conform list --json cases.json
  mcp-conform list --rows`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			all, err := steps.catalogue(command)
			if err == nil {
				all, err = chosen.apply(all)
			}
			if err != nil {
				return err
			}
			write := func(w io.Writer) error { return writeCatalogue(w, all) }
			switch {
			case rows:
				return printRows(command.OutOrStdout(), all)
			case jsonPath == stdoutPath:
				return write(command.OutOrStdout())
			case jsonPath != "":
				return reports.WriteFile(jsonPath, write)
			}
			var table strings.Builder
			for _, c := range all {
				fmt.Fprintf(&table, "%s\t%s\t%s\n", c.ID, c.Kind(), c.Title)
			}
			return printTable(command.OutOrStdout(), table.String())
		},
	}
	chosen.register(command)
	steps.register(command, "also list the steps in `FILE`")
	command.Flags().StringVar(&jsonPath, "json", "", "write the cases as JSON to `FILE` (- is stdout)")
	command.Flags().BoolVar(&rows, "rows", false,
		"list the rows, with the reference's values and the number of cases for each")
	command.MarkFlagsMutuallyExclusive("json", "rows")
	return command
}

func writeCatalogue(w io.Writer, all []harness.Case) error {
	catalogue := struct {
		Format int          `json:"format"`
		Cases  []listedCase `json:"cases"`
	}{Format: reports.Format}
	for _, c := range all {
		catalogue.Cases = append(catalogue.Cases, describe(c))
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), catalogue)
}

func printRows(out io.Writer, all []harness.Case) error {
	covering := map[limits.ID]int{}
	for _, c := range all {
		for _, id := range c.Rows {
			covering[id]++
		}
	}
	var table strings.Builder
	table.WriteString("ROW\tSIDE\tREFERENCE\tCASES\n")
	for _, row := range limits.Rows() {
		fmt.Fprintf(&table, "%s\t%s\t%s\t%d\n", row.ID, row.Side, referenceValue(row), covering[row.ID])
	}
	return printTable(out, table.String())
}

func referenceValue(row limits.Row) string {
	switch row.Unit {
	case "":
		return "no value"
	case limits.PerPeriod:
		return "off"
	}
	return row.ID.Format(row.Default)
}
