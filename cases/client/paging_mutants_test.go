package client_test

import (
	"strings"
)

var _ = register(
	mutant{Case: "paging/follows", Fault: "stops at an empty page", Says: "got 1 of 3 items", Warns: true,
		In: replace(`"nextCursor":"b",`, "")},
	mutant{Case: "paging/opaque-cursors", Fault: "parses a number", Says: "cursor is 0",
		Out: replace(`"cursor":"0"`, `"cursor":0`)},
	mutant{Case: "paging/empty-cursor", Fault: "stops at it", Says: "got 1 of 2 items",
		In: replace(`"nextCursor":"",`, "")},
	mutant{Case: "paging/unusual-tool", Fault: "validates the list as a whole", Says: "an ordinary tool was lost",
		In: when("anyOf", failInstead)},
	mutant{Case: "schema/keywords-kept", Fault: "drops a keyword", Says: "additionalProperties is absent", Warns: true,
		In: replace(`"additionalProperties"`, `"other"`)},
	mutant{Case: "paging/large-page", Fault: "reports an empty list", Says: "got 0 tools and no error",
		In: when(`"tool199"`, func(line string, _ func(string)) string {
			before, _, _ := strings.Cut(line, `"tools"`)
			return before + `"tools":[]}}`
		})},
	mutant{Case: "paging/empty-cursor", Fault: "stops at it, before that was forbidden", Says: "got 1 of 2 items",
		At: legacy, Warns: true, In: replace(`"nextCursor":"",`, "")},
)
