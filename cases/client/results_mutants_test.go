package client_test

import (
	"strings"
)

// firstInFirstOut gives each response the id of the oldest request that has none yet.
func firstInFirstOut(m mutant) mutant {
	var waiting []string
	m.Out = when(`"id"`, func(line string, _ func(string)) string {
		waiting = append(waiting, string(get(line, "id").Raw))
		return line
	})
	m.In = func(line string, _ func(string)) string {
		id := waiting[0]
		waiting = waiting[1:]
		return strings.Replace(line, `"id":`+string(get(line, "id").Raw), `"id":`+id, 1)
	}
	return m
}

var _ = register(
	mutant{Case: "results/error", Fault: "loses the code", Says: "the code -32603", In: replace(`4711`, "-32603")},
	mutant{Case: "results/error", Fault: "reports an empty result", Says: gotAnother,
		In: replace(`"error":.*"Out of numbers"}`, `"result":{"content":[]}`)},
	firstInFirstOut(mutant{Case: "results/any-order", Fault: "pairs by order", Says: gotAnother}),
	mutant{Case: "results/unknown-members", Fault: "is strict", Says: gotError, Sent: "an unknown member",
		In: when("novelty", failInstead)},
	mutant{Case: "results/no-result-type", Fault: "requires it", Says: gotError, Sent: "no resultType", Warns: true,
		In: when(`)","type":"text"}]}}`, failInstead)},
	mutant{Case: "results/unknown-result-type", Fault: "ignores it", Says: gotResult, Sent: "provisional",
		In: replace("provisional", "complete")},
	mutant{Case: "results/text-intact", Fault: "loses line separators", Says: "other text", In: replace("\u2028", " ")},
	mutant{Case: "results/uri-unchanged", Fault: "adds a slash", Says: `"https://example.test/"`,
		Out: replace(`example.test"`, `example.test/"`)},
)

// reusesID is good for one request at a time.
func reusesID(m mutant) mutant {
	var last string
	m.Out = when(`"id"`, func(line string, _ func(string)) string {
		last = string(get(line, "id").Raw)
		return strings.Replace(line, `"id":`+last, `"id":7`, 1)
	})
	m.In = func(line string, _ func(string)) string { return strings.Replace(line, `"id":7`, `"id":`+last, 1) }
	return m
}

var _ = register(
	triesAgainOnce(mutant{Case: "results/legacy-error-codes", Fault: "takes -32001 for a timeout", Says: "2 tries", Sent: "-32001"}),
)

// triesAgainOnce repeats the first call that gets -32001.
func triesAgainOnce(m mutant) mutant {
	last, repeated := "", false
	m.Out = func(line string, _ func(string)) string {
		last = line
		return line
	}
	m.In = func(line string, back func(string)) string {
		if repeated || !strings.Contains(line, "-32001") {
			return line
		}
		repeated = true
		back(last)
		return ""
	}
	return m
}
