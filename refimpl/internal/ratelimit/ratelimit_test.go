package ratelimit

import (
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func TestRateLimit(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ratelimit")
}

var _ = Describe("Limiter", func() {
	var now time.Time
	ann, bob, eve := ForConnection(), ForConnection(), ForConnection()
	off, onePerSecond := limits.Rate{}, limits.Rate{Count: 1, Period: time.Second}
	with := func(row limits.ID) limits.Values { return limits.Values{}.WithRate(row, onePerSecond) }
	start := func(values limits.Values) *Limiter {
		now = time.Unix(1, 0)
		limiter := New(values)
		limiter.now = func() time.Time { return now }
		return limiter
	}

	It("limits nothing and remembers nobody by default", func() {
		limiter := start(limits.Values{})
		for range 1000 {
			Expect(limiter.AdmitToolCall(ann, "t", off)).To(BeNil())
			Expect(limiter.AdmitLog(ann)).To(BeTrue())
		}
		Expect(limiter.Counters()).To(Equal(Counters{ToolCallsAdmitted: 1000}))
	})

	It("admits a burst for each caller, then one call after the wait that it names", func() {
		limiter := start(limits.Values{}.WithRate(limits.RateLimitsToolCalls,
			limits.Rate{Count: 3, Period: time.Second, Burst: 2}))
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(BeNil())
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(BeNil())
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(Equal(&Refusal{ScopeCaller, 334}))
		Expect(limiter.AdmitToolCall(bob, "t", off)).To(BeNil())
		now = now.Add(333 * time.Millisecond)
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(Equal(&Refusal{ScopeCaller, 1}))
		now = now.Add(time.Millisecond)
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(BeNil())
		Expect(limiter.Counters()).To(Equal(Counters{ToolCallsAdmitted: 4, RefusedByCaller: 2, Callers: 2}))
	})

	It("lets a tool's limit replace the caller's", func() {
		limiter := start(with(limits.RateLimitsToolCalls))
		own := limits.Rate{Count: 2, Period: time.Second}
		Expect(limiter.AdmitToolCall(ann, "own", own)).To(BeNil())
		Expect(limiter.AdmitToolCall(ann, "own", own)).To(BeNil())
		Expect(limiter.AdmitToolCall(ann, "own", own)).To(Equal(&Refusal{ScopeTool, 500}))
		Expect(limiter.AdmitToolCall(bob, "own", own)).To(BeNil())
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(BeNil())
	})

	It("charges a caller nothing for a call that the total refuses", func() {
		limiter := start(with(limits.RateLimitsToolCallsTotal).WithRate(limits.RateLimitsToolCalls,
			limits.Rate{Count: 1, Period: time.Hour}))
		Expect(limiter.AdmitToolCall(ann, "t", off)).To(BeNil())
		Expect(limiter.AdmitToolCall(bob, "t", off)).To(Equal(&Refusal{ScopeTotal, 1000}))
		now = now.Add(time.Second)
		Expect(limiter.AdmitToolCall(bob, "t", off)).To(BeNil())
	})

	It("reports dropped log messages once", func() {
		limiter := start(with(limits.RateLimitsLogMessages))
		Expect(limiter.AdmitLog(ann)).To(BeTrue())
		Expect(limiter.AdmitLog(ann)).To(BeFalse())
		Expect(limiter.AdmitLog(ann)).To(BeFalse())
		for _, want := range []int{2, 0} {
			now = now.Add(time.Second)
			admitted, dropped := limiter.AdmitLog(ann)
			Expect(admitted).To(BeTrue())
			Expect(dropped).To(Equal(want))
		}
	})

	It("forgets the least recently used caller", func() {
		limiter := start(with(limits.RateLimitsToolCalls).WithInt(limits.RateLimitsMaxCallers, 2))
		for _, caller := range []Caller{ann, bob, ann, eve} {
			limiter.AdmitToolCall(caller, "t", off)
		}
		Expect(limiter.AdmitToolCall(ann, "t", off)).NotTo(BeNil())
		Expect(limiter.AdmitToolCall(bob, "t", off)).To(BeNil())
		Expect(limiter.Counters().Callers).To(Equal(2))
	})
})

var _ = Describe("Caller", func() {
	DescribeTable("of two addresses", func(a, b string, same bool) {
		callers := map[Caller]bool{ForAddress(netip.MustParseAddr(a)): true}
		Expect(callers[ForAddress(netip.MustParseAddr(b))]).To(Equal(same))
	},
		Entry(nil, "192.0.2.1", "192.0.2.2", false),
		Entry(nil, "192.0.2.1", "::ffff:192.0.2.1", true),
		Entry(nil, "2001:db8::1", "2001:db8::ffff:0:0:2", true),
		Entry(nil, "2001:db8::1", "2001:db8:0:1::1", false),
		Entry(nil, "0.0.0.0", "::1", false),
	)

	It("keeps the parts of a principal apart", func() {
		Expect(ForPrincipal("a", "b c", "d")).NotTo(Equal(ForPrincipal("a", "b", "c d")))
	})
})
