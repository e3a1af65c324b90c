package server_test

import (
	"regexp"
	"strings"
)

// delayLastProgress sends the final report after the response.
func delayLastProgress() func(string, string) string {
	held := ""
	return func(request, line string) string {
		switch {
		case strings.Contains(line, `"progress":100`):
			held = line
			return ""
		case strings.Contains(request, "test_tool_with_progress"):
			return line + "\n" + held
		}
		return line
	}
}

var anyProgressToken = regexp.MustCompile(`"progressToken":"\w+"`)

var _ = register(
	mutant{Case: "progress/delivered", Fault: "sends none", Warns: true, Says: "0 of the fixture's 3",
		Out: dropLinesWith("notifications/progress")},
	mutant{Case: "progress/token", Fault: "makes it a string", Says: "the token was 7",
		Out: replaceOut(`"progressToken":7`, `"progressToken":"7"`)},
	mutant{Case: "progress/only-on-request", Fault: "makes a token up", Says: "progress came",
		In: replaceIn(`"_meta":{`, `"_meta":{"progressToken":0,`)},
	mutant{Case: "progress/increases", Fault: "stands still", Says: "from 50 to 50",
		Out: replaceOut(`"progress":100`, `"progress":50`)},
	mutant{Case: "progress/stops", Fault: "the last is late", Says: "after the response", Out: delayLastProgress()},
	mutant{Case: "progress/own-stream", Fault: "keeps one token", Says: "the other request's token",
		HTTP: rewriteBodies(func(_, body string) string {
			return anyProgressToken.ReplaceAllString(body, `"progressToken":"second"`)
		})},
)
