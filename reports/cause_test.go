package reports_test

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

// showing gives results of several cases one cause.
func showing(cause string, severity reports.Severity, results ...reports.Result) *reports.Report {
	report := reportOf(results...)
	for i := range results {
		results[i].Cause = cause
		results[i].Reproduce = "run --run " + results[i].Case + " --revision " + results[i].Revision + " -- server"
	}
	report.Targets[0].Causes = []reports.Cause{{ID: cause, Title: "It breaks", Severity: severity, Layer: reports.Protocol}}
	report.Targets[0].SettleCauses()
	return report
}

func accepting(entries string) *reports.Baseline {
	GinkgoHelper()
	baseline, err := reports.LoadBaseline(saved("format: 1\nknown:\n" + entries))
	Expect(err).NotTo(HaveOccurred())
	Expect(baseline.BindCauses(func() map[string][]string {
		return map[string][]string{"exits": {"a", "b"}, "hangs": {"a", "b"}}
	})).To(Succeed())
	return baseline
}

var _ = Describe("A cause", func() {
	It("has its cases, and one rerun line for those that the same command runs", func() {
		report := showing("exits", reports.High, result("a warn"), result("b fail"), result("c fail stdio 2026-07-28"),
			result("d pass"), result("e blocked", blockedBy("b")))
		Expect(report.Targets[0].Causes).To(ConsistOf(And(HaveField("Cases", []string{"b", "c", "a"}),
			HaveField("Rerun", "run --run b,a --revision 2025-11-25 -- server"))))
		Expect(report.Targets[0].Results[3:]).To(HaveExactElements(HaveField("Cause", ""), HaveField("Cause", "exits")))
	})

	It("outlives a merge and a saved report", func() {
		merged, err := reports.Merge([]*reports.Report{showing("exits", reports.High, result("a fail")),
			showing("exits", reports.High, result("b fail")), showing("other", reports.Critical, result("c fail"))}, nil)
		Expect(err).NotTo(HaveOccurred())
		read, err := reports.ReadJSON(saved(rendered(func(w io.Writer) error { return reports.WriteJSON(w, merged) })))
		Expect(err).NotTo(HaveOccurred())
		Expect(read.Targets[0].Causes).To(HaveExactElements(HaveField("ID", "other"),
			And(HaveField("ID", "exits"), HaveField("Cases", []string{"a", "b"}))))
	})

	It("is the graver one where merged reports differ on a case", func() {
		for _, grave := range []string{"a", "z"} {
			merged, err := reports.Merge([]*reports.Report{showing("mild", reports.High, result("a fail")),
				showing(grave, reports.Critical, result("a fail"))}, nil)
			Expect(err).NotTo(HaveOccurred())
			Expect(merged.Targets[0].Causes).To(ConsistOf(HaveField("ID", grave)))
		}
	})

	It("is one alert in SARIF, and its results are each a test in JUnit", func() {
		report := showing("exits", reports.High, result("a fail"), result("b fail"), result("b fail http"))
		var log struct {
			Runs []struct {
				Results []struct {
					RuleID string `json:"ruleId"`
				} `json:"results"`
			} `json:"runs"`
		}
		Expect(json.Unmarshal([]byte(format(reports.WriteSARIF).of(report)), &log)).To(Succeed())
		Expect(log.Runs[0].Results).To(ConsistOf(HaveField("RuleID", "exits")))
		Expect(strings.Count(format(reports.WriteJUnit).of(report), "Cause: It breaks [high")).To(Equal(3))
	})

	DescribeTable("fails a run from the severity of FailOn, whatever its verdict",
		func(words string, severity reports.Severity, status int) {
			report := showing("exits", severity, result(words), result("z pass"))
			report.FailOn = reports.High
			Expect(report.ExitCode(false)).To(Equal(status))
			junit := format(reports.WriteJUnit).of(report)
			Expect(strings.Contains(junit, "<failure") || strings.Contains(junit, "<error")).To(Equal(status == 1))
		},
		Entry(nil, "a fail", reports.Medium, 0),
		Entry(nil, "a fail", reports.Critical, 1),
		Entry(nil, "a warn", reports.High, 1),
		Entry(nil, "a blocked", reports.Low, 1),
	)

	It("is refused in a saved report if its severity is unknown", func() {
		text := rendered(func(w io.Writer) error {
			return reports.WriteJSON(w, showing("exits", "dire", result("a fail")))
		})
		Expect(reports.ReadJSON(saved(text))).Error().To(MatchError(ContainSubstring(`the severity "dire"`)))
	})
})

var _ = Describe("A baseline's entry for a cause", func() {
	const exits = "  - {cause: Exits, reason: upstream}\n"
	outcome := func(entries string, report *reports.Report) int {
		accepting(entries).Apply(report, false)
		return report.ExitCode(false)
	}

	It("accepts it in every case, and no other cause in those cases", func() {
		Expect(outcome(exits, showing("exits", reports.High, result("a fail"), result("b fail http")))).To(Equal(0))
		Expect(outcome(exits, showing("hangs", reports.High, result("a fail")))).To(Equal(1))
		Expect(outcome(exits, showing("exits", reports.High, result("a fail"), result("b blocked")))).To(Equal(1))
	})

	It("can be for one target", func() {
		for name, status := range map[string]int{"node server.js": 0, "another": 1} {
			Expect(outcome("  - {cause: exits, target: "+name+", reason: upstream}\n",
				showing("exits", reports.High, result("a fail")))).To(Equal(status))
		}
	})

	It("is stale once its cases pass, unless the run left some out", func() {
		report := reportOf(result("a pass"))
		Expect(outcome(exits, report)).To(Equal(1))
		Expect(report.Stale).To(ConsistOf(HaveField("Cause", "exits")))
		report.Narrowed = true
		Expect(outcome(exits, report)).To(Equal(0))
	})

	It("is stale for a warning where a severity is the gate", func() {
		report := reportOf(result("a pass"))
		Expect(outcome("  - {cause: exits, verdict: warn, reason: upstream}\n", report)).To(Equal(0))
		report.FailOn = reports.High
		Expect(outcome("  - {cause: exits, verdict: warn, reason: upstream}\n", report)).To(Equal(1))
	})

	It("stays when the baseline is written again, in place of entries for the cases", func() {
		report := showing("exits", reports.High, result("a fail"), result("b fail"))
		Expect(rendered(func(w io.Writer) error { return reports.WriteBaseline(w, report, accepting(exits), false) })).
			To(HaveSuffix("known:\n  - cause: exits\n    reason: upstream\n"))
	})

	It("must name a cause that exists, and no case beside it", func() {
		baseline, err := reports.LoadBaseline(saved("format: 1\nknown:\n" + exits))
		Expect(err).NotTo(HaveOccurred())
		Expect(baseline.BindCauses(func() map[string][]string { return map[string][]string{} })).
			To(MatchError(ContainSubstring(`line 3: no cause is called "exits"`)))
		Expect(reports.LoadBaseline(saved("format: 1\nknown:\n  - {cause: exits, case: a, reason: r}"))).Error().
			To(MatchError(ContainSubstring(`either a "case" or a "cause"`)))
	})
})

var _ = It("A written baseline says what it leaves out", func() {
	report := reportOf(result("a fail"), result("b warn"), result("c blocked", targetDown), result("d error"))
	Expect(reports.LeftOutOfBaseline(report, nil, false)).To(HaveExactElements(
		MatchRegexp(`1 case with warnings.*: b\.`), MatchRegexp(`down.*: c\.`), MatchRegexp(`at fault.*: d\.`)))
	Expect(reports.LeftOutOfBaseline(reportOf(result("b warn")), nil, true)).To(BeEmpty())
})
