package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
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
	t.Prefer(figure.Exceeded()).To(BeEmpty(), "%s, which is over %s%s", text, ceilingsOver(figure), advice)
	t.Observe("%s", text)
}

// firstOf names the first few, and counts the rest.
func firstOf(names []string) string {
	const named = 3
	if len(names) <= named {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:named], ", "), common.Comma(len(names)-named))
}
