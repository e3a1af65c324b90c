package server_test

var _ = register(
	mutant{Case: "subscribe/served", Fault: "no unsubscribe", Says: "-32601",
		In: replaceIn("resources/unsubscribe", "resources/none")},
	mutant{Case: "subscribe/updated", Fault: "sends none", Warns: true, Says: "no update came",
		Out: dropLinesWith("notifications/resources/updated")},
	mutant{Case: "subscribe/only-subscribers", Fault: "ignores unsubscribe", Warns: true,
		Says: "after resources/unsubscribe", In: answerOn(containing("resources/unsubscribe"), anyResult)},
)
