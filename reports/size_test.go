package reports_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

func bytesAllocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

const (
	inTarget = `"targets": [{%s}]`
	inResult = `"targets": [{"results": [{"verdict": "pass", "kind": "budget", %s}]}]`
)

var _ = DescribeTable("A report with too many items is refused before they are built",
	func(around, name, item string, limit int, stated string) {
		list := `"` + name + `": [` + strings.Repeat(item+",", limit) + item + "]"
		path := saved(`{"format": 1, ` + fmt.Sprintf(around, list) + "}")
		var err error
		Expect(bytesAllocatedBy(func() { _, err = reports.ReadJSON(path) })).To(BeNumerically("<", 2*len(list)+1<<20))
		Expect(err).To(MatchError(HavePrefix("report " + path + ": it has more than " + stated + " items under")))
	},
	Entry("targets", "%s", "targets", "{}", 2000, "2,000"),
	Entry("targets, spelled with an escape", "%s", `\u0074argets`, "null", 2000, "2,000"),
	Entry("stale entries", "%s", "stale", "{}", 50_000, "50,000"),
	Entry("results", inTarget, "results", "{}", 200_000, "200,000"),
	Entry("limits", inTarget, "limits", "{}", 50_000, "50,000"),
	Entry("limits of two targets", `"targets": [{%[1]s}, {%[1]s}]`, "limits", "{}", 25_000, "50,000"),
	Entry("figures", inResult, "figures", "{}", 100_000, "100,000"),
	Entry("tools", inResult, "tools", "{}", 1_000_000, "1,000,000"),
	Entry("lines", inResult, "transcript", "{}", 1_000_000, "1,000,000"),
)

var _ = Describe("The work for a report", func() {
	It("is refused for an object with very many members, or a result with very many faults", func() {
		var members strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&members, `, "%d": 0`, i)
		}
		Expect(reports.ReadJSON(saved(`{"format": 1` + members.String() + "}"))).Error().
			To(MatchError(ContainSubstring("1,000 members")))
		many := asJSON(reportOf(result("a fail", faults(make([]string, 1001)...))))
		Expect(reports.ReadJSON(saved(many))).Error().To(MatchError(ContainSubstring("1,000 faults")))
	})

	It("does not grow with cases times targets", func() {
		report := &reports.Report{}
		for i := range 2000 {
			report.Targets = append(report.Targets,
				reports.Target{Name: fmt.Sprint(i), Results: []reports.Result{result(fmt.Sprint(i, " pass"))}})
		}
		page := asHTML(report)
		Expect(strings.Count(page, "<td data-verdict")).To(Equal(200_000))
		Expect(page).To(ContainSubstring("room for the first 100 cases only"))
	})

	It("does not grow with lines or names that no format shows whole", func() {
		long := "x" + strings.Repeat("\n", 4<<20) + "y"
		report := called(long)
		for i := range 50 {
			report.Targets[0].Results = append(report.Targets[0].Results, result(fmt.Sprint(i, " fail")))
		}
		report.Targets = append(report.Targets, reports.Target{Unreachable: long})
		for name, write := range formatsForPeople {
			Expect(bytesAllocatedBy(func() { Expect(write(io.Discard, report, false)).To(Succeed()) })).
				To(BeNumerically("<", 2*len(long)), name)
		}
	})
})
