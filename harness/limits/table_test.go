package limits_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

var _ = Describe("The table", func() {
	It("has each row once, under its id", func() {
		seen := map[limits.ID]bool{}
		for _, row := range limits.Rows() {
			Expect(seen).NotTo(HaveKey(row.ID))
			seen[row.ID] = true
			found, _ := limits.Lookup(row.ID)
			Expect(found).To(Equal(row))
		}
	})

	It("has no default without a unit", func() {
		Expect(limits.Rows()).To(HaveEach(Or(HaveField("Unit", Not(BeEmpty())), HaveField("Default", BeZero()))))
	})
})
