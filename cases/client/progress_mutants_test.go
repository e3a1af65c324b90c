package client_test

var _ = register(
	mutant{Case: "progress/tokens", Fault: "has one token", Says: "in both",
		Out: replace(`"progressToken":\d+`, `"progressToken":1`)},
	mutant{Case: "progress/delivered", Fault: "rounds down", Says: "the progress [0",
		In: replace(`"progress":0.5`, `"progress":0`)},
)

var _ = register(
	mutant{Case: "progress/reported", Fault: "makes each token a string", Says: `progressToken is "0"`,
		Out: replace(`"progressToken":0`, `"progressToken":"0"`)},
	mutant{Case: "progress/reported", Fault: "repeats a value", Says: "no more than", Out: replace(`"progress":2`, `"progress":1`)},
)
