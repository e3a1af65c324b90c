package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

func newReportCommand() *cobra.Command {
	var out output
	var choice reports.Choice
	command := &cobra.Command{
		Use:   "report [flags] FILE...",
		Short: "Convert, merge, compare or take an extract of saved JSON reports",
		Long: `Print a saved JSON report and write it in other formats. Several reports, such as the shards of a run, are merged.
The exit status is that of the run.

--target and --cause make an extract for the target's vendor. It has nothing of the other targets and causes, and its
rerun lines need none of your files.`,
		Example: `  mcp-conform report r.json --html r.html
  mcp-conform report shard-*.json --baseline known.yaml --junit r.xml
  mcp-conform report r.json --target notes --cause exits-on-bad-input --markdown issue.md
  mcp-conform report diff main.json branch.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			paths, inputs := expandPatterns(arguments), flagInputs(command)
			for _, path := range paths {
				inputs = append(inputs, input{"a saved report", path})
			}
			untested := reports.Target{Name: "the saved reports", Role: harness.ServerRole.String()}
			return out.guard(inputs, untested, func() error { return out.convert(paths, choice) })
		},
	}
	out.register(command)
	command.Flags().StringArrayVar(&choice.Targets, "target", nil, "take only the target called `NAME` (repeatable)")
	command.Flags().StringArrayVar(&choice.Causes, "cause", nil, "take only the cause with this `ID` (repeatable)")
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
			case !both[1].Judged() || both[1].Extract != "":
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

func (o *output) convert(paths []string, choice reports.Choice) error {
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
	if len(choice.Targets)+len(choice.Causes) == 0 {
		return o.publish(report)
	}
	extract, err := report.Take(choice)
	if err != nil {
		// The message names other targets, so it stays out of the files that were meant for the vendor.
		_, _ = fmt.Fprintln(os.Stderr, err)
		return errors.New("no extract was made, as --target or --cause matches nothing")
	}
	if report.Extract == "" {
		for i := range extract.Targets {
			detach(&extract.Targets[i])
		}
	}
	return o.publish(extract)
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
