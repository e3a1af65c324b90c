package main

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// narrowingFlags leave cases out of `self`, so that it cannot vouch for every row.
var narrowingFlags = []string{"run", "skip", "kind", "revision", "transport", "shard"}

// untestedRows gives each row that no case passed for as a target that was not tested, which every format shows.
// Without it, a row whose cases all skip would go unnoticed.
func untestedRows(tested []reports.Target) (untested []reports.Target) {
	passed := map[string]bool{}
	for _, target := range tested {
		for _, result := range target.Results {
			passed[result.Case] = passed[result.Case] || result.Verdict == reports.Pass
		}
	}
	for _, gap := range cases.Gaps(slices.DeleteFunc(cases.All(), func(c harness.Case) bool { return !passed[c.ID] })) {
		untested = append(untested, reports.Target{Name: "the row " + string(gap.Row), Role: gap.Role.String(),
			Unreachable: whyUntested(gap, tested)})
	}
	return untested
}

func whyUntested(gap cases.Gap, tested []reports.Target) string {
	for _, target := range tested {
		for _, result := range target.Results {
			if target.Role == gap.Role.String() && slices.Contains(result.Rows, string(gap.Row)) {
				return fmt.Sprintf("no %s case passed for it; %s gave %s: %s", gap.Role, result.Case, result.Verdict,
					result.Observed)
			}
		}
	}
	return fmt.Sprintf("no %s case ran for it", gap.Role)
}
