package server_test

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const completedCall = `"result":{"resultType":"complete","content":[]}`

func roundTripMutants() (all []mutant) {
	for _, name := range []string{"elicitation", "sampling", "roots", "several-inputs", "several-rounds", "prompt"} {
		all = append(all, mutant{Case: "input-required/" + name, Fault: "answers are not read",
			Says: "every question had been answered",
			In:   replaceIn(`"inputResponses"`, `"other"`)})
	}
	return append(all, mutant{Case: "input-required/elicitation", Fault: "not marked", Says: `resultType is "complete"`,
		Out: replaceOut(`"input_required"`, `"complete"`)})
}

// busyAfterFirst is an In for a server that serves one call and then waits for its retry.
func busyAfterFirst() func(string, func(string)) string {
	calls := 0
	return answerOn(func(line string) bool {
		if methodOf(line) == "tools/call" && !strings.Contains(line, "inputResponses") {
			calls++
			return calls > 1
		}
		return false
	}, internalError)
}

var _ = register(roundTripMutants()...)

var _ = register(
	mutant{Case: "input-required/well-formed", Fault: "empty", Says: "neither",
		Out: editResult("tools/call", func(result doc) {
			delete(result, "inputRequests")
			delete(result, "requestState")
		})},
	mutant{Case: "input-required/well-formed", Fault: "one key twice", Says: "used twice",
		Out: replaceOut(`"greeting":`, `"user_name":`)},
	mutant{Case: "input-required/declared-capabilities", Fault: "assumes roots", Says: "asked for roots/list",
		In: replaceIn(`{"sampling":{}}`, `{"sampling":{},"roots":{}}`)},
	mutant{Case: "input-required/other-methods", Fault: "a list asks", Says: "input_required",
		Out: editResult("resources/templates/list", func(result doc) { result["resultType"] = "input_required" })},
	mutant{Case: "input-required/abandoned", Fault: "waits for the retry", Says: "left unanswered", On: wire.Stdio,
		In: busyAfterFirst()},
	mutant{Case: "input-required/abandoned", Fault: "crashes when declined", Says: crashed,
		In: crashOn(containing(`"decline"`))},
	mutant{Case: "input-required/missing-answer", Fault: "an error", Says: "error -32603", Warns: true,
		In: answerOn(containing("inputResponses"), internalError)},
	mutant{Case: "input-required/extra-answer", Fault: "an error", Says: "error -32603", Warns: true,
		In: answerOn(containing("nobody"), internalError)},
	mutant{Case: "input-required/malformed-answer", Fault: "taken", Says: "the call completed", Warns: true,
		In: answerOn(containing("12345"), completedCall)},
)
