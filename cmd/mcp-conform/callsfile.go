package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/reports"
)

// callsFile is the value of --calls, and what the file holds once it is loaded.
type callsFile struct {
	path string
	callfile.File
	// digest is the same for copies of the file that differ only in their place and line ends.
	digest string
	// leftOut are the ids of the steps that --skip has kept from the run.
	leftOut []string
}

func (f *callsFile) register(command *cobra.Command, usage string) {
	command.Flags().StringVar(&f.path, "calls", "", usage)
}

// load reads the file, if the command names one.
func (f *callsFile) load(command *cobra.Command, getenv func(string) string) error {
	if !command.Flags().Changed("calls") {
		return nil
	}
	data, err := textfile.Read(f.path, callfile.MaxFileBytes)
	if err != nil {
		return fmt.Errorf("--calls %s: %w", f.path, err)
	}
	file, err := callfile.Parse(data, getenv)
	if err != nil {
		return fmt.Errorf("%s:%w", f.path, err)
	}
	f.File, f.digest = *file, digest(strings.ReplaceAll(string(data), "\r\n", "\n"))
	return nil
}

// serverCases loads the file, and returns the cases and steps that the run takes.
func (f *runFlags) serverCases(command *cobra.Command) ([]harness.Case, error) {
	if err := f.steps.load(command, os.Getenv); err != nil {
		return nil, err
	}
	all := slices.Concat(cases.Server(), cases.Steps(f.steps.Steps))
	return f.apply(slices.DeleteFunc(all, func(c harness.Case) bool { return f.base.Inspect && !c.Inspects() }))
}

// catalogue returns all cases and the file's steps, for a command that sends nothing and so needs no secret.
func (f *callsFile) catalogue(command *cobra.Command) ([]harness.Case, error) {
	err := f.load(command, func(string) string { return secret.Mask })
	return slices.Concat(cases.All(), cases.Steps(f.Steps)), err
}

// complete adds to the chosen cases the steps that those among them build on, and the clean-up.
func (f *callsFile) complete(chosen []harness.Case, skip []string) []harness.Case {
	wanted, skipped := map[*callfile.Step]bool{}, globs(skip...)
	for _, c := range chosen {
		wanted[c.Step] = true
	}
	unwanted := func(step *callfile.Step) bool { return skipped.MatchString(step.ID()) }
	taken := f.Select(func(step *callfile.Step) bool { return wanted[step] }, unwanted)
	for _, step := range f.Steps {
		switch {
		case !unwanted(step):
		case !slices.Contains(taken, step):
			f.leftOut = append(f.leftOut, step.ID())
		case step.Cleanup:
			_, _ = fmt.Fprintf(os.Stderr, "%s runs in spite of --skip, since it is clean-up\n", step.ID())
		default:
			_, _ = fmt.Fprintf(os.Stderr, "%s runs in spite of --skip, since a later step needs its capture\n", step.ID())
		}
	}
	return append(slices.DeleteFunc(chosen, func(c harness.Case) bool { return c.Step != nil }), cases.Steps(taken)...)
}

// rerunArguments keep a rerun line from sending a step that the user has left out.
func (f *callsFile) rerunArguments() []string {
	if len(f.leftOut) == 0 {
		return nil
	}
	return []string{"--skip", strings.Join(f.leftOut, ",")}
}

// apply gives a run, whose target is set, the file's values and secrets.
func (f *callsFile) apply(options *harness.Options) {
	options.Values, options.Target.Secrets = f.Values, slices.Concat(options.Target.Secrets, f.Secrets)
}

// stepIDs returns those in the reports, in the order of their file.
func stepIDs(all []*reports.Report) (ids []string) {
	seen := map[string]bool{}
	for _, report := range all {
		for _, tested := range report.Targets {
			for _, result := range tested.Results {
				if strings.HasPrefix(result.Case, callfile.IDPrefix) && !seen[result.Case] {
					ids, seen[result.Case] = append(ids, result.Case), true
				}
			}
		}
	}
	return ids
}

// describeStep says what a step sends, for a plan.
func describeStep(step *callfile.Step) string {
	text := strings.TrimSpace(fmt.Sprintf("%s %.80s", step.Method, step.Target))
	if step.Cleanup {
		text = "clean-up: " + text
	}
	return fmt.Sprintf("%s, once, as on line %d", text, step.Line)
}
