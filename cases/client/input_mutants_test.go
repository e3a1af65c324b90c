package client_test

var _ = register(
	mutant{Case: "input/undeclared", Fault: "has a stub", Says: "made up an answer",
		Commands: replace(`"do":"connect"`,
			`$0,"sampling":{"role":"assistant","model":"none","content":{"type":"text","text":""}}`)},
)
