package server_test

var _ = register(
	mutant{Case: "caching/read-hints", Fault: "no scope", Says: "cacheScope is absent",
		Out: editResult("resources/read", func(result doc) { delete(result, "cacheScope") })},
	mutant{Case: "caching/scope-across-pages", Fault: "later pages are private", Says: "on the first page",
		Out: editResult(`"cursor"`, func(result doc) { result["cacheScope"] = "private" })},
)
