package reports_test

import (
	"io"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

func exitUnder(baseline string, report *reports.Report) int {
	GinkgoHelper()
	loaded(baseline).Apply(report, false)
	return report.ExitCode(false)
}

func called(name string, results ...reports.Result) *reports.Report {
	return shardOf("", func(r *reports.Report) { r.Targets[0].Name = name }, results...)
}

var _ = Describe("An entry that says what was seen", func() {
	crash := result("a fail", faults("x", "y"), leaving(reports.Exited))

	DescribeTable("accepts only those faults with that aftermath, and every format says why not",
		func(now reports.Result, why string) {
			report := reportOf(now)
			Expect(exitUnder(asBaseline(reportOf(crash), nil, false), report)).To(Equal(min(1, len(why))))
			Expect(report.Targets[0].Results[0].NotKnown).To(Equal(why))
			for name, write := range formatsForPeople {
				Expect(write.of(report)).To(ContainSubstring(why), name)
			}
		},
		Entry("the same", crash, ""),
		Entry("one of them", result("a fail", observed("y"), leaving(reports.Exited)), ""),
		Entry("a further one", result("a fail", faults("x", "z", "y"), leaving(reports.Exited)),
			"its entry has “x” and 1 more; now there is “z”"),
		Entry("a hang", result("a fail", faults("x", "y"), leaving(reports.Unresponsive)),
			"its entry has the aftermath exited; now it is unresponsive"),
	)

	It("may stand beside another for the same case", func() {
		baseline := baselineOf("case: a, Observed: x, reason: one",
			"case: a, observed: [y], Aftermath: Exited, reason: two", "case: a, reason: any")
		Expect(reasons(baseline, result("a fail", observed("x")), result("a fail", observed("y"), leaving(reports.Exited)),
			result("a fail", observed("y")))).To(Equal([]string{"one", "two", "any"}))
	})

	It("is replaced when its finding has changed, and hands on its reason if its fault is still there", func() {
		previous := loaded(listStart +
			"# Ours.\n- {case: a, observed: x, reason: reviewed}\n- {case: b, observed: x, reason: outdated}\n")
		report := reportOf(result("a fail", faults("x", "y")), result("b fail", observed("z")))
		text := asBaseline(report, previous, false)
		Expect(text).To(
			And(MatchRegexp(`# Ours.\n  - case: a\n(.*\n){2}    observed:\n +- x\n +- "?y"?\n    reason: reviewed\n`),
				Not(ContainSubstring("outdated"))))
		Expect(exitUnder(text, report)).To(BeZero())
	})

	It("stays beside its successor when a shard writes the file", func() {
		text := asBaseline(shardOf("1/2", nil, result("a fail", observed("y"))),
			loaded(asBaseline(reportOf(result("a fail")), nil, false)), false)
		Expect([]int{exitUnder(text, reportOf(result("a fail"))),
			exitUnder(text, reportOf(result("a fail", observed("y"))))}).To(HaveEach(0))
	})

	It("holds a fault of any length", func() {
		report := called(strings.Repeat("\xff", 1<<20), result("a fail", observed(strings.Repeat("\x00", 1<<20))))
		report.Targets[0].Named = true
		Expect(exitUnder(asBaseline(report, nil, false), report)).To(BeZero())
	})
})

var _ = Describe("The target of an entry", func() {
	DescribeTable("is written, and keeps the entry from another server",
		func(change func(*reports.Report)) {
			text := asBaseline(shardOf("", change, result("a fail")), nil, false)
			Expect(exitUnder(text, reportOf(result("a fail")))).To(BeZero())
			Expect(exitUnder(text, called("other", result("a fail")))).To(Equal(1))
		},
		Entry("for one server of a config", func(r *reports.Report) { r.Config = "mcp.json" }),
		Entry("for a target that was given a name", func(r *reports.Report) { r.Targets[0].Named = true }),
	)

	DescribeTable("may hold what a name now hides",
		func(name string, status int) {
			baseline := listStart + `- {case: a, reason: r, target: "node a.js --header 'Key: x y' --token abc stdio"}`
			Expect(exitUnder(baseline, called(name, result("a fail")))).To(Equal(status))
		},
		Entry(nil, "node a.js --header 'Key: ***' --token *** stdio", 0),
		Entry(nil, "node a.js --header *** --token '***' stdio", 0),
		Entry(nil, "node b.js --header *** --token *** stdio", 1),
		Entry(nil, "node a.js --header *** --secret *** stdio", 1),
		Entry(nil, "node a.js --header *** --token *** http", 1),
	)

	It("is not taken for a masked name while the target of that very name is there", func() {
		report := merged(called("node a.js", result("a fail")), called("node ***", result("a fail")))
		Expect(exitUnder(listStart+"- {case: a, reason: r, target: node a.js}", report)).To(Equal(1))
	})
})

var _ = Describe("A target that went down", func() {
	DescribeTable("fails the run under any baseline, and the report says why",
		func(down func(*reports.Result)) {
			report := reportOf(result("a fail"), result("b blocked", down))
			text := asBaseline(report, nil, false)
			Expect(text).To(And(ContainSubstring("case: a"), Not(ContainSubstring("case: b"))))
			Expect(exitUnder(text, report)).To(Equal(1))
			Expect(exitUnder(text+"  - {case: b, reason: r}\n  - {case: b, verdict: blocked, reason: r}\n",
				report)).To(Equal(1))
			for name, write := range formatsForPeople {
				Expect(write.of(report)).To(ContainSubstring("no baseline accepts that"), name)
			}
		},
		Entry("with a cause", blockedBy("a")),
		Entry("with none", targetDown),
	)

	It("fails a saved report in which its blocked cases are known", func() {
		report, err := reports.ReadJSON(
			saved(asJSON(reportOf(result("a fail", known), result("b blocked", blockedBy("a"), known)))))
		Expect(err).NotTo(HaveOccurred())
		Expect(report.ExitCode(false)).To(Equal(1))
	})

	It("costs the baseline no entry", func() {
		previous := baselineOf("case: a, reason: r", "case: b, verdict: blocked, observed: x, reason: r")
		whole := asBaseline(reportOf(), previous, false)
		Expect(whole).To(And(ContainSubstring("case: a"), ContainSubstring("case: b")))
		Expect(asBaseline(reportOf(result("a blocked", targetDown), result("b blocked", targetDown)), previous, false)).
			To(Equal(whole))
		report := reportOf(result("a pass"))
		report.Targets = append(report.Targets, reports.Target{Name: "other", Unreachable: "it did not start"})
		Expect(asBaseline(report, previous, false)).To(Equal(whole), "the entry may be for the target that was not tested")
	})
})

var _ = It("writes no baseline that would not load", func() {
	Expect(reports.WriteBaseline(io.Discard, reportOf(result("a fail pigeon")), nil, false)).
		To(MatchError(ContainSubstring("would not load")))
	report := reportOf()
	for i := range 1000 {
		long := result("a fail", observed(strings.Repeat("x", 4000)))
		long.Case = strings.Repeat("a", i+1)
		report.Targets[0].Results = append(report.Targets[0].Results, long)
	}
	Expect(reports.WriteBaseline(io.Discard, report, nil, false)).To(MatchError(ContainSubstring("larger than 4 MiB")))
})
