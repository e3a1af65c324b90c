package server_test

import (
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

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

func lacks(key string) test { return func(line string) bool { return !strings.Contains(line, key) } }

var _ = register(
	mutant{Case: "lifecycle/ping", Fault: "has none", Says: "error -32601", In: replaceIn(`"ping"`, `"pong"`)},
	mutant{Case: "lifecycle/unknown-version", Fault: "echoes anything", Says: "1999-01-01",
		Out: editResult("1999-01-01", func(result doc) { result["protocolVersion"] = "1999-01-01" })},
	mutant{Case: "lifecycle/unknown-version", Fault: "offers what it lacks", Says: "had offered 2000-01-01",
		Out: editResult("1999-01-01", func(result doc) { result["protocolVersion"] = "2000-01-01" })},
	mutant{Case: "lifecycle/unknown-capabilities", Fault: "is strict", Says: "error -32603", In: answerOn(containing("futureFeature"), internalError)},
	mutant{Case: "lifecycle/request-before-initialize", Fault: "exits", Says: crashed, In: crashOn(first(calls("tools/list")))},
	mutant{Case: "lifecycle/request-before-initialize", Fault: "refuses the handshake then", Says: "error -32603",
		In: answerOn(following(calls("tools/list"), calls("initialize")), internalError)},
	mutant{Case: "lifecycle/discover-first", Fault: "exits", Says: crashed, In: crashOn(calls("server/discover"))},
	mutant{Case: "lifecycle/discover-first", Fault: "refuses the handshake then", Says: "error -32603",
		In: answerOn(following(calls("server/discover"), calls("initialize")), internalError)},
	mutant{Case: "lifecycle/initialize-twice", Fault: "exits", Says: crashed, In: crashOn(nth(2, calls("initialize")))},
	mutant{Case: "lifecycle/initialize-twice", Fault: "drops it", Says: "no response", Sent: "initialize", Warns: true,
		In: dropOn(nth(2, calls("initialize")))},
	mutant{Case: "lifecycle/malformed-initialize", Fault: "exits", Says: crashed, In: crashOn(containing(`"protocolVersion":1`))},
	mutant{Case: "lifecycle/malformed-initialize", Fault: "drops the next", Says: "no response", Sent: "initialize",
		In: dropOn(following(containing(`"protocolVersion":1`), calls("initialize")))},

	mutant{Case: "discover/first-request", Fault: "no capabilities", Says: "capabilities is absent",
		Out: editResult("server/discover", func(result doc) { delete(result, "capabilities") })},
	mutant{Case: "discover/optional", Fault: "wants discover first", Says: "error -32603", In: answerOn(first(calls("tools/list")), internalError)},
	mutant{Case: "discover/server-info", Fault: "has none", Says: "is absent", Warns: true, Out: editResult("", func(result doc) { delete(result, "_meta") })},
	mutant{Case: "meta/no-version", Fault: "assumes one", Says: "a result",
		Sent: "without io.modelcontextprotocol/protocolVersion", In: answerOn(lacks(message.MetaVersion), anyResult)},
	mutant{Case: "meta/no-capabilities", Fault: "assumes none", Says: "a result",
		Sent: "without io.modelcontextprotocol/clientCapabilities",
		In:   answerOn(lacks(message.MetaCapabilities), anyResult)},
	mutant{Case: "meta/no-capabilities", Fault: "status 200", Says: "error -32602", On: wire.HTTP, HTTP: tamper.Restatus(400, 200)},
	mutant{Case: "meta/client-info-optional", Fault: "requires it", Says: "error -32603", In: answerOn(lacks(message.MetaClientInfo), internalError)},
	mutant{Case: "meta/wrong-types", Fault: "exits", Says: crashed, In: crashOn(containing(`clientCapabilities":null`))},
	mutant{Case: "meta/wrong-types", Fault: "takes null for none", Says: "a result", Sent: `clientCapabilities":null`,
		Warns: true,
		In:    replaceIn(`clientCapabilities":null`, `clientCapabilities":{}`)},
	mutant{Case: "versioning/unsupported", Fault: "serves any", Says: "a result", Sent: "2099-01-01",
		In: replaceIn("2099-01-01", "2026-07-28")},
	mutant{Case: "versioning/unsupported", Fault: "no list", Says: "error.data.supported is absent", Out: replaceOut(`"supported":`, `"known":`)},
	mutant{Case: "versioning/initialize", Fault: "names nothing", Says: "mutant", Warns: true, In: answerOn(calls("initialize"), internalError)},

	mutant{Case: "params/not-an-object", Fault: "drops it", Says: "no response", Sent: `"params":[]`, Warns: true,
		In: dropOn(containing(`"params":[]`))},
	mutant{Case: "params/notifications", Fault: "exits", Says: crashed, In: crashOn(containing(`"requestId":{}`))},
	throwing("params/notifications", containing(`"requestId":{}`)),
)

var _ = register(listMutants()...)

func listMutants() (all []mutant) {
	for _, name := range []string{"tools", "prompts", "resources"} {
		id, method := "lists/"+name, name+"/list"
		ignoreCursor := func(line string, _ func(string)) string { return strings.Replace(line, `"cursor":`, `"ignored":`, 1) }
		all = append(all,
			mutant{Case: id + "/served", Fault: "refuses", Says: "error -32603", In: answerOn(calls(method), internalError)},
			mutant{Case: id + "/paging", Fault: "never ends", Says: "repeats an earlier page", In: ignoreCursor,
				Out: editResult(method, func(result doc) { result["nextCursor"] = "more" })},
			mutant{Case: id + "/paging", Fault: "repeats an item", Says: "listed twice", Warns: true,
				Out: editResult(method, func(result doc) { result[name] = append(result[name].([]any), result[name].([]any)[0]) })},
			mutant{Case: id + "/invalid-cursor", Fault: "ignores it", Says: "a result", Sent: method + ` {"cursor":`,
				Warns: true, In: ignoreCursor},
		)
	}
	return all
}

var _ = register(paramsMutants()...)

func paramsMutants() (all []mutant) {
	for _, method := range []string{"tools/list", "tools/call", "prompts/list", "prompts/get", "resources/list", "resources/templates/list",
		"resources/read", "resources/subscribe", "resources/unsubscribe", "completion/complete", "logging/setLevel", "subscriptions/listen", "ping"} {
		id := "params/" + strings.ToLower(strings.ReplaceAll(method, "/", "-"))
		mistyped := func(line string) bool { return methodOf(line) == method && strings.Contains(line, "[null]") }
		all = append(all, mutant{Case: id, Fault: "trusts the types", Says: crashed, In: crashOn(mistyped)})
		if method != "subscriptions/listen" {
			all = append(all, mutant{Case: id, Fault: "drops it", Says: "no response", Sent: "[null]", Warns: true,
				In: dropOn(mistyped)})
		}
	}
	return all
}
