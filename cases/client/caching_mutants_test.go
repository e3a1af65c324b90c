package client_test

import (
	"fmt"
	"strings"
)

const earlierResult = "got an earlier result"

// cachesBy answers each read from the first one with the same key, for ever.
func cachesBy(key func(uri string) string, m mutant) mutant {
	asked, cache := map[string]string{}, map[string]string{}
	m.Says = earlierResult
	m.Commands = when("resources/read", func(line string, back func(string)) string {
		asked[idOf(line)] = key(get(line, "params", "uri").Text())
		if result, known := cache[asked[idOf(line)]]; known {
			back(fmt.Sprintf(`{"id":%s,"result":%s}`, idOf(line), result))
			return ""
		}
		return line
	})
	m.Outcomes = when(`"contents"`, func(line string, _ func(string)) string {
		cache[asked[idOf(line)]] = string(get(line, "result").Raw)
		return line
	})
	return m
}

func wholeURI(uri string) string { return uri }

var _ = register(
	cachesBy(strings.ToLower, mutant{Case: "caching/key", Fault: "folds case"}),
	cachesBy(wholeURI, mutant{Case: "caching/stale", Fault: "keeps it for ever", Warns: true}),
	cachesBy(wholeURI, mutant{Case: "caching/invalidated", Fault: "ignores notifications", Warns: true}),
	cachesBy(wholeURI, mutant{Case: "caching/not-after-input", Fault: "caches the last round"}),
	cachesBy(wholeURI, mutant{Case: "caching/private", Fault: "ignores the token"}),
)

var _ = register(
	mutant{Case: "caching/polling", Fault: "polls once", Says: "by itself", Warns: true,
		In: when(`"ttlMs":50`, func(line string, back func(string)) string {
			back(`{"jsonrpc":"2.0","id":"own","method":"tools/list","params":{}}`)
			return line
		})},
	mutant{Case: "caching/polling", Fault: "never backs off", Says: "at the same pace",
		In: when(`"ttlMs":50`, func(line string, back func(string)) string {
			// These come in one write, so that no load on the machine can make a pause between them.
			back(strings.Repeat(`{"jsonrpc":"2.0","id":"own","method":"tools/list","params":{}}`+"\n", 7) + `{"jsonrpc":"2.0","method":"end"}`)
			return line
		})},
)
