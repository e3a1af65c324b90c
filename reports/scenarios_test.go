package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

var _ = Describe("the view by scenario", func() {
	result := func(id, revision string, verdict reports.Verdict) reports.Result {
		return reports.Result{Case: id, Revision: revision, Verdict: verdict}
	}
	write := func(target reports.Target) string {
		var page strings.Builder
		Expect(reports.WriteScenarios(&page, &reports.Report{Targets: []reports.Target{target}}, "theirs", func(role string) []reports.Scenario {
			return map[string][]reports.Scenario{"server": {
				{Name: "whole", Required: []string{"2026-07-28"}, Cases: []string{"a"}},
				{Name: "mixed", Cases: []string{"a", "b"}, Differs: "Milder."},
				{Name: "partial", Cases: []string{"a", "c", "d"}},
				{Name: "untested", Cases: []string{"c", "traffic/shapes"}},
				{Name: "once", Cases: []string{"a", "e"}},
			}}[role]
		})).To(Succeed())
		return page.String()
	}

	It("has the worst verdict at each revision, and no plain pass where a case did not run", func() {
		Expect(write(reports.Target{Name: "s", Role: "server", Results: []reports.Result{
			result("a", "2025-11-25", reports.Pass), result("a", "2026-07-28", reports.Pass), result("a", "2026-07-28", reports.Skip),
			result("b", "2025-11-25", reports.Pass), result("b", "2025-11-25", reports.Fail), result("b", "2026-07-28", reports.Pass),
			result("c", "2026-07-28", reports.Skip), result("traffic/shapes", "2026-07-28", reports.Pass),
			result("e", "2026-07-28", reports.Warn),
		}})).To(HaveSuffix(strings.ReplaceAll(`| Scenario | Scored at | 2026-07-28 | 2025-11-25 | Cases | Difference |
| --- | --- | --- | --- | --- | --- |
| ~whole~ | 2026-07-28 | pass | - | pass: ~a~ |  |
| ~mixed~ |  | pass | **fail** | fail: ~b~; pass: ~a~ | Milder. |
| ~partial~ |  | pass in part | pass in part | pass: ~a~; not run: ~c~, ~d~ |  |
| ~untested~ |  | - | - | pass: ~traffic/shapes~; not run: ~c~ |  |
| ~once~ |  | **warn** | **warn** | warn: ~e~; pass: ~a~ |  |
`, "~", "`")))
	})

	It("says so of a role with no scenarios", func() {
		Expect(write(reports.Target{Name: "g", Role: "gateway"})).To(ContainSubstring("no scenarios here for this role"))
	})

	It("keeps the text of a saved report from being markup", func() {
		page := write(reports.Target{Name: "<b>", Role: "server", Results: []reports.Result{result("a", "<i>|\n", reports.Pass)}})
		Expect(page).To(And(ContainSubstring("## `<b>`"), ContainSubstring("| `<i>\\x7c")))
	})
})
