package server_test

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const emptyPrompt = `"result":{"resultType":"complete","messages":[]}`

var _ = register(
	mutant{Case: "prompts/content/text", Fault: "no messages", Says: "no block of the type text", In: answerOn(containing("prompts/get"), emptyPrompt)},
	mutant{Case: "prompts/content/image", Fault: "a data URI", Says: "not Base64", Out: replaceOut(`"data":"`, `"data":"data:,`)},
	mutant{Case: "prompts/content/resource", Fault: "no media type", Says: "mimeType is absent", Out: replaceOut(`"mimeType"`, `"mime"`)},
	mutant{Case: "prompts/get-listed", Fault: "a file extension as type", Says: "not a media type", Out: replaceOut("image/png", "png")},
	mutant{Case: "prompts/arguments", Fault: "loses one", Says: "an argument is not in them", In: replaceIn("beta2", "")},
	mutant{Case: "prompts/unknown", Fault: "an internal error", Warns: true, Says: "-32603", Out: replaceOut("-32602", "-32603")},
	mutant{Case: "prompts/missing-argument", Fault: "renders anyway", Warns: true, Says: "a result",
		Sent: `"arguments":{}`, In: answerOn(containing("prompts/get"), emptyPrompt)},

	mutant{Case: "completion/served", Fault: "no handler", Says: "-32601", In: replaceIn("completion/complete", "completion/none")},
	mutant{Case: "completion/served", Fault: "101 values", Says: "101 values", At: message.V20251125,
		Out: editResult("completion/complete", func(result doc) { result["completion"] = doc{"values": slices.Repeat([]string{"x"}, 101)} })},
	mutant{Case: "completion/unknown-prompt", Fault: "an empty list", Warns: true, Says: "a result", Sent: "no-such-thing",
		In: answerOn(containing("completion/complete"), `"result":{"resultType":"complete","completion":{"values":[]}}`)},
)
