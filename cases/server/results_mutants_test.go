package server_test

var _ = register(
	mutant{Case: "results/type", Fault: "a word of its own", Says: "success",
		Out: editResult("prompts/list", func(result doc) { result["resultType"] = "success" })},
)
