package client_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	unsending = mutant{Fault: "fails calls unsent", Declare: declaring(bodyBytes, small),
		Commands: when(`"discard"`, func(line string, back func(string)) string {
			back(fmt.Sprintf(`{"id":%s,"error":{"message":"not sent"}}`, get(line, "id").Raw))
			return ""
		})}
	tokenless = mutant{Fault: "sends no token", Commands: replace(`"token":"`, `"unused":"`)}
	_         = register(unsending, tokenless)
)

var _ = DescribeTable("a case that the client gives nothing to judge is blocked",
	func(ctx SpecContext, m mutant, id, says string) {
		Expect(m.runAlone(ctx, id)).To(endIn(reports.Blocked, says))
	},
	Entry("with no call for a long body", unsending, "limits/http.max_response_bytes/over", "did not reach the server"),
	Entry("with no call for a packed body", unsending, "limits/http.max_response_bytes/compressed",
		"did not reach the server"),
	Entry("with no token to keep", tokenless, "http/redirect-keeps-token", "no Authorization"),
)

// runAsGated runs a case where the gate would, with the usual time for a slow client.
func (m mutant) runAsGated(ctx SpecContext, id string) ([]reports.Result, error) {
	options := m.options(caseByID(id))
	options.Timeout = harness.DefaultTimeout
	tested, err := harness.Run(ctx, options, []harness.Case{caseByID(id)})
	return tested.Results, err
}

func endIn(verdict reports.Verdict, says string) types.GomegaMatcher {
	return ConsistOf(And(HaveField("Verdict", verdict), HaveField("Observed", ContainSubstring(says))))
}

var (
	// keepsTools holds the list of an ordinary server, as a client does that lists once on connecting.
	keepsTools = mutant{Fault: "keeps its tool list", On: wire.HTTP,
		Commands: when(`"tools/list"`, func(line string, back func(string)) string {
			back(fmt.Sprintf(`{"id":%s,"result":{"tools":[{"name":%[2]q}],"items":[{"name":%[2]q}]}}`, idOf(line),
				asserver.ControlTool))
			return ""
		})}
	unprobing    = mutant{Fault: "does not probe", Commands: beginsWithInitialize}
	progressless = mutant{Fault: "passes no progress on", Outcomes: when(`"event":"progress"`, drop)}
	unbounded    = mutant{Fault: "declares more than the budget", Declare: declaring(bodyBytes, harness.MaxInputBytes)}
	_            = register(keepsTools, unprobing, progressless, unbounded)
)

var _ = DescribeTable("a case whose input the client never meets is skipped",
	func(ctx SpecContext, m mutant, id, says string) {
		Expect(m.runAsGated(ctx, id)).To(endIn(reports.Skip, says))
	},
	Entry("with a kept list for a large page", keepsTools, "paging/large-page", "a list that it keeps"),
	Entry("with a kept list for many tools", keepsTools, "payload/tool-list", "a list that it keeps"),
	Entry("with a kept list for an unusual tool", keepsTools, "paging/unusual-tool", "a list that it keeps"),
	Entry("with a kept list for pages", keepsTools, "paging/follows", "a list that it keeps"),
	Entry("with a kept list for many pages", keepsTools, "limits/max_auto_pages/over", "a list that it keeps"),
	Entry("with a kept list for marked arguments", keepsTools, "mirroring/values", "a list that it keeps"),
	Entry("with a kept list for invalid marks", keepsTools, "mirroring/invalid-tools", "a list that it keeps"),
	Entry("with a kept list for an output schema", keepsTools, "schema/output-validated", "a list that it keeps"),
	Entry("with no notification on modern HTTP", keepsTools, "lifecycle/notifications-without-id", "has no notification"),
	Entry("with no probe to ignore", unprobing, "era/fallback-on-silence", "does not probe"),
	Entry("with no probe to exit on", unprobing, "era/fallback-on-exit", "does not probe"),
	Entry("with no progress to thin out", progressless, "limits/max_progress_rate_per_s/over", "delivers no progress"),
	Entry("with no stream beyond the limit", unbounded, "limits/http.max_response_bytes/stream-total",
		"raise --byte-budget"),
)
