package server_test

var _ = register(
	mutant{Case: "versioning/unsupported", Fault: "serves any", Says: "a result", Sent: "2099-01-01",
		In: replaceIn("2099-01-01", "2026-07-28")},
	mutant{Case: "versioning/unsupported", Fault: "no list", Says: "error.data.supported is absent",
		Out: replaceOut(`"supported":`, `"known":`)},
	mutant{Case: "versioning/initialize", Fault: "names nothing", Says: "mutant", Warns: true,
		In: answerOn(calls("initialize"), internalError)},
)
