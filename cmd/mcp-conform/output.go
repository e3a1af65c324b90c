package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcp-conform/mcp-conform/reports"
)

const stdoutPath = "-"

// output holds the flags that say where results go.
type output struct {
	json, junit, html           string
	markdown, sarif             string
	baselinePath, writeBaseline string
	strict, verbose             bool
	baseline                    *reports.Baseline
	published                   bool
}

func (o *output) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.json, "json", "", "write the JSON report to `FILE` (- is stdout)")
	flags.StringVar(&o.junit, "junit", "", "write a JUnit report to `FILE` (- is stdout)")
	flags.StringVar(&o.html, "html", "", "write a self-contained web page to `FILE` (- is stdout)")
	flags.StringVar(&o.markdown, "markdown", "", "write a Markdown summary to `FILE` (- is stdout)")
	flags.StringVar(&o.sarif, "sarif", "", "write the findings as SARIF to `FILE` (- is stdout)")
	flags.StringVar(&o.baselinePath, "baseline", "", "accept the known failures in `FILE`")
	flags.StringVar(&o.writeBaseline, "write-baseline", "", "write this run's failures to `FILE` as a baseline")
	flags.BoolVar(&o.strict, "strict", false, "count a warning as a failure")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "also show passes, skips and wire logs")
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
		{"--write-baseline", o.writeBaseline, o.rewriteBaseline},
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
		return reports.LoadBaseline(o.writeBaseline)
	}
	return o.baseline, nil
}

func (o *output) rewriteBaseline(w io.Writer, report *reports.Report) error {
	previous, err := o.previousBaseline()
	if err != nil {
		return err
	}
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
	if o.baselinePath != "" {
		o.baseline, err = reports.LoadBaseline(o.baselinePath, caseIDs()...)
	}
	return err
}

// publish writes every report and returns the command's outcome.
func (o *output) publish(report *reports.Report) error {
	o.published, o.strict = true, o.strict || report.Strict
	if report.Strict = o.strict; o.baseline != nil {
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
	if status := report.ExitCode(o.strict); status != 0 {
		return exitStatus(status)
	}
	return nil
}

// writeFiles goes on after one that fails.
func (o *output) writeFiles(report *reports.Report) (err error) {
	for _, d := range o.destinations() {
		err = errors.Join(err, reports.WriteFile(d.path, func(w io.Writer) error { return d.write(w, report) }))
	}
	return err
}

func takesColor(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
