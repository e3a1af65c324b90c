package gate

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/reports"
)

func TestGate(t *testing.T) { RunSuite(t, "gate") }

func ended(verdict reports.Verdict, aftermath reports.Aftermath) reports.Result {
	return reports.Result{Case: "a/one", Verdict: verdict, Aftermath: aftermath, Sent: "a null id", Observed: "a result"}
}

var (
	passed = ended(reports.Pass, reports.Healthy)
	failed = ended(reports.Fail, reports.Healthy)
	twoIDs = []harness.Case{{ID: "a/one"}, {ID: "b/two"}}
)

var _ = DescribeTable("a reason", func(m Mutant, specific bool) { Expect(m.specific()).To(Equal(specific)) },
	Entry("must be given", Mutant{Sent: "a null id"}, false),
	Entry("is more than an outcome", Mutant{Says: "a result"}, false),
	Entry("is more than a part of one", Mutant{Says: "got an error"}, false),
	Entry("may be an outcome with its input", Mutant{Says: "a result", Sent: "a null id"}, true),
	Entry("may be a detail", Mutant{Says: "a result under the id 7"}, true),
)

var _ = Describe("a mutant", func() {
	m := Mutant{Says: "a result", Sent: "null id"}

	It("is caught by the stated finding, where its twin passes", func() {
		Expect(m.judge(failed, passed)).To(Succeed())
	})

	It("is not caught by another verdict, outcome or input", func() {
		Expect(m.judge(ended(reports.Warn, reports.Healthy), passed)).NotTo(Succeed())
		Expect(Mutant{Says: "no response", Sent: m.Sent}.judge(failed, passed)).NotTo(Succeed())
		Expect(Mutant{Says: m.Says, Sent: "a batch"}.judge(failed, passed)).NotTo(Succeed())
	})

	It("is not caught where its twin does anything but pass", func() {
		for _, verdict := range []reports.Verdict{reports.Fail, reports.Warn, reports.Skip, reports.Blocked,
			reports.Error} {
			Expect(m.judge(failed, ended(verdict, reports.Healthy))).To(MatchError(ContainSubstring("without the fault")))
		}
	})
})

var _ = DescribeTable("the health probe", func(faulty, twin reports.Aftermath, found bool) {
	Expect(foundByProbe(ended(reports.Fail, faulty), ended(reports.Pass, twin))).To(Equal(found))
},
	Entry("finds a crash", reports.Exited, reports.Healthy, true),
	Entry("finds a hang", reports.Unresponsive, reports.Healthy, true),
	Entry("does not fail a lost connection", reports.ConnectionLost, reports.Healthy, false),
	Entry("does not fail an exit that the case asks for", reports.Exited, reports.Exited, false),
)

var _ = Describe("an exemption", func() {
	It("from the rule on survival is needed by exactly the cases that only catch damage", func() {
		Expect(judgeSurvival(true, false)).To(Succeed())
		Expect(judgeSurvival(false, true)).To(Succeed())
		Expect(judgeSurvival(false, false)).NotTo(Succeed())
		Expect(judgeSurvival(true, true)).NotTo(Succeed())
	})

	It("from the rule on the control request is needed by exactly the cases that pass", func() {
		Expect(judgeControlOnly(failed, false)).To(Succeed())
		Expect(judgeControlOnly(passed, true)).To(Succeed())
		Expect(judgeControlOnly(passed, false)).To(MatchError(ContainSubstring("must not pass")))
		Expect(judgeControlOnly(failed, true)).To(MatchError(ContainSubstring("stale")))
	})

	It("is not earned by a case that never began", func() {
		Expect(judgeControlOnly(ended(reports.Blocked, ""), false)).To(MatchError(ContainSubstring("must run")))
	})

	It("from passing the reference is needed by exactly the cases that pass nowhere", func() {
		results := []reports.Result{passed, ended(reports.Skip, ""), {Case: "b/two", Verdict: reports.Skip}}
		Expect(Reference{Cases: twoIDs}.gaps(results)).To(ConsistOf("b/two passes nowhere"))
		Expect(Reference{Cases: twoIDs, Lacks: Exemptions{{Cases: []string{"*/*"}}}}.gaps(results)).To(
			ConsistOf(HavePrefix("a/one passes, so")))
	})

	It("gives a reason and names cases", func() {
		Expect(Exemptions{{Why: "a reason", Cases: []string{"a/*", "b/two"}}}.check(twoIDs)).To(Succeed())
		Expect(Exemptions{{Cases: []string{"a/*"}}}.check(twoIDs)).NotTo(Succeed())
		Expect(Exemptions{{Why: "a reason", Cases: []string{"a/*", "c/*"}}}.check(twoIDs)).NotTo(Succeed())
	})
})

var _ = Describe("a shared run", func() {
	declaring := func(depth int) harness.Options {
		return harness.Options{Timeout: time.Second, Limits: limits.Values{}.WithInt(limits.JSONMaxDepth, depth)}
	}

	It("takes each case once, and only under equal options", func() {
		var q queue
		first := q.shared(declaring(8), twoIDs[0])
		Expect(q.shared(declaring(8), twoIDs[0]).run).To(BeIdenticalTo(first.run))
		Expect(q.shared(declaring(8), twoIDs[1]).run).To(BeIdenticalTo(first.run))
		Expect(q.shared(declaring(9), twoIDs[1]).run).NotTo(BeIdenticalTo(first.run))
		Expect(first.run.cases).To(HaveLen(2))
	})

	It("keeps a case apart that measures", func() {
		var q queue
		flood := harness.Case{ID: "c/flood", Needs: harness.Needs{Load: harness.Flood}}
		for _, c := range []harness.Case{twoIDs[0], flood, flood, twoIDs[1]} {
			q.shared(harness.Options{}, c)
		}
		Expect(q.runs).To(HaveLen(2))
		Expect(q.runs[1].cases).To(HaveLen(1))
	})
})
