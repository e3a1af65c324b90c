package client_test

var _ = register(
	mutant{Case: "progress/tokens", Fault: "has one token", Says: "in both",
		Out: replace(`"progressToken":\d+`, `"progressToken":1`)},
	mutant{Case: "progress/delivered", Fault: "rounds down", Says: "the progress [0",
		In: replace(`"progress":0.5`, `"progress":0`)},
)
