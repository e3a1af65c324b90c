package cases_test

import (
	"time"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/ginkgospec"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

// describeReference is called by the suite, since every mutant process would pay for it in an initializer.
func describeReference() {
	for _, transport := range target.Transports() {
		describe := func(name string, spec target.Spec, chosen []harness.Case) {
			ginkgospec.Describe("the reference on "+name, ginkgospec.Suite{
				// A short patience has the long time limits tested at small values. `self` waits for the real ones.
				Options: harness.Options{Target: spec, Limits: limits.Reference(), Patience: 2 * time.Second},
				Cases:   chosen,
				Strict:  true,
			})
		}
		describe(string(transport), pristine.spec(transport), cases.Server())
		if secure := pristine.spec(transport).OverTLS(); secure.Secure() {
			describe(string(transport)+" over TLS", secure, cases.OverTLS(transport, cases.Server()))
		}
		protected := ginkgospec.Suite{Options: harness.Options{Target: pristine.spec(transport), Access: ownIssuer},
			Cases: cases.BehindToken(transport, cases.Server()), Strict: true}
		if len(protected.Cases) > 0 {
			ginkgospec.Describe("the reference on "+string(transport)+" behind a token", protected)
		}
	}
}
