package client_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	unsending = mutant{Fault: "fails calls unsent", Declare: declaring(bodyBytes, small), Orders: when(`"discard"`, func(line string, back func(string)) string {
		back(fmt.Sprintf(`{"id":%s,"error":{"message":"not sent"}}`, get(line, "id").Raw))
		return ""
	})}
	tokenless = mutant{Fault: "sends no token", Orders: replace(`"token":"`, `"unused":"`)}
	_         = register(unsending, tokenless)
)

var _ = DescribeTable("a case that the client gives nothing to judge is blocked", func(ctx SpecContext, m mutant, id, says string) {
	Expect(m.runAlone(ctx, id)).To(ConsistOf(And(HaveField("Verdict", reports.Blocked), HaveField("Observed", ContainSubstring(says)))))
},
	Entry("with no call for a long body", unsending, "limits/http.max_response_bytes/over", "did not reach the server"),
	Entry("with no call for a packed body", unsending, "limits/http.max_response_bytes/compressed", "did not reach the server"),
	Entry("with no token to keep", tokenless, "http/redirect-keeps-token", "no Authorization"),
)
