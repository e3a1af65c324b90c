package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/cases/official"
	"github.com/mcp-conform/mcp-conform/reports"
)

const stdoutPath = "-"

// output holds the flags that say where results go.
type output struct {
	json, junit, html           string
	markdown, sarif, scenarios  string
	baselinePath, writeBaseline string
	strict, verbose             bool
	failOn                      string
	baseline                    *reports.Baseline
	lock                        lockFile
	published                   bool
	// leftOut says what the baseline that was written lacks.
	leftOut []string
}

func (o *output) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.json, "json", "", "write the JSON report to `FILE` (- is stdout)")
	flags.StringVar(&o.junit, "junit", "", "write a JUnit report to `FILE` (- is stdout)")
	flags.StringVar(&o.html, "html", "", "write a self-contained web page to `FILE` (- is stdout)")
	flags.StringVar(&o.markdown, "markdown", "", "write a Markdown summary to `FILE` (- is stdout)")
	flags.StringVar(&o.sarif, "sarif", "", "write the findings as SARIF to `FILE` (- is stdout)")
	flags.StringVar(&o.scenarios, "scenarios", "",
		"write the results under the official suite's scenarios, as Markdown, to `FILE` (- is stdout)")
	flags.StringVar(&o.baselinePath, "baseline", "", "accept the known failures in `FILE`")
	flags.StringVar(&o.writeBaseline, "write-baseline", "", "write this run's failures to `FILE` as a baseline")
	flags.BoolVar(&o.strict, "strict", false, "count a warning as a failure")
	flags.StringVar(&o.failOn, "fail-on", "",
		"fail on each cause of this `SEVERITY` or worse, and on no other: critical, high, medium, low; "+
			"for changes since a lock, also breaking, review, harmless")
	complete(command, "fail-on", "critical", "high", "medium", "low")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "also show each finding with its wire log, passes, skips and limits")
}

type destination struct {
	flag, path string
	write      func(io.Writer, *reports.Report) error
}

func (o *output) destinations() (wanted []destination) {
	judging := func(write func(io.Writer, *reports.Report, bool) error) func(io.Writer, *reports.Report) error {
		return func(w io.Writer, r *reports.Report) error { return write(w, r, o.strict) }
	}
	for _, d := range []destination{
		{"--json", o.json, reports.WriteJSON},
		{"--junit", o.junit, judging(reports.WriteJUnit)},
		{"--html", o.html, judging(reports.WriteHTML)},
		{"--markdown", o.markdown, judging(reports.WriteMarkdown)},
		{"--sarif", o.sarif, judging(reports.WriteSARIF)},
		{"--scenarios", o.scenarios, func(w io.Writer, r *reports.Report) error {
			return reports.WriteScenarios(w, r, official.Suite, official.Scenarios)
		}},
		{"--write-baseline", o.writeBaseline, o.rewriteBaseline},
		{"--write-lock", o.lock.writePath, o.lock.write},
	} {
		if d.path != "" {
			wanted = append(wanted, d)
		}
	}
	return wanted
}

// previousBaseline is the one whose reasons --write-baseline keeps: the file that it replaces, or else --baseline.
func (o *output) previousBaseline() (*reports.Baseline, error) {
	if info, err := os.Stat(o.writeBaseline); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		previous, err := reports.LoadBaseline(o.writeBaseline)
		if err == nil {
			// An entry for an unknown cause stays, as one for an unknown case does.
			_ = bindCauses(previous, o.writeBaseline)
		}
		return previous, err
	}
	return o.baseline, nil
}

func (o *output) rewriteBaseline(w io.Writer, report *reports.Report) error {
	previous, err := o.previousBaseline()
	if err != nil {
		return err
	}
	o.leftOut = reports.LeftOutOfBaseline(report, previous, o.strict)
	return reports.WriteBaseline(w, report, previous, o.strict)
}

// guard runs a command that writes reports, once it is sure that they replace no input. If the command ends
// without them, each says that the target was not tested, so that an earlier one is not taken for this run's.
func (o *output) guard(inputs []input, untested reports.Target, run func() error) error {
	if err := o.checkPaths(inputs); err != nil {
		return err
	}
	if err := o.checkWritable(); err != nil {
		_ = o.writeUntested(untested, err) // It fails for the same file, and writes the others.
		return err
	}
	err := run()
	if err == nil || o.published {
		return err
	}
	return errors.Join(err, o.writeUntested(untested, err))
}

func (o *output) writeUntested(untested reports.Target, cause error) error {
	untested.Unreachable = cause.Error()
	report := newReport(0)
	report.Targets, o.writeBaseline = []reports.Target{untested}, ""
	return o.writeFiles(report)
}

// prepare finds a bad baseline before the run, not after it.
func (o *output) prepare() (err error) {
	if _, err := o.previousBaseline(); err != nil {
		return err
	}
	if o.failOn != "" && o.strict {
		return errors.New("give either --strict or --fail-on; --fail-on low counts every warning")
	}
	if _, err := reports.ParseSeverity(o.failOn); o.failOn != "" && err != nil {
		return fmt.Errorf("--fail-on: %w", err)
	}
	if o.baselinePath != "" {
		if o.baseline, err = reports.LoadBaseline(o.baselinePath, caseIDs()...); err == nil {
			err = bindCauses(o.baseline, o.baselinePath)
		}
	}
	return err
}

func bindCauses(baseline *reports.Baseline, path string) error {
	if err := baseline.BindCauses(func() map[string][]string { return causes.Cases(caseIDs()) }); err != nil {
		return fmt.Errorf("baseline %s: %w", path, err)
	}
	return nil
}

func stampCauses(report *reports.Report) {
	for i := range report.Targets {
		causes.Stamp(&report.Targets[i])
	}
}

// publish writes every report and returns the command's outcome.
func (o *output) publish(report *reports.Report) error {
	stampCauses(report)
	// A flag takes the place of the gate that a saved report was made with.
	if failOn, _ := reports.ParseSeverity(o.failOn); failOn != "" || o.strict {
		report.FailOn, report.Strict = failOn, o.strict
	}
	o.published, o.strict = true, report.Strict
	if o.baseline != nil {
		o.baseline.Apply(report, o.strict)
	}
	screen := os.Stdout
	if slices.ContainsFunc(o.destinations(), func(d destination) bool { return d.path == stdoutPath }) {
		screen = os.Stderr
	}
	options := reports.TerminalOptions{Color: takesColor(screen), Verbose: o.verbose, Strict: o.strict}
	if err := errors.Join(o.writeFiles(report), reports.WriteTerminal(screen, report, options)); err != nil {
		return err
	}
	for _, line := range o.leftOut {
		_, _ = fmt.Fprintln(os.Stderr, line)
	}
	if status := report.ExitCode(o.strict); status != 0 {
		return exitStatus(status)
	}
	return nil
}

// writeFiles goes on after one that fails.
func (o *output) writeFiles(report *reports.Report) (err error) {
	if !o.lock.changed {
		o.lock.writePath = "" // The run has nothing whole to put in a lock.
	}
	for _, d := range o.destinations() {
		err = errors.Join(err, reports.WriteFile(d.path, func(w io.Writer) error { return d.write(w, report) }))
	}
	return err
}

func takesColor(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
