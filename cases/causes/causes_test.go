package causes

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/reports"
)

func TestCauses(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "causes")
}

func everyFinding() (all []reports.Result) {
	for _, c := range cases.All() {
		all = append(all, findingsOf(reports.Result{Case: c.ID, Title: c.Title, Fix: c.Fix})...)
	}
	return all
}

var _ = Describe("the causes", func() {
	It("word every fail of every case", func() {
		var unworded []string
		for _, result := range everyFinding() {
			if result.Verdict == reports.Fail && Of(&result).Title == result.OwnCause().Title {
				unworded = append(unworded, result.Case)
			}
		}
		Expect(slices.Compact(unworded)).To(BeEmpty())
	})

	It("have one title, severity, layer and fix for each id", func() {
		byID, clashes := map[string]reports.Cause{}, []string{}
		for _, result := range everyFinding() {
			cause := Of(&result)
			Expect(cause.ID).To(MatchRegexp(`^[a-z0-9]+(-[a-z0-9]+)+$`))
			if same, seen := byID[cause.ID]; !seen {
				byID[cause.ID] = cause
			} else if same.Title != cause.Title || same.Severity != cause.Severity || same.Layer != cause.Layer ||
				same.Fix != cause.Fix {
				clashes = append(clashes, result.Case+" under "+cause.ID)
			}
		}
		Expect(slices.Compact(slices.Sorted(slices.Values(clashes)))).To(BeEmpty())
	})

	It("name no case that does not exist", func() {
		var patterns []string
		for _, r := range rules() {
			patterns = append(patterns, strings.Fields(r.Cases)...)
		}
		for _, t := range triggers {
			patterns = append(patterns, strings.Fields(t.Cases)...)
		}
		all := everyFinding()
		Expect(slices.DeleteFunc(patterns, func(pattern string) bool {
			return pattern == "calls/*" ||
				slices.ContainsFunc(all, func(r reports.Result) bool { return among(pattern, r.Case) })
		})).To(BeEmpty())
	})

	DescribeTable("follow the symptom",
		func(id string, verdict reports.Verdict, symptom reports.Symptom, cause string, severity reports.Severity) {
			Expect(Of(&reports.Result{Case: id, Verdict: verdict, Symptom: symptom})).
				To(And(HaveField("ID", cause), HaveField("Severity", severity)))
		},
		Entry(nil, "malformed/not-json", reports.Fail, reports.Exit, "exits-on-bad-input", high),
		Entry(nil, "ids/wrong-type", reports.Fail, reports.Exit, "exits-on-bad-input", high),
		Entry(nil, "malformed/not-json", reports.Fail, reports.Hang, "hangs-on-bad-input", high),
		Entry(nil, "ids/long-number", reports.Warn, reports.Silence, "requests-unanswered", low),
		Entry(nil, "ids/long-number", reports.Fail, reports.Served, "ids-changed", medium),
		Entry(nil, "auth/expired-token", reports.Fail, reports.Served, "auth-expired-token", critical),
		Entry(nil, "auth/expired-token", reports.Fail, reports.InternalError, "bad-token-not-401", medium),
		Entry(nil, "limits/json_max_depth/over", reports.Warn, reports.NoBound, "json-max-depth-unbounded", low),
		Entry(nil, "call/invalid-arguments", reports.Fail, reports.Served, "arguments-unchecked", medium),
		Entry(nil, "call/invalid-arguments", reports.Warn, reports.Refusal, "refusal-not-tool-error", low),
		Entry(nil, "call/invalid-arguments", reports.Warn, reports.Unmarked, "error-unmarked", medium),
		Entry(nil, "call/tool-errors", reports.Warn, reports.InternalError, "failure-not-tool-error", medium),
		Entry(nil, "call/succeeds", reports.Warn, reports.Refusal, "good-arguments-refused", medium),
		Entry(nil, "vendor/own-case", reports.Fail, reports.Symptom(""), "vendor-own-case", medium),
	)
})
