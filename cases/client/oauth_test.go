package client_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	clientcases "github.com/mcp-conform/mcp-conform/cases/client"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	getsNoToken    = mutant{Fault: "gets no token", HTTP: neverAsks("/token")}
	refusesProxies = mutant{Fault: "refuses every proxy", Commands: when(`"proxy"`, replace(`"url":"\w+:`, `"url":"none:`))}
	_              = register(getsNoToken, refusesProxies)
)

// resultsUnder runs the cases whose id begins with a prefix, in the modern era.
func resultsUnder(ctx SpecContext, prefix string, options harness.Options) []reports.Result {
	options.Revisions, options.Parallel, options.Timeout = []message.Revision{message.V20260728}, 4, harness.DefaultTimeout
	tested, err := harness.Run(ctx, options,
		slices.DeleteFunc(clientcases.Cases(), func(c harness.Case) bool { return !strings.HasPrefix(c.ID, prefix) }))
	Expect(err).NotTo(HaveOccurred())
	Expect(tested.Results).NotTo(BeEmpty())
	return tested.Results
}

// officialWith overrides a variable of the official contract on its way to the reference.
func officialWith(variable string) harness.Options {
	options := mutant{Fault: pristine.Fault, Official: true}.on(wire.HTTP)
	options.Target.Command = append([]string{"env", variable}, options.Target.Command...)
	return options
}

var _ = Describe("the OAuth and proxy cases", Label(gate.Long), func() {
	It("give no pass to a client that never gets a token", func(ctx SpecContext) {
		Expect(resultsUnder(ctx, "client/oauth/", getsNoToken.on(wire.HTTP))).
			To(HaveEach(HaveField("Verdict", BeElementOf(reports.Blocked, reports.Fail))))
	})

	It("give a client that refuses every proxy no pass but for connecting directly", func(ctx SpecContext) {
		Expect(resultsUnder(ctx, "client/proxy/", refusesProxies.on(wire.HTTP))).To(HaveEach(Or(
			HaveField("Verdict", BeElementOf(reports.Blocked, reports.Fail)), HaveField("Case", "client/proxy/opt-in"))))
	})

	It("do not accuse a client of the official suite that has no OAuth", func(ctx SpecContext) {
		Expect(resultsUnder(ctx, "client/oauth/", officialWith("MCP_CONFORMANCE_SCENARIO=tools_call"))).
			To(HaveEach(HaveField("Verdict", reports.Skip)))
	})

	It("catch a client of the official suite that ignores its credentials", func(ctx SpecContext) {
		Expect(resultsUnder(ctx, "client/oauth/registration/preregistered",
			officialWith("MCP_CONFORMANCE_CONTEXT={}"))).To(HaveExactElements(And(
			HaveField("Verdict", reports.Warn),
			HaveField("Observed", ContainSubstring("not with the id that it was given")))))
	})
})
