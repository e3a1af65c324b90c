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

const revision = string(message.V20260728)

var officialTotal = regexp.MustCompile(`Total: (\d+) passed, (\d+) failed`)

func (p programs) goSDKOnHTTP() []string { return []string{p.goSDK, "-http", "127.0.0.1:{port}"} }

// againstOfficialSuite counts the memory of the reference too, which runs beside our harness.
func (p programs) againstOfficialSuite() error {
	address, server, err := listening(p.goSDKOnHTTP()...)
	if err != nil {
		return err
	}
	defer end(server)
	url := "http://" + address + "/mcp"
	ours := func() *exec.Cmd {
		return exec.Command(p.conform, "server", url, "--kind", "conformance", "--revision", revision)
	}
	theirs := func() *exec.Cmd {
		return exec.Command("node", p.official, "server", "--url", url, "--requirements", revision)
	}

	const against = "official suite"
	checks := comparison{what: "Conformance run: checks", format: "%.0f", against: against}
	wall := comparison{what: "Conformance run: wall time", format: "%.2f s", against: against}
	memory := comparison{what: "Conformance run: peak memory", format: "%.0f MiB", against: against}
	ourCount, ourErr := p.ourChecks(ours())
	theirCount, theirErr := officialChecks(theirs())
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	checks.add(ourCount, theirCount)
	for range p.rounds {
		ourTime, ourErr := finish(ours(), nil)
		theirTime, theirErr := finish(theirs(), nil)
		ourPeak, ourPeakErr := peakMemory(ours(), true)
		theirPeak, theirPeakErr := peakMemory(theirs(), true)
		if err := errors.Join(ourErr, theirErr, ourPeakErr, theirPeakErr); err != nil {
			return err
		}
		wall.add(ourTime, theirTime)
		memory.add(ourPeak, theirPeak)
	}
	checks.print()
	wall.print()
	memory.print()
	return nil
}

// againstOfficialClientSuite gives the time for each check, since the two suites differ much in how many they make.
func (p programs) againstOfficialClientSuite() error {
	ours := func() *exec.Cmd {
		return exec.Command(p.conform, "client", "--contract", "official", "--kind", "conformance", "--revision", revision, "--", p.goClient)
	}
	theirs := func() *exec.Cmd {
		return exec.Command("node", p.official, "client", "--command", p.goClient, "--requirements", revision)
	}
	checks := comparison{what: "Client conformance run: checks", format: "%.0f", against: "official suite"}
	each := comparison{what: "Client conformance run: time for each check", format: "%.1f ms", against: checks.against}
	ourCount, ourErr := p.ourChecks(ours())
	theirCount, theirErr := officialChecks(theirs())
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	checks.add(ourCount, theirCount)
	for range p.rounds {
		ourTime, ourErr := finish(ours(), nil)
		theirTime, theirErr := finish(theirs(), nil)
		if err := errors.Join(ourErr, theirErr); err != nil {
			return err
		}
		each.add(1000*ourTime/ourCount, 1000*theirTime/theirCount)
	}
	checks.print()
	each.print()
	return nil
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
