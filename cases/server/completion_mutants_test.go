package server_test

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

var _ = register(
	mutant{Case: "completion/served", Fault: "no handler", Says: "-32601",
		In: replaceIn("completion/complete", "completion/none")},
	mutant{Case: "completion/served", Fault: "101 values", Says: "101 values", At: message.V20251125,
		Out: editResult("completion/complete",
			func(result doc) { result["completion"] = doc{"values": slices.Repeat([]string{"x"}, 101)} })},
	mutant{Case: "completion/unknown-prompt", Fault: "an empty list", Warns: true, Says: "a result", Sent: "no-such-thing",
		In: answerOn(containing("completion/complete"), `"result":{"resultType":"complete","completion":{"values":[]}}`)},
)
