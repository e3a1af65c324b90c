package hosts

import (
	"slices"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = ginkgo.Describe("The built-in rules", func() {
	ginkgo.It("each have a URL, a version and a date, and are known as their file says", func() {
		read, err := apply(Table{}, readFile, false)
		Expect(err).NotTo(HaveOccurred())
		Expect(read.rules).To(HaveEach(HaveField("Known", "read")))
		for i, rule := range builtIn().rules {
			if i >= len(read.rules) || rule.Evidence != read.rules[i].Evidence {
				Expect(rule.Known).To(Equal("measured"), "%+v", rule)
			}
		}
		Expect(slices.Concat(read.rules, builtIn().rules)).To(HaveEach(And(HaveField("Source", HavePrefix("https://")),
			HaveField("Version", Not(BeEmpty())), HaveField("Date", Not(BeEmpty())))))
	})

	ginkgo.It("have a ceiling wherever they say what exceeding one costs", func() {
		for _, rule := range builtIn().rules {
			if !slices.Contains(Checks(), rule.Check) {
				Expect(builtIn().Figure(Measure(rule.Check), "", 0).Ceilings).To(ContainElement(HaveField("Host", rule.Host)))
			}
		}
	})
})
