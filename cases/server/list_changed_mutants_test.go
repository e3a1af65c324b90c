package server_test

var _ = register(
	mutant{Case: "list-changed/tools", Fault: "sends none", Warns: true, Says: "no notifications/tools",
		Out: dropLinesWith("list_changed")},
	mutant{Case: "list-changed/prompts", Fault: "sends none", Warns: true, Says: "no notifications/prompts",
		Out: dropLinesWith("list_changed")},
	mutant{Case: "list-changed/declared", Fault: "is not", Says: "not declared",
		Out: replaceOut(`"listChanged":true`, `"listChanged":false`)},
)
