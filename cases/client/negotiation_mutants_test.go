package client_test

// withRequest sends a request of its own behind the first line that holds a text.
func withRequest(behind, method string) filter {
	return when(behind, replace(`^.*$`, `$0`+"\n"+`{"jsonrpc":"2.0","id":"own","method":"`+method+`","params":{}}`))
}

var _ = register(
	mutant{Case: "negotiation/offered-version", Fault: "offers one that it then refuses", Says: "it had offered 2025-06-18",
		Out: replace(`"protocolVersion":"2025-11-25"`, `"protocolVersion":"2025-06-18"`), Commands: replace(`"revision":"[^"]*",?`, ""),
		In: replace(`"protocolVersion":"2025-06-18"`, `"protocolVersion":"unknown"`)},
	mutant{Case: "negotiation/server-capabilities", Fault: "always lists prompts", Says: "prompts/list",
		Out: withRequest("notifications/initialized", "prompts/list")},
	mutant{Case: "negotiation/extension-lacking", Fault: "asks after its old tasks", Says: "used the extension",
		Out: when("modelcontextprotocol/tasks", withRequest("tools/call", "tasks/get"))},
)
