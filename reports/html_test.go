package reports_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/html"

	"github.com/mcp-conform/mcp-conform/reports"
)

// markup lists the elements of a page with the names of their attributes, and collects the values by name.
func markup(page string) (shape []string, values map[string][]string) {
	GinkgoHelper()
	root, err := html.Parse(strings.NewReader(page))
	Expect(err).NotTo(HaveOccurred())
	values = map[string][]string{}
	for node := range root.Descendants() {
		if node.Type == html.ElementNode {
			shape = append(shape, node.Data)
			for _, attribute := range node.Attr {
				shape = append(shape, node.Data+" "+attribute.Key)
				values[attribute.Key] = append(values[attribute.Key], attribute.Val)
			}
		}
	}
	slices.Sort(shape)
	return slices.Compact(shape), values
}

// What needs a browser is in testdata/interop/html.sh.
var _ = Describe("The HTML report", func() {
	It("has the same kinds of markup for hostile text as for harmless text", func() {
		harmless, _ := markup(asHTML(hostileReport("a")))
		got, _ := markup(asHTML(hostileReport(hostile)))
		Expect(got).To(Equal(harmless))
	})

	It("links to each cause and finding, and outwards only to clauses on HTTPS", func() {
		report := sample()
		report.Targets[0].Results = append(report.Targets[0].Results,
			result("a fail", func(r *reports.Result) { r.Clause = &reports.Clause{URL: "javascript:alert(1)"} }))
		_, values := markup(asHTML(report))
		want := []string{"https://example.com/spec#origin", "#findings", "#untested", "#summary", "#limits", "#cases"}
		for _, id := range values["id"] {
			if strings.HasPrefix(id, "finding-") || strings.HasPrefix(id, "cause-") {
				want = append(want, "#"+id)
			}
		}
		Expect(want).To(HaveLen(6 + 5 + 5))
		Expect(slices.Compact(slices.Sorted(slices.Values(values["href"])))).To(ConsistOf(want))
	})

	It("makes a link only of the target's name and what it points at", func() {
		id := func(parts ...string) string {
			return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
		}
		_, values := markup(asHTML(sample()))
		Expect(values["id"]).To(ContainElements("cause-"+id("node server.js", "origin-unchecked"),
			"finding-"+id("node server.js", "http/foreign-origin", "http", "2025-11-25")))
	})

	It("gives two links to a cause of which a baseline accepts a part", func() {
		_, values := markup(asHTML(reportOf(result("a fail stdio"), result("a fail http", known))))
		Expect(values["id"]).To(ContainElements(MatchRegexp(`^cause-\w+$`), MatchRegexp(`^cause-\w+-known$`)))
	})

	DescribeTable("leads with what was found",
		func(lead, answer string, results ...reports.Result) {
			Expect(asHTML(reportOf(results...))).
				To(And(ContainSubstring(`"lead">`+lead+"<"), MatchRegexp(`<h3>conformance <[^>]+>`+answer+"<")))
		},
		Entry(nil, "No check ran.", "Not tested", result("a skip")),
		Entry(nil, "The checks that ran found no problem.", "No findings", result("a pass"), result("b skip")),
		Entry(nil, "The run found 1 thing to fix (low).", "Warnings only", result("a pass"), result("b warn")),
		Entry(nil, "The run found 2 things to fix (1 medium, 1 low) and 1 cause that the baseline accepts.", "Failures",
			result("a fail stdio"), result("a fail http"), result("b fail", known), result("c warn")),
		Entry(nil, "The run found 1 problem that kept checks from running and 1 fault of mcp-conform itself.", "Incomplete",
			result("a blocked"), result("b error")),
	)

	It("plots each amount to the scale of its plot, and marks one that is over a ceiling", func() {
		Expect(asHTML(sample())).To(And(
			MatchRegexp(
				`stdio.max_line_bytes</figcaption>\s.*10,485,759 bytes.*width="62.50%".*at 10,485,760 bytes: exits.*\s.*the reference.*width="100.00%"`),
			MatchRegexp(`tool_list_bytes <[^>]+>over<.*\s.*120,000 bytes.*width="100.00%".*\s.*Some host.*width="83.33%"`)))
	})

	It("heads a column with a server's own name, unless another has the same", func() {
		report, long := reportOf(), strings.Repeat("x", 50)
		for i, name := range []string{"one", "twin", "twin"} {
			report.Targets = append(report.Targets, reports.Target{Name: long + "abc"[i:i+1], Implementation: name,
				Results: []reports.Result{result("a pass")}})
		}
		Expect(asHTML(report)).To(ContainSubstring("<th>node server.js</th><th>one on stdio</th><th>" + long +
			"b</th><th>" + long + "c</th>"))
	})
})
