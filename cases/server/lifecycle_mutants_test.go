package server_test

import (
	"sync/atomic"
)

func askRootsEarly(request, line string) string {
	if methodOf(request) == "initialize" {
		return line + "\n" + `{"jsonrpc":"2.0","id":"early","method":"roots/list"}`
	}
	return line
}

func calls(method string) test { return func(line string) bool { return methodOf(line) == method } }

// nth picks the nth line that passes the test, counting from 1.
func nth(n int32, picked test) test {
	var seen atomic.Int32
	return func(line string) bool { return picked(line) && seen.Add(1) == n }
}

// first picks the first line of the process, if it passes the test.
func first(picked test) test {
	isFirst := nth(1, func(string) bool { return true })
	return func(line string) bool { return isFirst(line) && picked(line) }
}

// following picks the next line that passes the test, after each that passes the trigger.
func following(trigger, picked test) test {
	var armed atomic.Bool
	return func(line string) bool {
		if trigger(line) {
			armed.Store(true)
			return false
		}
		return picked(line) && armed.Swap(false)
	}
}

var _ = register(
	mutant{Case: "lifecycle/ping", Fault: "has none", Says: "error -32601", In: replaceIn(`"ping"`, `"pong"`)},
	mutant{Case: "lifecycle/unknown-version", Fault: "echoes anything", Says: "1999-01-01",
		Out: editResult("1999-01-01", func(result doc) { result["protocolVersion"] = "1999-01-01" })},
	mutant{Case: "lifecycle/unknown-version", Fault: "offers what it lacks", Says: "had offered 2000-01-01",
		Out: editResult("1999-01-01", func(result doc) { result["protocolVersion"] = "2000-01-01" })},
	mutant{Case: "lifecycle/unknown-capabilities", Fault: "is strict", Says: "error -32603",
		In: answerOn(containing("futureFeature"), internalError)},
	mutant{Case: "lifecycle/request-before-initialize", Fault: "exits", Says: crashed,
		In: crashOn(first(calls("tools/list")))},
	mutant{Case: "lifecycle/request-before-initialize", Fault: "refuses the handshake then", Says: "error -32603",
		In: answerOn(following(calls("tools/list"), calls("initialize")), internalError)},
	mutant{Case: "lifecycle/discover-first", Fault: "exits", Says: crashed, In: crashOn(calls("server/discover"))},
	mutant{Case: "lifecycle/discover-first", Fault: "refuses the handshake then", Says: "error -32603",
		In: answerOn(following(calls("server/discover"), calls("initialize")), internalError)},
	mutant{Case: "lifecycle/initialize-twice", Fault: "exits", Says: crashed, In: crashOn(nth(2, calls("initialize")))},
	mutant{Case: "lifecycle/initialize-twice", Fault: "drops it", Says: "no response", Sent: "initialize", Warns: true,
		In: dropOn(nth(2, calls("initialize")))},
	mutant{Case: "lifecycle/malformed-initialize", Fault: "exits", Says: crashed,
		In: crashOn(containing(`"protocolVersion":1`))},
	mutant{Case: "lifecycle/malformed-initialize", Fault: "drops the next", Says: "no response", Sent: "initialize",
		In: dropOn(following(containing(`"protocolVersion":1`), calls("initialize")))},

	mutant{Case: "lifecycle/no-early-requests", Fault: "asks for roots", Warns: true, Says: "roots/list",
		Out: askRootsEarly},
)
