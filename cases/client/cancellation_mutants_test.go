package client_test

var _ = register(
	mutant{Case: "cancellation/signalled", Fault: "only stops waiting", Says: notTold, Out: when(cancelNote, drop)},
	mutant{Case: "cancellation/only-in-progress", Fault: "cancels after the response",
		Says: "sent notifications/cancelled for it",
		In: when(`"content"`, func(line string, back func(string)) string {
			back(cancellationOf(idOf(line)))
			return line
		})},
	takesAnyResponse(mutant{Case: "cancellation/late-response", Fault: "hands it to the next call", Says: gotAnother,
		Warns: true}),
	mutant{Case: "cancellation/timeout", Fault: "ignores the timeout", Says: toldNone, Sent: "a timeout of 1s",
		Warns: true, Commands: replace("timeoutMs", "unread")},
)
