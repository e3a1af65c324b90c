package gate

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Run is a named run of cases against a correct target.
type Run struct {
	Name    string
	Options harness.Options
	Cases   []harness.Case
}

// Reference is the whole catalogue against the reference.
type Reference struct {
	Cases []harness.Case
	// Under -short only the first of the Runs takes place, with its cases that send no load.
	Runs []Run
	// Lacks lists the cases that need what the reference does not have.
	Lacks Exemptions
}

// runsAtOnce is low, as each run has several copies of its target.
const runsAtOnce = 3

// Describe registers the specs. Call it from the test function.
func (r Reference) Describe() {
	if testing.Short() {
		first := r.Runs[0]
		first.Cases = slices.DeleteFunc(slices.Clone(first.Cases), func(c harness.Case) bool { return c.Needs.Load != 0 })
		r.Runs = []Run{first}
	}
	Describe("the reference", Ordered, ContinueOnFailure, func() {
		var q queue
		BeforeAll(func() { q.start(runsAtOnce) })
		for _, planned := range r.Runs {
			taken := q.add(planned.Options, planned.Cases...)
			It("gets no finding "+planned.Name, func(ctx SpecContext) {
				Expect(findings(taken.results(ctx))).To(BeEmpty())
			})
		}

		It("passes each case somewhere", Label(Long), func(ctx SpecContext) {
			var results []reports.Result
			for _, taken := range q.runs {
				results = append(results, taken.results(ctx)...)
			}
			Expect(r.Lacks.check(r.Cases)).To(Succeed())
			Expect(r.gaps(results)).To(BeEmpty())
		})
	})
}

func findings(results []reports.Result) (found []string) {
	for _, result := range results {
		if result.Verdict != reports.Pass && result.Verdict != reports.Skip {
			found = append(found, result.Case+": "+describe(result))
		}
	}
	return found
}

func (r Reference) gaps(results []reports.Result) (gaps []string) {
	passed := map[string]bool{}
	for _, result := range results {
		passed[result.Case] = passed[result.Case] || result.Verdict == reports.Pass
	}
	for _, c := range r.Cases {
		switch exempt := r.Lacks.has(c.ID); {
		case !passed[c.ID] && !exempt:
			gaps = append(gaps, c.ID+" passes nowhere")
		case passed[c.ID] && exempt:
			gaps = append(gaps, c.ID+" passes, so its exemption is stale")
		}
	}
	return gaps
}
