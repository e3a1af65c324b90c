package client_test

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	legacy = message.V20251125

	gotError   = "the application got an error"
	gotAnother = "the application got another result"
	gotResult  = "the application got a result"
	crashed    = "the process exited with status 3"
	toldNone   = "the application was told nothing"
)

// firstInFirstOut gives each response the id of the oldest request that has none yet.
func firstInFirstOut(m mutant) mutant {
	var waiting []string
	m.Out = when(`"id"`, func(line string, _ func(string)) string {
		waiting = append(waiting, string(get(line, "id").Raw))
		return line
	})
	m.In = func(line string, _ func(string)) string {
		id := waiting[0]
		waiting = waiting[1:]
		return strings.Replace(line, `"id":`+string(get(line, "id").Raw), `"id":`+id, 1)
	}
	return m
}

var _ = register(
	mutant{Case: "traffic/framing", Fault: "logs to the server's input", Says: "not a JSON-RPC message: sending", Out: replace(`^`, "sending\n")},
	mutant{Case: "traffic/utf-8", Fault: "writes Latin-1", Says: "not valid UTF-8", Out: replace(`-reference`, "-r\xe9f\xe9rence")},
	mutant{Case: "traffic/envelope", Fault: "omits jsonrpc", Says: `"jsonrpc" is not`, Out: replace(`"jsonrpc":"2.0",`, "")},
	reusesID(mutant{Case: "traffic/ids", Fault: "gives every request one id", Says: "both have the id 7", At: legacy}),
	mutant{Case: "traffic/shapes", Fault: "omits its capabilities", Says: "clientCapabilities", Out: replace(`/clientCapabilities`, "/capabilities")},
	mutant{Case: "traffic/direction", Fault: "sends a server's notification", Says: "the client sent notifications/tools/list_changed",
		Out: when("tools/call", replace(`^`, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+"\n"))},
	mutant{Case: "traffic/stays-up", Fault: "exits on an error", Says: crashed, Outcomes: when(`"error"`, crash)},

	mutant{Case: "results/error", Fault: "loses the code", Says: "the code -32603", In: replace(`4711`, "-32603")},
	mutant{Case: "results/error", Fault: "reports an empty result", Says: gotAnother, In: replace(`"error":.*"Out of numbers"}`, `"result":{"content":[]}`)},
	firstInFirstOut(mutant{Case: "results/any-order", Fault: "pairs by order", Says: gotAnother}),
	mutant{Case: "results/unknown-members", Fault: "is strict", Says: gotError, Sent: "an unknown member",
		In: when("novelty", failInstead)},
	mutant{Case: "results/no-result-type", Fault: "requires it", Says: gotError, Sent: "no resultType", Warns: true,
		In: when(`)","type":"text"}]}}`, failInstead)},
	mutant{Case: "results/unknown-result-type", Fault: "ignores it", Says: gotResult, Sent: "provisional",
		In: replace("provisional", "complete")},
	mutant{Case: "results/text-intact", Fault: "loses line separators", Says: "other text", In: replace("\u2028", " ")},
	mutant{Case: "results/uri-unchanged", Fault: "adds a slash", Says: `"https://example.test/"`, Out: replace(`example.test"`, `example.test/"`)},
)

// reusesID is good for one request at a time.
func reusesID(m mutant) mutant {
	var last string
	m.Out = when(`"id"`, func(line string, _ func(string)) string {
		last = string(get(line, "id").Raw)
		return strings.Replace(line, `"id":`+last, `"id":7`, 1)
	})
	m.In = func(line string, _ func(string)) string { return strings.Replace(line, `"id":7`, `"id":`+last, 1) }
	return m
}
