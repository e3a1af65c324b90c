package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	eraseLine = "\r\x1b[K"
	// logSteps is the number of progress lines in a log, where a line cannot be rewritten.
	logSteps = 4
)

// showProgress has a run count its cases on stderr, beside its news.
func showProgress(options *harness.Options, label string) {
	showNews(options, label)
	live := isTerminal(os.Stderr)
	options.Progress = func(done, total int, result reports.Result) {
		switch {
		case live:
			_, _ = fmt.Fprintf(os.Stderr, "%s%s %d/%d  %.50s", eraseLine, label, done, total, result.Case)
		case total > logSteps*logSteps && done*logSteps/total > (done-1)*logSteps/total:
			_, _ = fmt.Fprintf(os.Stderr, "%s %d/%d\n", label, done, total)
		}
	}
}

// showNews has a run name each cause on stderr as soon as it is found, and say what it waits for.
func showNews(options *harness.Options, label string) {
	say := func(format string, values ...any) {
		clearProgress()
		_, _ = fmt.Fprintf(os.Stderr, "%.200s: %s\n", reports.Inert(label), fmt.Sprintf(format, values...))
	}
	named := map[string]bool{}
	options.Found = func(result reports.Result) {
		if cause := causes.Of(&result); !named[cause.ID] {
			named[cause.ID] = true
			say("found %s: %s", cause.Severity, reports.Inert(cause.Title))
		}
	}
	var limited sync.Once
	options.Delayed = func(delay trial.Delay, atMost time.Duration) {
		switch delay {
		case trial.RateLimit:
			limited.Do(func() { say("slowing down for a rate limit, with waits of at most %s", atMost) })
		case trial.TimeLimits:
			say("waiting for time limits to strike, for at most %s", atMost)
		}
	}
}

func clearProgress() {
	if isTerminal(os.Stderr) {
		_, _ = fmt.Fprint(os.Stderr, eraseLine)
	}
}
