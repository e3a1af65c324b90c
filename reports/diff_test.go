package reports_test

import (
	"fmt"
	"io"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

func diffOf(older, newer *reports.Report, strict bool) (text string, regressed bool) {
	GinkgoHelper()
	text = rendered(func(w io.Writer) (err error) {
		regressed, err = reports.WriteDiff(w, older, newer, reports.TerminalOptions{Strict: strict})
		return err
	})
	return strings.Join(strings.Fields(text), " "), regressed
}

const noChange = "0 new, 0 altered, 0 lost, 0 fixed, 0 eased, 0 not run, 0 changed"

var _ = Describe("WriteDiff", func() {
	DescribeTable("compares verdicts",
		func(before, after reports.Result, want string, regressed, regressedIfStrict bool) {
			text, got := diffOf(reportOf(before), reportOf(after), false)
			_, gotIfStrict := diffOf(reportOf(before), reportOf(after), true)
			Expect(text).To(ContainSubstring(want))
			Expect([]bool{got, gotIfStrict}).To(Equal([]bool{regressed, regressedIfStrict}))
		},
		Entry("the same failure", result("a fail", observed("after 5s")), result("a fail", observed("after 6.1s")),
			noChange, false, false),
		Entry("another fault", result("a fail"), result("a fail", observed("other")),
			"ALTERED a [stdio 2025-11-25]: still fail, another fault Before saw fail Now other", true, true),
		Entry("a further fault", result("a warn"), result("a warn", faults("saw warn", "other")), "Now other", false, true),
		Entry("fewer faults", result("a fail", faults("saw fail", "other")), result("a fail"),
			"fewer faults Gone other", false, false),
		Entry("a crash that became a hang", result("a fail", leaving(reports.Exited)),
			result("a fail", leaving(reports.Unresponsive)),
			"still fail, exited → unresponsive", true, true),
		Entry("a pass that is skipped", result("a pass"), result("a skip"),
			"LOST 1 result passed before; now skipped: saw skip", true, true),
		Entry("a pass that is blocked", result("a pass"), result("a blocked"),
			"LOST 1 result passed before; now blocked: saw blocked", true, true),
		Entry("a pass that is blocked, as the baseline says", result("a pass"), result("a blocked", known), "1 lost",
			false, false),
		Entry("a pass that was not selected", result("a pass"), result("b pass"), "NOT RUN 1 result passed before",
			false, false),
		Entry("a pass at a later revision", result("a pass stdio 2025-06-18"), result("a pass"), "0 lost", false, false),
		Entry("a pass at an earlier revision", result("a pass"), result("a pass stdio 2025-06-18"),
			"nothing ran on stdio at 2025-11-25", true, true),
		Entry("a new failure", result("a pass"), result("a fail"),
			"NEW a [stdio 2025-11-25]: pass → fail Observed saw fail 1 new", true, true),
		Entry("a failure of a new case", result("b pass"), result("a fail"), "not run → fail", true, true),
		Entry("a warning that got worse", result("a warn"), result("a fail"), "warn → fail", true, true),
		Entry("a failure that a fault of the harness hid", result("a error"), result("a fail"), "error → fail", true, true),
		Entry("a new warning", result("a pass"), result("a warn"), "NEW a", false, true),
		Entry("a new failure in the baseline", result("a pass"), result("a fail", known), "NEW a", false, false),
		Entry("a fix", result("a fail"), result("a pass"), "FIXED a", false, false),
		Entry("a milder finding", result("a fail"), result("a warn"), "EASED a", false, false),
		Entry("a skip, which is no fix", result("a fail"), result("a skip"), "0 fixed, 0 eased, 1 not run", false, false),
		Entry("a case left out, which is no fix", result("a fail"), result("b pass"),
			"NOT RUN a [stdio 2025-11-25]: was fail", false, false),
	)

	DescribeTable("compares limits",
		func(before, after func(*reports.Report), want string) {
			text, regressed := diffOf(shardOf("", before), shardOf("", after), true)
			Expect(text).To(ContainSubstring(want))
			Expect(regressed).To(BeFalse())
		},
		Entry("a size", withLimit(1000, "bytes", true), withLimit(1001, "bytes", true),
			"CHANGED row [stdio]: 1,000 bytes → 1,001 bytes"),
		Entry("a bound that is gone", withLimit(64, "count", true), withLimit(99, "count", false),
			"64 → no bound up to 99"),
		Entry("a search that ended below the bound", withLimit(64, "count", true), withLimit(50, "count", false), noChange),
		Entry("a range that holds the bound", withLimit(64, "count", true), withRange, noChange),
		Entry("a range above the bound", withLimit(49, "count", true), withRange, "49 → 50 to 99"),
		Entry("a longer search", withLimit(64, "count", false), withLimit(99, "count", false), noChange),
		Entry("jitter", withLimit(1000, "ms", true), withLimit(1100, "ms", true), noChange),
		Entry("a time", withLimit(1000, "ms", true), withLimit(2000, "ms", true), "1,000 ms → 2,000 ms"),
	)

	It("compares budgets", func() {
		text, _ := diffOf(reportOf(result("a pass", costing("x", 500))),
			reportOf(result("a pass", costing("x", 700))), false)
		Expect(text).To(ContainSubstring("CHANGED tool_list_bytes: 500 bytes → 700 bytes"))
	})

	It("pairs two single targets whatever their names, and several by name", func() {
		failing, passing := reportOf(result("a fail")), shardOf("", renamed, result("a pass"))
		text, _ := diffOf(failing, passing, false)
		Expect(text).To(ContainSubstring("1 fixed"))
		text, _ = diffOf(merged(failing, passing), merged(passing, failing), false)
		Expect(text).To(Equal(noChange))
	})

	It("groups lost passes by reason", func() {
		older, newer := reportOf(), reportOf(result("z pass"))
		for i := range 100 {
			older.Targets[0].Results = append(older.Targets[0].Results, result(fmt.Sprint(i, " pass")))
			newer.Targets[0].Results = append(newer.Targets[0].Results,
				result(fmt.Sprint(i, " skip"), observed([]string{"no tools", "no prompts"}[i/70])))
		}
		text, regressed := diffOf(older, newer, false)
		Expect(text).To(HavePrefix(
			"Target node server.js LOST 70 results passed before; now skipped: no tools Cases 0, 1, 2 and 67 more " +
				"LOST 30 results passed before; now skipped: no prompts Cases 70, 71, 72 and 27 more 0 new, 0 " +
				"altered, 100 lost"))
		Expect(regressed).To(BeTrue())
	})

	It("counts the passes of a revision or a target that is gone as lost, unless the newer run is not whole", func() {
		older := merged(reportOf(result("a pass"), result("a pass stdio 2026-07-28")),
			shardOf("", renamed, result("a pass")))
		newer := reportOf(result("a pass stdio 2026-07-28"))
		text, regressed := diffOf(older, newer, false)
		Expect(text).To(MatchRegexp("now nothing ran on stdio at 2025-11-25.*Target other LOST.*not in the newer report"))
		Expect(regressed).To(BeTrue())
		newer.Shard = "1/2"
		text, _ = diffOf(older, newer, false)
		Expect(text).To(ContainSubstring("0 lost"))
	})

	It("shows, and does not fail on, a fault that another release words differently", func() {
		later := shardOf("", func(r *reports.Report) { r.Version = "2.0.0" }, result("a fail", observed("other")))
		text, regressed := diffOf(reportOf(result("a fail")), later, false)
		Expect(text).To(ContainSubstring("1 altered"))
		Expect(regressed).To(BeFalse())
	})

	DescribeTable("pairs targets of one name",
		func(older, newer [2]reports.Target) {
			older[0].Results, older[1].Results = []reports.Result{result("a pass")}, []reports.Result{result("a fail")}
			newer[0].Results, newer[1].Results = older[1].Results, older[0].Results
			text, _ := diffOf(&reports.Report{Targets: older[:]}, &reports.Report{Targets: newer[:]}, false)
			Expect(text).To(Equal(noChange))
		},
		Entry("by role", [2]reports.Target{{Role: "server"}, {Role: "client"}},
			[2]reports.Target{{Role: "client"}, {Role: "server"}}),
		Entry("by identity", [2]reports.Target{{Identity: "a"}, {Identity: "b"}},
			[2]reports.Target{{Identity: "b"}, {Identity: "a"}}),
		Entry("by directory", [2]reports.Target{{Directory: "a"}, {Directory: "b"}},
			[2]reports.Target{{Directory: "b"}, {Directory: "a"}}),
		Entry("by implementation, after an upgrade", [2]reports.Target{{Implementation: "a 1"}, {Implementation: "b 1"}},
			[2]reports.Target{{Implementation: "b 2", Identity: "x"}, {Implementation: "a 2", Identity: "x"}}),
		Entry("through masks", [2]reports.Target{{Name: "a key"}, {Name: "b key"}},
			[2]reports.Target{{Name: "b ***"}, {Name: "a ***"}}),
	)

	It("counts a target that no longer starts as a new failure", func() {
		text, regressed := diffOf(reportOf(result("a pass")),
			shardOf("", func(r *reports.Report) { r.Targets[0].Unreachable = "it exited" }), false)
		Expect(text).To(ContainSubstring("NEW not tested: it exited"))
		Expect(regressed).To(BeTrue())
	})
})
