package sdks_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

var _ = Describe("recognition", func() {
	It("tells every record from the other SDKs, whatever name the server gives", func() {
		Expect(sdks.Stocks()).NotTo(BeEmpty())
		for _, stock := range sdks.Stocks() {
			target := replay(stock)
			target.Implementation = "FastMCP 1.0"
			Expect(sdks.Recognise(target, stock.Transport)).To(Equal(stock.SDK), stock.Release)
		}
	})

	own := func(ids ...string) (results []reports.Result) {
		for _, id := range ids {
			results = append(results, passed(id, "error -1"))
		}
		return results
	}
	DescribeTable("with some answers changed",
		func(transport string, changed []reports.Result, sdk string) {
			Expect(sdks.Recognise(like(typescript1, transport, changed...), transport)).To(Equal(sdk))
		},
		Entry("allows for a nearby release", "stdio", own("ids/null"), typescript1),
		Entry("does not take a lookalike", "stdio", own("ids/null", "malformed/not-json"), ""),
		Entry("allows for middleware", "http", own("ids/null", "malformed/not-json", "http/empty-body"), typescript1),
		Entry("does not take another framework", "http",
			own("ids/null", "malformed/not-json", "http/empty-body", "malformed/batch"), ""),
		Entry("does not take a gateway, whose upstream dispatches", "http", own("params/tools-call"), ""),
		Entry("allows for a handler that exits", "stdio",
			[]reports.Result{found("params/resources-read", reports.Exit, "the process exited")}, typescript1),
	)

	DescribeTable("says nothing",
		func(sdk string, change func(*reports.Target)) {
			target := like(sdk, "stdio")
			change(target)
			Expect(sdks.Recognise(target, "stdio")).To(BeEmpty())
		},
		Entry("after a narrow run", python, without("malformed/")),
		Entry("on a tie", typescript1, without("params/tools-call")),
		Entry("of a client", python, func(t *reports.Target) { t.Role = "client" }),
		Entry("of a server with a revision that the SDK lacks", python,
			func(t *reports.Target) { t.Results[0].Revision = "2026-07-28" }),
		Entry("where the probes were blocked", python, func(t *reports.Target) {
			for i := range t.Results {
				t.Results[i].Verdict = reports.Blocked
			}
		}),
	)

	DescribeTable("reads a result without what differs between runs",
		func(result reports.Result, answer, fault string) {
			Expect([]string{sdks.AnswerOf(&result), sdks.FaultOf(&result)}).To(Equal([]string{answer, fault}))
		},
		Entry(nil, found("c", "", "HTTP 400 with error -32602 (Bad\n  line 12)"),
			"HTTP 400 with error -32602", "HTTP 400 with error -32602 (Bad line _)"),
		Entry(nil, found("c", "", "no response within 1.5s; 1,024 bytes were read"),
			"no response within _", "no response within _; _ bytes were read"),
		Entry(nil, found("c", reports.Served, `a result; the result was {"a":1}; 2 faults in all`,
			"a result", "a result; the input was ping"), "a result", "a result (2 faults)"),
		Entry(nil, found("c", reports.Exit, "no response before stdout closed"), "stops serving", "stops serving"),
	)
})

func without(prefix string) func(*reports.Target) {
	return func(t *reports.Target) {
		t.Results = slices.DeleteFunc(t.Results, func(r reports.Result) bool { return strings.HasPrefix(r.Case, prefix) })
	}
}
