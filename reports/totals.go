package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const knownColumn = "known"

var (
	totalColumns = []string{string(Pass), string(Fail), string(Warn), string(Blocked), string(Error), knownColumn, string(Skip)}
	// outcomeWords is by exit code.
	outcomeWords = [...]string{"Passed", "Failed", "Incomplete"}
)

// column is where a result is totalled. A known finding is counted apart from its verdict.
func (r *Result) column() string {
	if r.Known != "" && r.Verdict.isFinding() {
		return knownColumn
	}
	return string(r.Verdict)
}

func countByColumn(results []Result) map[string]int {
	counts := map[string]int{}
	for i := range results {
		counts[results[i].column()]++
	}
	return counts
}

func ofKind(results []Result, kind Kind) []Result {
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Kind != kind })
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
func (r *Report) tally(strict bool) string {
	counts, unreachable := map[string]int{}, 0
	for _, target := range r.Targets {
		for column, n := range countByColumn(target.Results) {
			counts[column] += n
		}
		if target.Unreachable != "" {
			unreachable++
		}
	}
	parts := countedColumns(counts, strict)
	if len(r.Stale) > 0 {
		parts = append(parts, fmt.Sprintf("%d stale in the baseline", len(r.Stale)))
	}
	if unreachable > 0 {
		parts = append(parts, counted(unreachable, "target")+" not tested")
	}
	run := fmt.Sprint("seed ", r.Seed)
	if r.Shard != "" {
		run += ", shard " + label(r.Shard)
	}
	took := (time.Duration(r.DurationMs) * time.Millisecond).Round(100 * time.Millisecond)
	return fmt.Sprintf("%s in %s (%s)", cmp.Or(strings.Join(parts, ", "), "no results"), took, run)
}
