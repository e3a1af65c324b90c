package server_test

import (
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var _ = register(
	mutant{Case: "sampling/round-trip", Fault: "drops the answer", Says: "no response", Sent: "test_sampling",
		In: dropOn(isClientResponse)},
	mutant{Case: "sampling/undeclared", Fault: "asks anyway", Says: "sent sampling/createMessage",
		In: assumingCapabilities},
	mutant{Case: "sampling/tools-undeclared", Fault: "offers one", Says: "params.tools[0]",
		Out: replaceOut(`"maxTokens"`, `"tools":[{"name":"a","inputSchema":{"type":"object"}}],"maxTokens"`)},
	mutant{Case: "sampling/tools-undeclared", Fault: "offers one in a session", Says: "params.tools[0]",
		At:  message.V20251125,
		Out: replaceOut(`"maxTokens"`, `"tools":[{"name":"a","inputSchema":{"type":"object"}}],"maxTokens"`)},
)
