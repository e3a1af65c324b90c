package server_test

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	brokenOffList = mutant{Fault: "serves only the first page of 522 tools", Bare: true, Server: crowdOfTools,
		In: answerOn(containing(`"cursor"`), internalError)}
	atTheCeilings = mutant{Fault: "tools that just fit", Server: offering(strings.Repeat("x", 20_000),
		protocol.Tool{Name: strings.Repeat("n", 46), Description: strings.Repeat("a", 2048)},
		protocol.Tool{Name: "search_users", InputSchema: jsontext.Value(`{"type":"object","properties":{"perPage":{}}}`)})}
	hasty = mutant{Fault: "progress without a pause", Server: func(srv *server.Server) {
		must(srv.AddTool(server.Tool{Tool: protocol.Tool{Name: "test_tool_with_progress"},
			Handler: func(_ context.Context, r *server.Request, _ jsontext.Value) (protocol.ToolResult, error) {
				r.Progress(1, 1, "")
				return server.TextResult("done"), nil
			}}))
	}}

	_ = register(brokenOffList, atTheCeilings, hasty)
)

func weigh(ctx context.Context, options harness.Options, names ...string) []reports.Result {
	GinkgoHelper()
	var chosen []harness.Case
	for _, name := range names {
		chosen = append(chosen, caseByID("payload/"+name))
	}
	tested, err := harness.Run(ctx, options, chosen)
	Expect(err).NotTo(HaveOccurred())
	Expect(tested.Results).To(HaveEach(HaveField("Kind", reports.Budget)))
	return tested.Results
}

func saying(verdict reports.Verdict, text string) OmegaMatcher {
	return And(HaveField("Verdict", verdict), HaveField("Observed", ContainSubstring(text)))
}

var _ = Describe("the payload budgets", Label(gate.Long), func() {
	It("report 522 tools of 304 KB as over both tool-list ceilings and over 128 tools", func(ctx SpecContext) {
		results := weigh(ctx, harness.Options{Target: crowded.spec(wire.Stdio)}, "tool-list-size", "tool-count")
		Expect(results).To(HaveExactElements(
			saying(reports.Warn,
				"over 100,000 (IBM Bob before 1.126) and 300,000 (IBM Bob); the costliest: tool_000 (582 bytes)"),
			saying(reports.Warn, "522 tools, which is over 128 (VS Code)")))
		Expect(results[0].Figures[0].Amount).To(BeNumerically("~", 304_000, 500))
		Expect(results[0].Tools).To(And(HaveLen(522),
			HaveEach(And(HaveField("DescriptionBytes", int64(19)), HaveField("Tokens", BeNumerically("~", 165, 15))))))
	})

	It("follow the user's table of hosts", func(ctx SpecContext) {
		options := harness.Options{Target: crowded.spec(wire.Stdio)}
		againstHosts("VS Code: off\nGemini API: off\nIBM Bob: {tool_list_bytes: 1 MB}")(&options)
		Expect(weigh(ctx, options, "tool-list-size", "tool-count")).To(HaveExactElements(
			saying(reports.Warn, "over 100,000 (IBM Bob before 1.126); "), saying(reports.Pass, "522 tools")))
	})

	It("do not pass a list of which they saw only a part", func(ctx SpecContext) {
		Expect(weigh(ctx, harness.Options{Target: brokenOffList.spec(wire.Stdio)}, "tool-list-size", "tool-count")).
			To(HaveEach(saying(reports.Blocked, "only a part of a list")))
	})

	It("pass what just fits", func(ctx SpecContext) {
		options := harness.Options{Target: atTheCeilings.spec(wire.Stdio), Call: []string{"search_users"}}
		Expect(weigh(ctx, options, "tool-names", "descriptions", "collection-limits", "result-bytes", "result-tokens")).
			To(HaveExactElements(
				saying(reports.Pass, "46 characters"), saying(reports.Pass, "2,048 characters"),
				saying(reports.Pass, "each of 2"),
				saying(reports.Pass, "search_users gave a message of 20,"),
				saying(reports.Pass, "search_users gave about 2,500 tokens")))
	})

	It("do not take a fixture that never pauses for a buffering proxy", func(ctx SpecContext) {
		Expect(weigh(ctx, harness.Options{Target: hasty.spec(wire.HTTP)}, "proxy-buffering-progress")).
			NotTo(ContainElement(HaveField("Verdict", reports.Warn)))
	})
})
