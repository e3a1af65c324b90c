package server_test

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

const toolSuccess = `"result":{"resultType":"complete","content":[]}`

var _ = register(
	mutant{Case: "call/valid-arguments", Fault: "a data URI", Says: "not Base64",
		Options: callingTools("test_image_content"), Out: replaceOut(`"data":"`, `"data":"data:,`)},
	mutant{Case: "call/valid-arguments", Fault: "refuses them", Warns: true, Says: "fit the schema",
		Options: callingTools("conform_emit"), In: answerOn(containing("tools/call"), internalError)},
	mutant{Case: "call/invalid-arguments", Fault: "does not validate", Says: "missing property 'bytes'",
		Options: callingTools("conform_emit"), In: answerOn(containing("tools/call"), toolSuccess)},
	mutant{Case: "call/structured-content", Fault: "none", Says: "structuredContent is absent",
		Options: callingTools("conform_sleep"), In: answerOn(containing("tools/call"), toolSuccess)},
	mutant{Case: "call/structured-as-text", Fault: "no text", Warns: true, Says: "no text block",
		Options: callingTools("conform_sleep"),
		Out:     editResult("conform_sleep", func(result doc) { result["content"] = []any{} })},
)

func callingTools(names ...string) func(*harness.Options) {
	return func(options *harness.Options) { options.Call = names }
}
