package server_test

import (
	"strings"
)

func undeclaring(capability string) func(string, string) string {
	return editResult("server/discover", func(result doc) { delete(result["capabilities"].(doc), capability) })
}

func withIcon(source string) func(string, string) string {
	return editFirstListed("tools", func(tool doc) { tool["icons"] = []any{doc{"src": source}} })
}

var inlineIcon = mutant{Fault: "none, with an icon", Out: withIcon("data:image/png;base64,AAAA")}

var _ = register(
	mutant{Case: "capabilities/tools-declared", Fault: "is not", Says: "not declared", Out: undeclaring("tools")},
	mutant{Case: "capabilities/prompts-declared", Fault: "is not", Says: "not declared", Out: undeclaring("prompts")},
	mutant{Case: "capabilities/resources-declared", Fault: "is not", Says: "not declared", Out: undeclaring("resources")},
	mutant{Case: "capabilities/completions-declared", Fault: "is not", Says: "not declared",
		Out: undeclaring("completions")},
	mutant{Case: "capabilities/missing", Fault: "a list of names", Says: "sampling is absent",
		Out: replaceOut(`"requiredCapabilities":{"sampling":{}}`, `"requiredCapabilities":["sampling"]`)},
	mutant{Case: "capabilities/extension-ids", Fault: "no prefix", Says: `named "tasks"`,
		Out: replaceOut("io.modelcontextprotocol/tasks", "tasks")},

	mutant{Case: "http/error-ids", Fault: "null in a mismatch", Says: "id is null",
		HTTP: rewriteBodies(func(_, body string) string {
			if !strings.Contains(body, "-32020") {
				return body
			}
			return edit(body, func(message doc) { message["id"] = nil })
		})},
	inlineIcon,
)
