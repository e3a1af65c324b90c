package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/internal/pinned"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	heading = "# Written by internal/sdkdata from an interop run. See docs/sdks.md.\n"
	remedy  = "if that is right, run `go run ./internal/sdkdata -write FOLDER` and review the difference"
)

func (p peer) recordPath() string { return filepath.Join("cases/causes/sdks/stock", p.name+".yaml") }

func (p peer) record(report *reports.Report) (sdks.Stock, error) {
	name, version, err := pinned.Package(p.name)
	results := report.Targets[0].Results
	seen := sdks.Observe(results, results[0].Transport)
	if p.role == older {
		clear(seen.Faults) // A fault that has been fixed since is no longer the SDK's.
	}
	return sdks.Stock{SDK: p.sdk, Release: name + " " + version, Date: report.Started.UTC().Format(time.DateOnly),
		Behaviour: seen}, err
}

func (p peer) committedRecord() (committed sdks.Stock, err error) {
	text, err := os.ReadFile(p.recordPath())
	if err == nil {
		err = yaml.Unmarshal(text, &committed)
	}
	return committed, err
}

// coversRecord reports whether a run that has left cases out still has each that the record speaks of.
func (p peer) coversRecord(results []reports.Result) bool {
	committed, err := p.committedRecord()
	for _, caseID := range facts(committed) {
		if caseID != "" && !slices.ContainsFunc(results, func(r reports.Result) bool { return r.Case == caseID }) {
			return false
		}
	}
	return err == nil
}

// writeRecord leaves a record alone if only its date would change.
func (p peer) writeRecord(report *reports.Report) error {
	seen, err := p.record(report)
	if err != nil {
		return err
	}
	if committed, err := p.committedRecord(); err == nil && committed.Release == seen.Release {
		keepUnsettled(seen, committed, report.Targets[0].Results)
		if committed.Date = seen.Date; reflect.DeepEqual(committed, seen) {
			return nil
		}
	}
	text := bytes.NewBufferString(heading)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(seen), encoder.Close()); err != nil {
		return err
	}
	return os.WriteFile(p.recordPath(), text.Bytes(), 0o644)
}

func (p peer) checkRecord(report *reports.Report) error {
	seen, seenErr := p.record(report)
	committed, readErr := p.committedRecord()
	if err := errors.Join(seenErr, readErr); err != nil {
		return err
	}
	if found := differences(committed, seen, report.Targets[0].Results); found != nil {
		return fmt.Errorf("it differs from %s:\n  %s\n%s", p.recordPath(), strings.Join(found, "\n  "), remedy)
	}
	return nil
}

// unsettledCases returns those that the run could not judge, as on a busy machine.
func unsettledCases(results []reports.Result) map[string]bool {
	unsettled := map[string]bool{}
	for _, result := range results {
		if result.Verdict != reports.Pass && !result.HasCause() {
			unsettled[result.Case] = true
		}
	}
	return unsettled
}

// keepUnsettled copies into seen what an earlier run has found in the cases that this one could not judge.
func keepUnsettled(seen, committed sdks.Stock, results []reports.Result) {
	for caseID := range unsettledCases(results) {
		if kinds := committed.Faults[caseID]; kinds != nil && seen.Faults[caseID] == nil {
			seen.Faults[caseID] = kinds
		}
		for era, answers := range seen.Answers {
			if answer := committed.Answers[era][caseID]; answer != "" && answers[caseID] == "" {
				answers[caseID] = answer
			}
		}
	}
}

// differences does not hold it against a run that it could not judge a case.
func differences(committed, seen sdks.Stock, results []reports.Result) (found []string) {
	was, is, unsettled := facts(committed), facts(seen), unsettledCases(results)
	for line := range is {
		if _, recorded := was[line]; !recorded {
			found = append(found, "new: "+reports.Inert(line))
		}
	}
	for line, caseID := range was {
		if _, still := is[line]; !still && !unsettled[caseID] {
			found = append(found, "gone: "+line)
		}
	}
	slices.Sort(found)
	return found
}

// facts returns each thing that a record says, with the case that it is about.
func facts(record sdks.Stock) map[string]string {
	all := map[string]string{fmt.Sprintf("%s is %s on %s", record.Release, record.SDK, record.Transport): ""}
	for era, answers := range record.Answers {
		for caseID, answer := range answers {
			all[fmt.Sprintf("%s (%s) gets %s", caseID, era, answer)] = caseID
		}
	}
	for caseID, kinds := range record.Faults {
		for _, kind := range kinds {
			all[caseID+" finds "+kind] = caseID
		}
	}
	return all
}
