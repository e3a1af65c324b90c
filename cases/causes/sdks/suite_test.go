package sdks_test

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

const typescript1, typescript2, python, goSDK, mcpGo = "TypeScript SDK 1.x", "TypeScript SDK 2.x", "Python SDK", "Go SDK",
	"mcp-go SDK"

func TestSDKs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "sdks")
}

// like returns a target that answers the probes as a stock server of the SDK does, but for the given results.
func like(sdk, transport string, changed ...reports.Result) *reports.Target {
	return replay(sdks.Stocks()[slices.IndexFunc(sdks.Stocks(), func(s sdks.Stock) bool {
		return s.SDK == sdk && s.Transport == transport && len(s.Faults) > 0
	})], changed...)
}

func replay(stock sdks.Stock, changed ...reports.Result) *reports.Target {
	target := &reports.Target{Name: "server", Role: "server"}
	revisions := map[string]string{"legacy": "2025-11-25", "modern": "2026-07-28"}
	for _, era := range slices.Sorted(maps.Keys(revisions)) {
		for _, id := range slices.Sorted(maps.Keys(stock.Answers[era])) {
			if !slices.ContainsFunc(changed, func(r reports.Result) bool { return r.Case == id }) {
				result := passed(id, stock.Answers[era][id])
				result.Transport, result.Revision = stock.Transport, revisions[era]
				target.Results = append(target.Results, result)
			}
		}
	}
	for _, result := range changed {
		result.Transport, result.Revision = stock.Transport, "2025-11-25"
		target.Results = append(target.Results, result)
	}
	return target
}

func passed(id, observed string) reports.Result {
	return reports.Result{Case: id, Verdict: reports.Pass, Observed: observed}
}

func found(id string, symptom reports.Symptom, observed string, faults ...string) reports.Result {
	result := reports.Result{Case: id, Verdict: reports.Fail, Symptom: symptom, Observed: observed, Faults: faults,
		Fix: "the general fix"}
	if symptom == reports.Exit {
		result.Aftermath = reports.Exited
	}
	return result
}

// group gives the target its causes, and no labels.
func group(target *reports.Target) *reports.Target {
	for i := range target.Results {
		if result := &target.Results[i]; result.HasCause() {
			cause := causes.Of(result)
			result.Cause, target.Causes = cause.ID, append(target.Causes, cause)
		}
	}
	target.SettleCauses()
	return target
}

func label(target *reports.Target) *reports.Target {
	sdks.Label(group(target), causes.Of)
	return target
}

func onlyCause(target *reports.Target) reports.Cause {
	GinkgoHelper()
	Expect(label(target).Causes).To(HaveLen(1))
	return target.Causes[0]
}
