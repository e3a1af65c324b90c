package server_test

var _ = register(
	mutant{Case: "roots/round-trip", Fault: "changes the answer", Warns: true, Says: "repeats the answer",
		In: replaceIn("conform-answer", "other")},
	mutant{Case: "roots/undeclared", Fault: "asks anyway", Says: "sent roots/list", In: assumingCapabilities},
)
