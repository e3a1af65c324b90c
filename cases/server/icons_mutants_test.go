package server_test

var _ = register(
	mutant{Case: "icons/well-formed", Fault: "a file URI", Warns: true, Says: "file:",
		Out: withIcon("file:///icon.png"), Twin: &inlineIcon},
)
