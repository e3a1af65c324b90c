package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

func newReportCommand() *cobra.Command {
	var out output
	command := &cobra.Command{
		Use:   "report [flags] FILE...",
		Short: "Convert, merge or compare saved JSON reports",
		Long: `Print a saved JSON report and write it in other formats. Several reports, such as the shards of a run, are merged.
The exit status is that of the run.`,
		Example: `  mcp-conform report r.json --html r.html
  mcp-conform report shard-*.json --baseline known.yaml --junit r.xml
  mcp-conform report diff main.json branch.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			paths, inputs := expandPatterns(arguments), flagInputs(command)
			for _, path := range paths {
				inputs = append(inputs, input{"a saved report", path})
			}
			untested := reports.Target{Name: "the saved reports", Role: harness.ServerRole.String()}
			return out.guard(inputs, untested, func() error { return out.convert(paths) })
		},
	}
	out.register(command)
	command.AddCommand(newDiffCommand())
	return command
}

func newDiffCommand() *cobra.Command {
	var strict bool
	command := &cobra.Command{
		Use:     "diff OLD NEW",
		Short:   "Show new and fixed findings, lost passes and changed limits; exit 1 on a new failure or a lost pass",
		Example: "  mcp-conform report diff main.json branch.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, paths []string) error {
			both, err := readReports(paths)
			if err != nil {
				return err
			}
			regressed, err := reports.WriteDiff(os.Stdout, both[0], both[1],
				reports.TerminalOptions{Color: takesColor(os.Stdout), Strict: strict})
			switch {
			case err != nil:
				return err
			case both[1].Partial:
				return exitStatus(exitCannotRun)
			case regressed:
				return exitStatus(1)
			case !both[1].Judged():
				return exitStatus(exitCannotRun)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&strict, "strict", false, "count a new warning as a failure")
	return command
}

// expandPatterns does the work of a POSIX shell where there is none, as on Windows or in the GitHub Action.
func expandPatterns(arguments []string) (paths []string) {
	for _, argument := range arguments {
		matches, _ := filepath.Glob(argument)
		if _, err := os.Stat(argument); err == nil || len(matches) == 0 {
			matches = []string{argument}
		}
		paths = append(paths, matches...)
	}
	return paths
}

func (o *output) convert(paths []string) error {
	if err := o.prepare(); err != nil {
		return err
	}
	all, err := readReports(paths)
	if err != nil {
		return err
	}
	report := all[0]
	if len(all) > 1 || report.Shard != "" {
		if report, err = reports.Merge(all, append(caseIDs(), stepIDs(all)...)); err != nil {
			return fmt.Errorf("cannot merge: %w", err)
		}
	}
	return o.publish(report)
}

func readReports(paths []string) ([]*reports.Report, error) {
	all := make([]*reports.Report, len(paths))
	for i, path := range paths {
		var err error
		if all[i], err = reports.ReadJSON(path); err != nil {
			return nil, err
		}
		stampCauses(all[i])
	}
	return all, nil
}
