package reports_test

import (
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

var _ = DescribeTable("ExitCode",
	func(r reports.Result, lenient, strict int) {
		report := reportOf(result("first pass"), r)
		Expect([]int{report.ExitCode(false), report.ExitCode(true)}).To(Equal([]int{lenient, strict}))
		report.Stale = []reports.BaselineEntry{{Case: "first"}}
		Expect(report.ExitCode(false)).To(Equal(max(lenient, 1)), "with a stale entry")
		report.Partial = true
		Expect(report.ExitCode(false)).To(Equal(2), "when partial")
	},
	Entry("skip", result("a skip"), 0, 0),
	Entry("warn", result("a warn"), 0, 1),
	Entry("fail", result("a fail"), 1, 1),
	Entry("blocked", result("a blocked"), 1, 1),
	Entry("known warn", result("a warn", known), 0, 0),
	Entry("known fail", result("a fail", known), 0, 0),
	Entry("error, even if marked as known", result("a error", known), 2, 2),
)

var _ = DescribeTable("A run that judged nothing exits 2, and every format says so",
	func(report *reports.Report) {
		Expect(report.ExitCode(false)).To(Equal(2))
		for name, write := range formatsForPeople {
			Expect(write.of(report)).To(And(ContainSubstring("Nothing was judged"), Not(ContainSubstring("Passed:"))), name)
		}
		_, junit := asJUnit(report, false)
		Expect(junit.Errors).To(Equal(1))
		Expect(format(reports.WriteSARIF).of(report)).To(ContainSubstring(`"executionSuccessful": false`))
	},
	Entry("with only skips", reportOf(result("a skip"), result("b skip"))),
	Entry("with only blocked cases that are known", reportOf(result("a blocked", known))),
	Entry("in a shard", shardOf("1/2", nil, result("a skip"))),
	Entry("with no results", reportOf()),
	Entry("with no targets", &reports.Report{}),
)

var _ = Describe("A report of a strict run", func() {
	strictly := func(results ...reports.Result) *reports.Report {
		return shardOf("", func(r *reports.Report) { r.Strict = true }, results...)
	}

	It("fails on a warning, and gives each format as the flag does", func() {
		Expect(strictly(result("a warn")).ExitCode(false)).To(Equal(1))
		for name, write := range formatsForPeople {
			flagged := rendered(func(w io.Writer) error { return write(w, reportOf(result("a warn")), true) })
			Expect(write.of(strictly(result("a warn")))).
				To(And(Equal(flagged), Not(Equal(write.of(reportOf(result("a warn")))))), name)
		}
	})

	It("is strict for baselines, merges and diffs", func() {
		Expect(asBaseline(strictly(result("a warn")), nil, false)).To(ContainSubstring("verdict: warn"))
		fixed := strictly(result("a pass"))
		baselineOf("case: a, verdict: warn, reason: r").Apply(fixed, false)
		Expect(fixed.Stale).To(HaveLen(1))
		Expect(merged(reportOf(result("a warn")), strictly(result("b pass"))).ExitCode(false)).To(Equal(1))
		_, regressed := diffOf(reportOf(result("a pass")), strictly(result("a warn")), false)
		Expect(regressed).To(BeTrue())
	})
})
