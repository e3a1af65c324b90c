package limit_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
)

func TestLimit(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "limit")
}

const floor, ceiling = 1 << 10, 64 << 20

func find(bound int) (bounds [2]int, refusals int) {
	bounds[0], bounds[1] = limit.Boundary(floor, ceiling, func(n int) (bool, bool) {
		Expect(n).To(And(BeNumerically(">=", floor), BeNumerically("<=", ceiling)))
		if n > bound {
			refusals++
		}
		return n <= bound, true
	})
	return bounds, refusals
}

var _ = Describe("Boundary", func() {
	It("finds any limit exactly", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			bound := floor + random.IntN((ceiling-floor)>>random.IntN(16))
			bounds, _ := find(bound)
			Expect(bounds).To(Equal([2]int{bound, bound + 1}))
		}
	})

	It("needs few refusals on a round limit or its neighbour", func() {
		for _, bound := range []int{64 << 10, 1_000_000, 4 << 20, 10<<20 - 1, 16 << 20} {
			_, refusals := find(bound)
			Expect(refusals).To(BeNumerically("<=", 6), "limit %d", bound)
		}
	})

	It("gives 0 for a side that it never saw", func() {
		unbounded, _ := find(ceiling)
		Expect(unbounded).To(Equal([2]int{ceiling, 0}))
		closed, _ := find(0)
		Expect(closed).To(Equal([2]int{0, floor}))
	})

	It("stops when the probe says so", func() {
		accepted, refused := limit.Boundary(floor, ceiling, func(n int) (bool, bool) { return n < 5000, n < 5000 })
		Expect([]int{accepted, refused}).To(Equal([]int{4096, 16384}))
	})
})
