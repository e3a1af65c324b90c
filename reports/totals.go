package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const knownColumn = "known"

var totalColumns = []string{
	string(Pass), string(Fail), string(Warn), string(Blocked), string(Error), knownColumn, string(Skip),
}

// column is where a result is totalled. A known finding is counted apart from its verdict.
func (r *Result) column() string {
	if r.Known != "" && r.Verdict.isFinding() {
		return knownColumn
	}
	return string(r.Verdict)
}

// countByColumn counts the results of the given kinds, or all if none is given.
func countByColumn(results []Result, of ...Kind) map[string]int {
	counts := map[string]int{}
	for i := range results {
		if len(of) == 0 || slices.Contains(of, results[i].Kind) {
			counts[results[i].column()]++
		}
	}
	return counts
}

func countedColumns(counts map[string]int, strict bool) (parts []string) {
	for _, column := range totalColumns {
		if counts[column] == 0 {
			continue
		}
		part := fmt.Sprintf("%d %s", counts[column], column)
		if column == string(Warn) && strict {
			part += " (failing under --strict)"
		}
		parts = append(parts, part)
	}
	return parts
}

// tally is the one line that follows the outcome.
func (r *Report) tally() string {
	counts, unreachable := map[string]int{}, 0
	for _, target := range r.Targets {
		for column, n := range countByColumn(target.Results) {
			counts[column] += n
		}
		if target.Unreachable != "" {
			unreachable++
		}
	}
	parts := countedColumns(counts, r.Strict)
	if len(r.Stale) > 0 {
		parts = append(parts, fmt.Sprintf("%d stale in the baseline", len(r.Stale)))
	}
	if unreachable > 0 {
		parts = append(parts, counted(unreachable, "target")+" not tested")
	}
	if summary := r.lockSummary(); summary != "" {
		parts = append(parts, summary)
	}
	run := fmt.Sprint("seed ", r.Seed)
	if r.FailOn != "" {
		run += ", failing from " + label(r.FailOn)
	}
	if r.Shard != "" {
		run += ", shard " + label(r.Shard)
	}
	took := (time.Duration(r.DurationMs) * time.Millisecond).Round(100 * time.Millisecond)
	return fmt.Sprintf("%s in %s (%s)", cmp.Or(strings.Join(parts, ", "), "no results"), took, run)
}
