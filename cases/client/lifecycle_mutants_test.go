package client_test

var _ = register(
	mutant{Case: "lifecycle/handshake", Fault: "omits the notification", Says: "sent no notifications/initialized",
		Out: when("notifications/initialized", drop)},
	mutant{Case: "lifecycle/unknown-version", Fault: "takes any", Says: gotResult, Sent: "1999-01-01", Warns: true,
		In: replace("1999-01-01", string(legacy))},
	mutant{Case: "lifecycle/initialize-not-cancelled", Fault: "cancels it",
		Says: "sent notifications/cancelled for initialize",
		Out: when(`"initialize"`,
			func(line string, _ func(string)) string { return line + "\n" + cancellationOf(idOf(line)) })},
	mutant{Case: "lifecycle/ping", Fault: "lacks the method", Says: "error -32601",
		Out: replace(`"result":\{\}`, `"error":{"code":-32601,"message":"?"}`)},
	mutant{Case: "lifecycle/unknown-method", Fault: "answers with a result", Says: "a result", Sent: "no-such-thing",
		Out: replace(`"error":.*`, `"result":{}}`)},
	mutant{Case: "lifecycle/unknown-method", Fault: "uses another code", Says: "error -32603", Warns: true,
		Out: replace("-32601", "-32603")},
	mutant{Case: "lifecycle/no-responses", Fault: "answers", Says: "the client sent a response", Warns: true,
		In: when("roots/list", reply(`"result":{"roots":[]}`))},
	mutant{Case: "lifecycle/notifications-without-id", Fault: "has a null one", Says: "id is null",
		Out: replace(`"method":"notifications/`, `"id":null,$0`)},
)
