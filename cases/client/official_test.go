package client_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	shallow = mutant{Fault: "takes 20 levels", Official: true,
		Limits: func(v limits.Values) limits.Values { return v.WithInt(limits.JSONMaxDepth, 20) }}
	// proxied stands for a client that would send all its requests to the proxy of the environment.
	proxied = mutant{Fault: "heeds http_proxy", Official: true, Limits: func(v limits.Values) limits.Values {
		if os.Getenv("http_proxy") != "" {
			os.Exit(1)
		}
		return v
	}}
	_ = register(shallow, proxied)
)

var _ = Describe("a client of the official suite", func() {
	It("plays its scenario anew for each input of a case", func(ctx SpecContext) {
		tested, err := harness.Run(ctx, shallow.on(wire.HTTP), []harness.Case{caseByID("limits/json_max_depth/over")})
		Expect(err).NotTo(HaveOccurred())
		Expect(tested.Limits).
			To(ConsistOf(And(HaveField("Accepted", int64(20)), HaveField("Refused", HaveValue(BeEquivalentTo(21))))))
	})

	It("starts with the proxy variables empty", func(ctx SpecContext) {
		GinkgoT().Setenv("http_proxy", "http://127.0.0.1:1")
		Expect(proxied.runAlone(ctx, "results/error")).To(ConsistOf(HaveField("Verdict", reports.Pass)))
	})
})
