package reports_test

import (
	"io"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

// configReport is the sample beside a server that offers the same tool and shares a cause.
func configReport() *reports.Report {
	report, neighbour := sample(), sample().Targets[0]
	neighbour.Name, neighbour.Implementation = "neighbour", "neighbour 2"
	report.Config, report.Targets = "/home/ann/mcp.json", append(report.Targets, neighbour,
		reports.Target{Name: "broken", Unreachable: "/home/ann/mcp.json: no command"})
	report.Targets[0].Package = "example-server@1.0.3"
	return report
}

func taken(report *reports.Report, targets []string, causes ...string) *reports.Report {
	GinkgoHelper()
	extract, err := report.Take(reports.Choice{Targets: targets, Causes: causes})
	Expect(err).NotTo(HaveOccurred())
	return extract
}

var _ = Describe("An extract", func() {
	own := []string{"node server.js"}
	formats := maps.Clone(formatsForPeople)
	formats["JSON"] = func(w io.Writer, report *reports.Report, _ bool) error { return reports.WriteJSON(w, report) }

	for name, write := range formats {
		It("stands alone as "+name, func() {
			const others = `neighbour|broken|/home/ann|collide|tracked upstream|[Ss]tale|STALE|its entry`
			ofTarget, ofCause := taken(configReport(), own), taken(configReport(), own, "exits-on-long-line")
			for _, text := range []string{write.of(ofTarget), write.of(ofCause)} {
				Expect(text).To(And(MatchRegexp(`is an extract|"extract"`), ContainSubstring("example-server@1.0.3"),
					ContainSubstring("example 1.0.0"), ContainSubstring("1.2.3"), MatchRegexp(`1 August 2026|2026-08-01`),
					MatchRegexp(`stderr.*too long|"text": "too long"`)))
				Expect(text).NotTo(MatchRegexp(others))
			}
			Expect(write.of(ofTarget)).To(ContainSubstring("foreign-origin"))
			Expect(write.of(ofCause)).NotTo(MatchRegexp(`[fF]oreign|origin-unchecked|json_max_depth|large-id|tool_list`))
		})

		It("keeps hostile text inert as "+name, func() {
			if extract := taken(hostileReport(hostile), nil, hostile); name != "JSON" {
				expectInert(write.of(extract))
			} else {
				Expect(reports.ReadJSON(saved(write.of(extract)))).To(HaveField("Extract", reports.SomeCauses))
			}
		})
	}

	It("fits the schema, and leaves the report as it was", func() {
		report := configReport()
		Expect(validate(asJSON(taken(report, nil, "origin-unchecked")))).To(Succeed())
		Expect(report).To(Equal(configReport()))
	})

	It("takes a cause from each target that has it", func() {
		Expect(taken(configReport(), nil, "origin-unchecked").Targets).
			To(HaveExactElements(HaveField("Name", own[0]), HaveField("Name", "neighbour")))
	})

	It("takes a target by the short name that the page gives it", func() {
		report := sample()
		report.Targets[0].Name += strings.Repeat(" --long", 10)
		Expect(taken(report, []string{"example 1.0.0 on stdio"}).Targets).To(HaveLen(1))
	})

	It("hides the config in the reason why a target was not tested", func() {
		Expect(taken(configReport(), []string{"broken"}).Targets[0].Unreachable).To(Equal("…: no command"))
	})

	It("lists what there is for a name that is not there", func() {
		Expect(configReport().Take(reports.Choice{Targets: []string{"neighbour", "nobody"}})).Error().
			To(MatchError(MatchRegexp(`(?s)“nobody”.*node server.js.*neighbour.*broken`)))
		Expect(configReport().Take(reports.Choice{Targets: own, Causes: []string{"origin-unchecked", "other"}})).Error().
			To(MatchError(MatchRegexp(`(?s)“other”.*exits-on-long-line.*origin-unchecked`)))
	})

	It("makes no baseline entry stale, and drops none", func() {
		baseline, err := reports.LoadBaseline(saved("format: 1\nknown:\n  - {case: jsonrpc/unknown-method, reason: old}\n"))
		Expect(err).NotTo(HaveOccurred())
		whole, extract := sample(), taken(sample(), own)
		baseline.Apply(whole, false)
		baseline.Apply(extract, false)
		Expect(whole.Stale).To(HaveLen(1))
		Expect(extract.Stale).To(BeEmpty())
		Expect(rendered(func(w io.Writer) error { return reports.WriteBaseline(w, extract, baseline, false) })).
			To(ContainSubstring("reason: old"))
	})

	It("merges only with extracts, and stays one", func() {
		ofTarget, ofCause := taken(configReport(), own), taken(configReport(), []string{"neighbour"}, "origin-unchecked")
		Expect(reports.Merge([]*reports.Report{sample(), ofCause}, nil)).Error().To(MatchError(ContainSubstring("extract")))
		merged, err := reports.Merge([]*reports.Report{ofCause, ofTarget}, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(merged.Extract).To(Equal(reports.SomeCauses))
		Expect(merged.Targets).To(ContainElement(HaveField("Package", "example-server@1.0.3")))
		Expect(taken(ofCause, []string{"neighbour"}).Extract).To(Equal(reports.SomeCauses))
	})

	It("shows nothing as fixed or lost in a diff, which says that it is one", func() {
		Expect(format(diffFormat).of(taken(sample(), own, "origin-unchecked"))).
			To(And(ContainSubstring("An extract is only a part"), ContainSubstring("0 lost, 0 fixed")))
	})
})
