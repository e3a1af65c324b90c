package reports_test

import (
	"io"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

const listStart = "format: 1\nknown:\n"

func loaded(text string, caseIDs ...string) *reports.Baseline {
	GinkgoHelper()
	baseline, err := reports.LoadBaseline(saved(text), caseIDs...)
	Expect(err).NotTo(HaveOccurred())
	return baseline
}

func baselineOf(entries ...string) *reports.Baseline {
	GinkgoHelper()
	return loaded(listStart + "- {" + strings.Join(entries, "}\n- {") + "}\n")
}

func asBaseline(report *reports.Report, previous *reports.Baseline, strict bool) string {
	GinkgoHelper()
	return rendered(func(w io.Writer) error { return reports.WriteBaseline(w, report, previous, strict) })
}

func reasons(baseline *reports.Baseline, results ...reports.Result) []string {
	baseline.Apply(reportOf(results...), true)
	var given []string
	for _, r := range results {
		given = append(given, r.Known)
	}
	return given
}

var _ = Describe("Applying a baseline", func() {
	It("gives each finding the reason of the narrowest entry", func() {
		baseline := baselineOf("case: a, transport: http, revision: 2026-07-28, reason: narrow",
			"case: a, transport: http, reason: wide",
			"case: a, target: another, reason: elsewhere")
		Expect(reasons(baseline, result("a fail http 2026-07-28"), result("a fail http"), result("a fail stdio"),
			result("b fail http"))).
			To(Equal([]string{"narrow", "wide", "", ""}))
	})

	It("hides nothing worse than the entry's verdict, and no fault of the harness", func() {
		baseline := baselineOf("case: w, verdict: warn, reason: r", "case: b, verdict: blocked, reason: r",
			"case: f, reason: r")
		Expect(reasons(baseline, result("w warn"), result("w fail"), result("b blocked"), result("b fail"),
			result("f warn"), result("f error"), result("f pass"))).
			To(Equal([]string{"r", "", "r", "", "r", "", ""}))
	})

	DescribeTable("finds an entry stale",
		func(verdict string, strict bool, stale int, results ...reports.Result) {
			baseline, report := baselineOf("case: a, reason: r, verdict: "+verdict), reportOf(results...)
			baseline.Apply(report, strict)
			Expect(report.Stale).To(HaveLen(stale))
			report.Partial = true
			baseline.Apply(report, strict)
			Expect(report.Stale).To(BeEmpty(), "in a partial run")
		},
		Entry("when its results pass", "fail", false, 1, result("a pass"), result("a skip http")),
		Entry("not while one warns", "fail", false, 0, result("a pass"), result("a warn http")),
		Entry("not while one is blocked", "fail", false, 0, result("a pass"), result("a blocked http")),
		Entry("not after a fault of the harness", "fail", false, 0, result("a pass"), result("a error http")),
		Entry("not when skipped", "fail", false, 0, result("a skip")),
		Entry("not outside the selection", "fail", false, 0, result("b pass")),
		Entry("for a warning under strict", "warn", true, 1, result("a pass")),
		Entry("not for a warning otherwise", "warn", false, 0, result("a pass")),
	)
})

var _ = Describe("Loading a baseline", func() {
	It("reads a file as people save it", func() {
		text := "\uFEFF# note\r\n---\r\nFormat: 1\r\nKnown:\r\n  - Case: A/B # why\r\n    Transport: HTTP\r\n    " +
			"Verdict: Fail\r\n    Reason: &r >\r\n      two\r\n      lines\r\n" +
			"  - {case: c, reason: *r}\r\n---\r\n"
		Expect(reasons(loaded(text, "a/b", "c"), result("a/b fail http"), result("c fail"))).
			To(Equal([]string{"two lines", "two lines"}))
	})

	DescribeTable("names the cause and the place of a fault",
		func(text, want string) {
			path := saved(text)
			Expect(reports.LoadBaseline(path, "a")).Error().
				To(MatchError(And(HavePrefix("baseline "+path), ContainSubstring(want))))
		},
		Entry("empty", "# nothing\n", "it is empty"),
		Entry("no format", "known: []\n", `want a "format" of 1`),
		Entry("no keys", "{}", `want a "format" of 1`),
		Entry("a later format", "groups: 1\nformat: 2\n", "it has format 2"),
		Entry("a bare list", "- case: a\n", `line 1: want "key: value" pairs`),
		Entry("no list", listStart+"  case: a\n", `line 3: "known" must be a list`),
		Entry("broken YAML", listStart+"- case: a\n  reason: b: c\n",
			`line 4: mapping values are not allowed in this context; look for an unquoted ": "`),
		Entry("an unknown case", listStart+"- reason: r\n  case: b\n", `line 4: no case is called "b"`),
		Entry("a misspelt key", listStart+"- case: a\n  transprot: http\n", `line 4: the key "transprot"`),
		Entry("a repeated key", listStart+"- case: a\n  reason: r\n  case: a\n", `line 5: "case" is given twice`),
		Entry("no reason", listStart+"- case: a\n", `line 3: the entry has no "reason"`),
		Entry("a reason that is a comment", listStart+"- case: a\n  reason: #12\n", `line 4: "reason" needs one value`),
		Entry("a list of transports", listStart+"- {case: a, transport: [http], reason: r}",
			`line 3: "transport" needs one value`),
		Entry("an unknown transport", listStart+"- {case: a, transport: https, reason: r}",
			`line 3: the transport "https"`),
		Entry("a bad revision", listStart+"- {case: a, revision: 11/25/2025, reason: r}",
			`line 3: the revision "11/25/2025"`),
		Entry("a bad verdict", listStart+"- {case: a, verdict: error, reason: r}", `line 3: the verdict "error"`),
		Entry("a bad aftermath", listStart+"- {case: a, aftermath: crashed, reason: r}", `line 3: the aftermath "crashed"`),
		Entry("nothing observed", listStart+"- {case: a, observed: [], reason: r}", `line 3: "observed" needs one value`),
		Entry("an unquoted fault", listStart+"- case: a\n  reason: r\n  observed:\n  - name: want a string",
			`line 6: "observed" needs one value`),
		Entry("a repeated fault", listStart+
			"- {case: a, observed: x, reason: r}\n- {case: a, observed: [x], reason: s}", "line 4: a is already listed"),
		Entry("aliases that multiply", listStart+"- {case: a, reason: &r "+strings.Repeat("r",
			16<<10)+", observed: [*r"+strings.Repeat(",*r", 300)+"]}",
			"line 3: aliases make"),
		Entry("a repeated entry", listStart+"- {case: a, reason: r}\n- {case: a, reason: s}",
			"line 4: a is already listed on line 3"),
		Entry("two documents", "format: 1\n---\nformat: 1\n", "line 2: a second YAML document"),
		Entry("a long value", listStart+"- case: a\n  reason: "+strings.Repeat("r", 16<<10+1),
			`line 4: "reason" is longer than 16 KiB`),
		Entry("too large", strings.Repeat("#", 4<<20+1), "larger than 4 MiB"),
	)
})

var _ = Describe("Writing a baseline", func() {
	It("matches its golden file", func() { expectGolden("baseline.yaml", asBaseline(sample(), nil, true)) })

	It("has warnings only when strict", func() {
		Expect(asBaseline(reportOf(result("a warn")), nil, false)).To(HaveSuffix("known: []\n"))
	})

	It("keeps reasons, comments and cases that did not run, and drops what no longer applies", func() {
		previous := loaded("# Ours.\n" + listStart +
			"- {case: fixed, reason: r}\n- {case: worse, verdict: warn, reason: r}\n" +
			"# See the tracker.\n- case: still\n  reason: reviewed # twice\n- {case: unselected, reason: " +
			"kept}\n\n# The end.\n")
		report := reportOf(result("fixed pass"), result("still fail"), result("worse fail"))
		Expect(asBaseline(report, previous, false)).To(Equal(`# Ours.
# The end.
format: 1
known:
  # See the tracker.
  # twice
  - case: still
    reason: reviewed
  - case: unselected
    reason: kept
  - case: worse
    transport: stdio
    revision: "2025-11-25"
    observed: saw fail
    reason: saw fail
`))
		report.Partial = true
		Expect(asBaseline(report, previous, false)).To(ContainSubstring("case: fixed"))
		report.Partial, report.Shard = false, "1/2"
		Expect(asBaseline(report, previous, false)).To(ContainSubstring("case: fixed"), "it may fail in another shard")
	})

	It("keeps hostile text as text", func() {
		results := []reports.Result{result("a fail", observed(hostile)), result("b fail", observed("null")),
			result("c fail", observed(" "))}
		text := asBaseline(reportOf(results...), nil, false)
		expectInert(text)
		Expect(reasons(loaded(text), results...)).To(Equal([]string{reports.Inert(hostile), "null", "fail"}))
	})

	It("makes any run pass, whatever came before, and then stays as it is", func() {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(words string) string { return strings.Fields(words)[random.IntN(len(strings.Fields(words)))] }
		var previous *reports.Baseline
		for range 200 {
			report, strict := &reports.Report{}, random.IntN(2) == 0
			for _, name := range []string{"one", "two", "two", "t***"}[:1+random.IntN(4)] {
				target := reports.Target{Name: name, Results: []reports.Result{result("z pass")}}
				for _, id := range []string{"a", "b", "c"} {
					for _, place := range []string{"stdio 2025-11-25", "stdio 2026-07-28", "http 2025-11-25"} {
						target.Results = append(target.Results,
							result(id+" "+pick("pass pass pass fail warn skip blocked")+" "+place,
								faults(pick("x y"), pick("u v")),
								leaving(reports.Aftermath(pick("healthy healthy exited")))))
					}
				}
				report.Targets = append(report.Targets, target)
			}
			text := asBaseline(report, previous, strict)
			previous = loaded(text)
			previous.Apply(report, strict)
			Expect(report.ExitCode(strict)).To(BeZero(), text)
			Expect(asBaseline(report, previous, strict)).To(Equal(text))
		}
	})
})
