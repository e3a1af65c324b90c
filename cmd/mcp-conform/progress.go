package main

import (
	"fmt"
	"os"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	eraseLine = "\r\x1b[K"
	// logSteps is the number of progress lines in a log, where a line cannot be rewritten.
	logSteps = 4
)

// showProgress returns a harness.Options.Progress that writes to stderr, and names each cause as soon as it is found.
func showProgress(label string) func(done, total int, result reports.Result) {
	live, found := isTerminal(os.Stderr), map[string]bool{}
	return func(done, total int, result reports.Result) {
		if result.HasCause() {
			if cause := causes.Of(&result); !found[cause.ID] {
				found[cause.ID] = true
				clearProgress()
				_, _ = fmt.Fprintf(os.Stderr, "%s: found %s: %s\n", label, cause.Severity, reports.Inert(cause.Title))
			}
		}
		switch {
		case live:
			_, _ = fmt.Fprintf(os.Stderr, "%s%s %d/%d  %.50s", eraseLine, label, done, total, result.Case)
		case total > logSteps*logSteps && done*logSteps/total > (done-1)*logSteps/total:
			_, _ = fmt.Fprintf(os.Stderr, "%s %d/%d\n", label, done, total)
		}
	}
}

func clearProgress() {
	if isTerminal(os.Stderr) {
		_, _ = fmt.Fprint(os.Stderr, eraseLine)
	}
}
