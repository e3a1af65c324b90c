package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

func payloadCases() []harness.Case {
	all := slices.Concat(toolBudgetCases, resultBudgetCases, proxyBudgetCases, wireBudgetCases)
	for i := range all {
		all[i].Budget = true
	}
	return all
}

// ceilingsOver words the ceilings that a figure exceeds, or is "".
func ceilingsOver(figure reports.Figure) string {
	var parts []string
	for _, ceiling := range figure.Exceeded() {
		parts = append(parts, fmt.Sprintf("%s (%s)", humanize.Comma(ceiling.Amount), ceiling.Host))
	}
	return strings.Join(parts, " and ")
}

// holdAgainstHosts records a figure, and warns if any host takes less. The text words the amount.
func holdAgainstHosts(t *harness.T, figure reports.Figure, text, advice string) {
	t.Record(figure)
	preferWithinHosts(t, figure, text, advice)
	t.Observe("%s", text)
}

func preferWithinHosts(t *harness.T, figure reports.Figure, text, advice string) {
	if cost := t.Hosts().CostOver(figure); cost != "" {
		advice = ": " + cost + advice
	}
	t.Prefer(figure.Exceeded()).To(BeEmpty(), "%s, which is over %s%s", text, ceilingsOver(figure), advice)
}
