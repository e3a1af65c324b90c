package client_test

var _ = register(
	mutant{Case: "roots/listed", Fault: "unescapes", Says: "a b", Out: replace("%20", " ")},
)
