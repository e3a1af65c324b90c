// Package ginkgospec registers a run of mcp-conform in a Ginkgo suite, with one spec for each case.
package ginkgospec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Suite is a run to register.
type Suite struct {
	Options harness.Options
	Cases   []harness.Case
	// Prepare may change the options just before the run, for what is known only then, such as the path of a fresh build.
	// It must keep the transport.
	Prepare func(*harness.Options)
	// Strict fails a spec on a warning.
	Strict bool
}

// Describe registers the suite. All cases run at once, before the first spec, so that their waits overlap;
// each spec then reports one case.
func Describe(name string, suite Suite) bool {
	return ginkgo.Describe(name, ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		var tested reports.Target
		ginkgo.BeforeAll(func(ctx ginkgo.SpecContext) {
			options := suite.Options
			if suite.Prepare != nil {
				suite.Prepare(&options)
			}
			var err error
			if tested, err = harness.Run(ctx, options, suite.Cases); err != nil {
				ginkgo.Fail(err.Error())
			}
			if !slices.ContainsFunc(tested.Results, func(r reports.Result) bool { return r.Verdict != reports.Skip }) {
				ginkgo.Fail("every case was skipped, so nothing was judged")
			}
		})
		steps := harness.Plan(suite.Options, suite.Cases)
		for _, step := range slices.CompactFunc(steps, func(a, b harness.Step) bool { return a.Case.ID == b.Case.ID }) {
			ginkgo.It(step.Case.ID, ginkgo.Label(string(step.Case.Kind())),
				func() { suite.report(step.Case.ID, tested.Results) })
		}
	})
}

func (s Suite) report(id string, results []reports.Result) {
	var findings []string
	ran, skipped := false, "the target speaks no revision that the case applies to"
	for _, result := range results {
		switch {
		case result.Case != id:
		case result.Verdict == reports.Skip:
			skipped = result.Observed
		case result.Verdict == reports.Pass:
			ran = true
		case result.Verdict == reports.Warn && !s.Strict:
			ran = true
			ginkgo.AddReportEntry("warning", finding(result))
		default:
			findings = append(findings, finding(result))
		}
	}
	if len(findings) > 0 {
		ginkgo.Fail(strings.Join(findings, "\n"))
	}
	if !ran {
		ginkgo.Skip(reports.Inert(skipped))
	}
}

func finding(r reports.Result) string {
	return fmt.Sprintf("%s at %s\n  Expected  %s\n  Sent      %s\n  Observed  %s", r.Verdict, r.Revision,
		reports.Inert(r.Expected), reports.Inert(r.Sent), reports.Inert(r.Observed))
}
