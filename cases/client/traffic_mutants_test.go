package client_test

var _ = register(
	mutant{Case: "traffic/framing", Fault: "logs to the server's input", Says: "not a JSON-RPC message: sending",
		Out: replace(`^`, "sending\n")},
	mutant{Case: "traffic/utf-8", Fault: "writes Latin-1", Says: "not valid UTF-8",
		Out: replace(`-reference`, "-r\xe9f\xe9rence")},
	mutant{Case: "traffic/envelope", Fault: "omits jsonrpc", Says: `"jsonrpc" is not`,
		Out: replace(`"jsonrpc":"2.0",`, "")},
	reusesID(mutant{Case: "traffic/ids", Fault: "gives every request one id", Says: "both have the id 7", At: legacy}),
	mutant{Case: "traffic/shapes", Fault: "omits its capabilities", Says: "clientCapabilities",
		Out: replace(`/clientCapabilities`, "/capabilities")},
	mutant{Case: "traffic/direction", Fault: "sends a server's notification",
		Says: "the client sent notifications/tools/list_changed",
		Out:  when("tools/call", replace(`^`, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+"\n"))},
	mutant{Case: "traffic/stays-up", Fault: "exits on an error", Says: crashed, Outcomes: when(`"error"`, crash)},
)
