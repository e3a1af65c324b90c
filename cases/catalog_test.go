package cases_test

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func TestCatalogue(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "catalogue")
}

var _ = Describe("the catalogue", func() {
	It("has ids that are words, and unique", func() {
		var ids []string
		for _, c := range cases.All() {
			Expect(c.ID).To(MatchRegexp(`^[a-z0-9._-]+(/[a-z0-9._-]+)+$`))
			Expect(slices.Contains(ids, c.ID)).To(BeFalse(), "%s is taken twice", c.ID)
			ids = append(ids, c.ID)
		}
	})

	It("has a case for every row, on each side that the row binds", func() {
		Expect(cases.Gaps(cases.All())).To(BeEmpty())
	})

	It("gives each case a title, a fix and known rows", func() {
		for _, c := range cases.All() {
			Expect([]string{c.Title, c.Fix}).NotTo(ContainElement(""), c.ID)
			for _, row := range c.Rows {
				Expect(limits.Rows()).To(ContainElement(HaveField("ID", row)), c.ID)
			}
		}
	})
})
