package server_test

import (
	"strings"
)

var _ = register(
	mutant{Case: "params/not-an-object", Fault: "drops it", Says: "no response", Sent: `"params":[]`, Warns: true,
		In: dropOn(containing(`"params":[]`))},
	mutant{Case: "params/notifications", Fault: "exits", Says: crashed, In: crashOn(containing(`"requestId":{}`))},
	throwing("params/notifications", containing(`"requestId":{}`)),
)

var _ = register(paramsMutants()...)

func paramsMutants() (all []mutant) {
	for _, method := range []string{"tools/list", "tools/call", "prompts/list", "prompts/get", "resources/list",
		"resources/templates/list",
		"resources/read", "resources/subscribe", "resources/unsubscribe", "completion/complete", "logging/setLevel",
		"subscriptions/listen", "ping"} {
		id := "params/" + strings.ToLower(strings.ReplaceAll(method, "/", "-"))
		mistyped := func(line string) bool { return methodOf(line) == method && strings.Contains(line, "[null]") }
		all = append(all, mutant{Case: id, Fault: "trusts the types", Says: crashed, In: crashOn(mistyped)})
		if method != "subscriptions/listen" {
			all = append(all, mutant{Case: id, Fault: "drops it", Says: "no response", Sent: "[null]", Warns: true,
				In: dropOn(mistyped)})
		}
	}
	return all
}
