package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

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

// prepare finds a bad path or baseline before the run, not after it.
func (o *output) prepare() (err error) {
	taken := map[string]string{}
	if o.baselinePath != o.writeBaseline {
		taken[filepath.Clean(o.baselinePath)] = "--baseline"
	}
	for _, d := range o.destinations() {
		if other, clash := taken[filepath.Clean(d.path)]; clash && d.path != "." {
			return fmt.Errorf("%s and %s both name %s", other, d.flag, d.path)
		}
		if taken[filepath.Clean(d.path)] = d.flag; d.path == stdoutPath {
			continue
		}
		if err := reports.CheckWritable(d.path); err != nil {
			return fmt.Errorf("%s: %w", d.flag, err)
		}
	}
	if _, err := o.previousBaseline(); err != nil {
		return err
	}
	if o.baselinePath != "" {
		o.baseline, err = reports.LoadBaseline(o.baselinePath, caseIDs()...)
	}
	return err
}

// publish writes every report, even if one fails, and returns the command's outcome.
func (o *output) publish(report *reports.Report) error {
	if o.baseline != nil {
		o.baseline.Apply(report, o.strict)
	}
	screen := os.Stdout
	var failures []error
	for _, d := range o.destinations() {
		write := func(w io.Writer) error { return d.write(w, report) }
		if d.path == stdoutPath {
			screen = os.Stderr
			failures = append(failures, write(os.Stdout))
		} else {
			failures = append(failures, reports.WriteFile(d.path, write))
		}
	}
	options := reports.TerminalOptions{Color: takesColor(screen), Verbose: o.verbose, Strict: o.strict}
	if err := errors.Join(append(failures, reports.WriteTerminal(screen, report, options))...); err != nil {
		return err
	}
	if status := report.ExitCode(o.strict); status != 0 {
		return exitStatus(status)
	}
	return nil
}

func takesColor(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
