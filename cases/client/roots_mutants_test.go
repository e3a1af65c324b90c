package client_test

var _ = register(
	mutant{Case: "roots/listed", Fault: "unescapes", Says: "a b", Out: replace("%20", " ")},
)

var _ = register(
	mutant{Case: "roots/changed", Fault: "tells nobody", Says: "sent no notifications/roots", Out: when("roots/list_changed", drop)},
)
