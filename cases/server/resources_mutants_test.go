package server_test

import (
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const emptyContents = `"result":{"resultType":"complete","contents":[]}`

var _ = register(
	mutant{Case: "resources/uris", Fault: "a raw space", Says: "not a URI",
		Out: replaceOut("test://static-text", "test://static text")},
	mutant{Case: "resources/templates", Fault: "an open brace", Says: "not a URI template", Out: replaceOut("{id}", "{id")},
	mutant{Case: "resources/read-listed", Fault: "a raw blob", Says: "not Base64",
		Out: replaceOut(`"text":"00`, `"blob":"%0`)},
	mutant{Case: "resources/read-listed", Fault: "forbids all", Warns: true, Says: "could be read",
		In: answerOn(containing("resources/read"), forbidden)},
	mutant{Case: "resources/read-text", Fault: "no contents", Says: "text is absent",
		In: answerOn(containing("resources/read"), emptyContents)},
	mutant{Case: "resources/read-binary", Fault: "a data URI", Says: "not Base64",
		Out: replaceOut(`"blob":"`, `"blob":"data:,`)},
	mutant{Case: "resources/read-template", Fault: "loses the variable", Says: "the id is not in it",
		In: replaceIn("4711", "1")},
	mutant{Case: "resources/not-found", Fault: "empty contents", Says: "a result", Sent: "no-such-thing",
		In: answerOn(containing("resources/read"), emptyContents)},
	mutant{Case: "resources/not-found", Fault: "an internal error", Says: "-32603", Out: replaceOut("-32602", "-32603")},
	mutant{Case: "resources/not-found-legacy", Fault: "another code", Warns: true, Says: "-32603",
		Out: replaceOut("-32002", "-32603")},
	mutant{Case: "resources/not-found-names-uri", Fault: "another name", Warns: true, Says: "data.uri is absent",
		Out: replaceOut(`"data":{"uri"`, `"data":{"url"`)},
	mutant{Case: "resources/malformed-uri", Fault: "serves it", Says: "a result", Sent: "%zz",
		In: answerOn(containing("%zz"), emptyContents)},

	mutant{Case: "lists/stable-cursors", Fault: "a cursor works once", Warns: true, Says: "a moment before",
		At: message.V20260728, In: singleUseCursors()},
)

// singleUseCursors refuses a cursor that it has seen since the first page was last asked for.
func singleUseCursors() func(string, func(string)) string {
	used := map[string]bool{}
	return answerOn(func(line string) bool {
		cursor := parsed(line).Get("params", "cursor").Text()
		if cursor == "" {
			clear(used)
			return false
		}
		defer func() { used[cursor] = true }()
		return used[cursor]
	}, internalError)
}
