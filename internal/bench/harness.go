package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	revision      = string(message.V20260728)
	officialSuite = "official suite"
)

var officialTotal = regexp.MustCompile(`Total: (\d+) passed, (\d+) failed`)

func (p programs) goSDKOnHTTP() []string { return []string{p.goSDK, "-http", "127.0.0.1:{port}"} }

// suites is one job for both testers. A command runs only once, so each side is a function that makes one.
type suites struct{ ours, theirs func() *exec.Cmd }

func (p programs) suites(ours, theirs []string) suites {
	return suites{
		ours: func() *exec.Cmd {
			return exec.Command(p.conform, slices.Insert(slices.Clone(ours), 1, "--kind", "conformance", "--revision", revision)...)
		},
		theirs: func() *exec.Cmd {
			return exec.Command("node", slices.Concat([]string{p.official}, theirs, []string{"--requirements", revision})...)
		},
	}
}

// checksAndTime prints how many checks each side makes and how long it takes, and then the time for each check.
func (p programs) checksAndTime(what string, job suites) error {
	checks := comparison{what: what + ": checks", format: "%.0f", against: officialSuite}
	wall := comparison{what: what + ": wall time", format: "%.2f s", against: officialSuite}
	each := comparison{what: what + ": time for each check", format: "%.1f ms", against: officialSuite}
	ourCount, ourErr := p.ourChecks(job.ours())
	theirCount, theirErr := officialChecks(job.theirs())
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	checks.add(ourCount, theirCount)
	for range p.rounds {
		ourTime, ourErr := finish(job.ours(), nil)
		theirTime, theirErr := finish(job.theirs(), nil)
		if err := errors.Join(ourErr, theirErr); err != nil {
			return err
		}
		wall.add(ourTime, theirTime)
		each.add(1000*ourTime/ourCount, 1000*theirTime/theirCount)
	}
	checks.print()
	wall.print()
	each.print()
	return nil
}

// againstOfficialSuite counts the memory of the reference too, which runs beside our harness.
func (p programs) againstOfficialSuite() error {
	address, server, err := listening(p.goSDKOnHTTP()...)
	if err != nil {
		return err
	}
	defer end(server)
	url := "http://" + address + "/mcp"
	job := p.suites([]string{"server", url}, []string{"server", "--url", url})
	if err := p.checksAndTime("Conformance run", job); err != nil {
		return err
	}
	memory := comparison{what: "Conformance run: peak memory", format: "%.0f MiB", against: officialSuite}
	for range p.rounds {
		ourPeak, ourErr := peakMemory(job.ours(), true)
		theirPeak, theirErr := peakMemory(job.theirs(), true)
		if err := errors.Join(ourErr, theirErr); err != nil {
			return err
		}
		memory.add(ourPeak, theirPeak)
	}
	memory.print()
	return nil
}

func (p programs) againstOfficialClientSuite() error {
	return p.checksAndTime("Client conformance run",
		p.suites([]string{"client", "--contract", "official", "--", p.goClient}, []string{"client", "--command", p.goClient}))
}

func (p programs) ourChecks(command *exec.Cmd) (checks float64, err error) {
	path := filepath.Join(p.scratch, "report.json")
	command.Args = slices.Insert(command.Args, 2, "--json", path)
	if _, err := finish(command, nil); err != nil {
		return 0, err
	}
	report, err := reports.ReadJSON(path)
	if err != nil {
		return 0, err
	}
	for _, result := range report.Targets[0].Results {
		checks += float64(result.Checks)
	}
	return checks, nil
}

func officialChecks(command *exec.Cmd) (float64, error) {
	var output strings.Builder
	command.Stdout = &output
	if _, err := finish(command, nil); err != nil {
		return 0, err
	}
	total := officialTotal.FindStringSubmatch(output.String())
	if total == nil {
		return 0, fmt.Errorf("%s printed no total", command)
	}
	passed, _ := strconv.Atoi(total[1])
	failed, _ := strconv.Atoi(total[2])
	return float64(passed + failed), nil
}

func (p programs) wholeRun() error {
	wall := comparison{what: "Whole default run: wall time", format: "%.1f s", against: "its patience"}
	for range p.rounds {
		arguments := append([]string{"server", "http://127.0.0.1:{port}/mcp", "--"}, p.goSDKOnHTTP()...)
		seconds, err := finish(exec.Command(p.conform, arguments...), nil)
		if err != nil {
			return err
		}
		wall.add(seconds, harness.DefaultPatience.Seconds())
	}
	wall.print()
	return nil
}

// memoryByBudget tests the reference on stdio, which reads every byte of a line that is too long.
func (p programs) memoryByBudget() error {
	peakAt := func(budget int) (float64, error) {
		return peakMemory(exec.Command(p.conform, "server", "--byte-budget", strconv.Itoa(budget), "--", p.conform,
			"ref", "serve"), false)
	}
	memory := comparison{what: "Harness memory at ten times the byte budget", format: "%.0f MiB", against: "default budget"}
	for range p.rounds {
		raised, raisedErr := peakAt(10 * harness.MaxInputBytes)
		usual, usualErr := peakAt(harness.MaxInputBytes)
		if err := errors.Join(raisedErr, usualErr); err != nil {
			return err
		}
		memory.add(raised, usual)
	}
	memory.print()
	return nil
}
