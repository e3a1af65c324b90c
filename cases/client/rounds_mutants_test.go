package client_test

// keepsState adds the last requestState to each later call that has none.
func keepsState() filter {
	var state string
	return when(toolsCalled, func(line string, _ func(string)) string {
		if own := get(line, "params", "requestState"); own.Exists() {
			state = own.Text()
		} else if state != "" {
			return edit(line, func(call object) { call["params"].(object)["requestState"] = state })
		}
		return line
	})
}

var _ = register(
	mutant{Case: "rounds/answers", Fault: "mangles a key", Says: "again/ü", Out: replace("again/ü", "again")},
	mutant{Case: "rounds/state-echoed", Fault: "trims it", Says: "in the retry",
		Out: replace(`"requestState":" `, `"requestState":"`)},
	mutant{Case: "rounds/no-state", Fault: "keeps the last", Says: "in the second retry", Out: keepsState()},
	reusesID(mutant{Case: "rounds/new-id", Fault: "keeps the id", Says: "in both"}),
	mutant{Case: "rounds/isolated", Fault: "keeps it in the client", Says: "in the other call", Out: keepsState()},
)
