package server_test

import (
	"strings"
)

var _ = register(listMutants()...)

func listMutants() (all []mutant) {
	for _, name := range []string{"tools", "prompts", "resources"} {
		id, method := "lists/"+name, name+"/list"
		ignoreCursor := func(line string, _ func(string)) string {
			return strings.Replace(line, `"cursor":`, `"ignored":`, 1)
		}
		all = append(all,
			mutant{Case: id + "/served", Fault: "refuses", Says: "error -32603",
				In: answerOn(calls(method), internalError)},
			mutant{Case: id + "/paging", Fault: "never ends", Says: "repeats an earlier page", In: ignoreCursor,
				Out: editResult(method, func(result doc) { result["nextCursor"] = "more" })},
			mutant{Case: id + "/paging", Fault: "repeats an item", Says: "listed twice", Warns: true,
				Out: editResult(method, func(result doc) {
					result[name] = append(result[name].([]any), result[name].([]any)[0])
				})},
			mutant{Case: id + "/invalid-cursor", Fault: "ignores it", Says: "a result", Sent: method + ` {"cursor":`,
				Warns: true, In: ignoreCursor},
		)
	}
	return all
}
