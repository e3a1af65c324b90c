package server_test

var _ = register(
	mutant{Case: "discover/first-request", Fault: "no capabilities", Says: "capabilities is absent",
		Out: editResult("server/discover", func(result doc) { delete(result, "capabilities") })},
	mutant{Case: "discover/optional", Fault: "wants discover first", Says: "error -32603",
		In: answerOn(first(calls("tools/list")), internalError)},
	mutant{Case: "discover/server-info", Fault: "has none", Says: "is absent", Warns: true,
		Out: editResult("", func(result doc) { delete(result, "_meta") })},
)
