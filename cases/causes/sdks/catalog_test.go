package sdks_test

import (
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

var _ = Describe("the catalogue", func() {
	It("has every case that is named here", func() {
		patterns := slices.Concat(sdks.ReaderProbes, sdks.DispatchProbes, sdks.UnsteadyCases)
		for _, fix := range sdks.Fixes() {
			patterns = append(patterns, fix.Cases...)
		}
		for _, c := range cases.All() {
			patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return sdks.Among([]string{pattern}, c.ID) })
		}
		Expect(patterns).To(BeEmpty())
	})

	It("leaves advice in the terms of one language to fixes.yaml", func() {
		terms := regexp.MustCompile(goTerms + "|" + nodeTerms + "|" + pythonTerms)
		var unfit []string
		for _, c := range cases.All() {
			for _, symptom := range reports.Symptoms() {
				result := reports.Result{Case: c.ID, Verdict: reports.Fail, Symptom: symptom, Fix: c.Fix}
				if !strings.HasPrefix(c.ID, "client/") && terms.MatchString(c.Fix+" "+causes.Of(&result).Fix) {
					unfit = append(unfit, c.ID)
				}
			}
		}
		Expect(slices.Compact(unfit)).To(BeEmpty())
	})
})
