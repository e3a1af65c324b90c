package client_test

var _ = register(
	mutant{Case: "sampling/answered", Fault: "has the wrong role", Says: `role is "user"`,
		Out: replace(`"assistant"`, `"user"`)},
	mutant{Case: "sampling/tools-declared", Fault: "keeps it to itself", Says: "did not declare sampling.tools",
		Out: replace(`"tools":\{\}`, "")},
	mutant{Case: "sampling/tool-results-checked", Fault: "checks only the first", Says: "reached the model", Warns: true,
		In: replace(`("role":"user"\}),.*\],"tools"`, `$1],"tools"`)},
	mutant{Case: "sampling/tool-results-checked", Fault: "hangs on one", Says: toldNone, Sent: "a tool result mixed",
		Warns: true, In: when(`"tool_result"`, drop)},
)
