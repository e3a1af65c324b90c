package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

func TestARunIsHeldAgainstItsRecord(t *testing.T) {
	run := func(verdict reports.Verdict, observed string) []reports.Result {
		return []reports.Result{{Case: "ids/null", Transport: "stdio", Verdict: verdict, Observed: observed}}
	}
	record := func(release string, results []reports.Result) sdks.Stock {
		return sdks.Stock{SDK: "Go SDK", Release: release, Behaviour: sdks.Observe(results, "stdio")}
	}
	committed := record("v1", run(reports.Warn, "no response within 10s"))
	for name, c := range map[string]struct {
		release string
		results []reports.Result
		want    []string
	}{
		"the same but for a time": {"v1", run(reports.Warn, "no response within 12s"), nil},
		"left unsettled":          {"v1", run(reports.Skip, "our wait ended"), nil},
		"another release": {"v2", run(reports.Warn, "no response within 10s"),
			[]string{"gone: v1 is Go SDK on stdio", "new: v2 is Go SDK on stdio"}},
		"fixed": {"v1", run(reports.Pass, "error -32600"), []string{"gone: ids/null (legacy) gets no response within _",
			"gone: ids/null finds no response within _", "new: ids/null (legacy) gets error -32600"}},
	} {
		NewWithT(t).Expect(differences(committed, record(c.release, c.results), c.results)).To(Equal(c.want), name)
	}
}

func TestABusyRunLosesNothingOfARecord(t *testing.T) {
	results := []reports.Result{{Case: "sessions/flood", Verdict: reports.Skip}, {Case: "tools/unknown", Verdict: reports.Pass}}
	seen := sdks.Stock{Behaviour: sdks.Observe(results, "")}
	keepUnsettled(seen, sdks.Stock{Behaviour: sdks.Behaviour{
		Faults: map[string][]string{"sessions/flood": {"no bound found"}, "tools/unknown": {"a tool error"}}}}, results)
	NewWithT(t).Expect(seen.Faults).To(Equal(map[string][]string{"sessions/flood": {"no bound found"}}))
}
