package server_test

var _ = register(
	mutant{Case: "elicitation/round-trip", Fault: "drops the answer", Says: "no response", Sent: "test_elicitation",
		In: dropOn(isClientResponse)},
	mutant{Case: "elicitation/undeclared", Fault: "asks anyway", Says: "sent elicitation/create", In: assumingCapabilities},
	mutant{Case: "elicitation/undeclared-mode", Fault: "sends a form", Says: "declared only url", In: assumingCapabilities},
	mutant{Case: "elicitation/declined", Fault: "waits on", Warns: true, Says: "action:cancel",
		In: dropOn(containing(`"action":"cancel"`))},
	mutant{Case: "elicitation/defaults", Fault: "drops them", Warns: true, Says: "name.default is absent",
		Out: replaceOut(`"default"`, `"x-default"`)},
	mutant{Case: "elicitation/enums", Fault: "drops the names", Warns: true, Says: "enumNames[0] is absent",
		Out: replaceOut(`"enumNames"`, `"x-names"`)},
)
