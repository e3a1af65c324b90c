package client_test

import (
	"maps"
	"net/http"
	"strings"
)

var mirrorsNothing = onRequest(func(r *http.Request) {
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Mcp-Param-") })
})

var _ = register(
	mutant{Case: "mirroring/values", Fault: "skips false", Says: "Mcp-Param-Flag came 0 times",
		HTTP: setHeader("Mcp-Param-Flag", "")},
	mutant{Case: "mirroring/values", Fault: "mirrors nothing", Says: "4 faults in all", HTTP: mirrorsNothing},
	mutant{Case: "mirroring/encoding", Fault: "drops the padding", Says: "Mcp-Param-Text is",
		HTTP: editHeader("Mcp-Param-Text", `=+\?=$`, "?=")},
	mutant{Case: "mirroring/absent", Fault: "spells out null", Says: `Mcp-Param-Text is "null"`,
		HTTP: setHeader("Mcp-Param-Text", "null")},
	mutant{Case: "mirroring/invalid-tools", Fault: "allows numbers", Says: "kept [on_number]",
		HTTP: editBody(`"number"`, `"integer"`)},
	mutant{Case: "mirroring/invalid-tools", Fault: "refuses the list", Says: "the valid tool was lost",
		HTTP: failOn("My Region")},
	mutant{Case: "mirroring/refresh", Fault: "reports the error", Says: gotError, Sent: "error -32020", Warns: true,
		HTTP: editBody("-32020", "-32600")},
	mutant{Case: "mirroring/endless-mismatch", Fault: "retries for ever", Says: "no bound found", Warns: true,
		HTTP: repeatWhile(200, hasStatus(http.StatusBadRequest))},
)

var _ = register(
	mutant{Case: "mirroring/unsafe-integer", Fault: "rounds it", Says: "Mcp-Param-Count is", Warns: true,
		Commands: replace("1152921504606846976", "1"), HTTP: sendsTo("", func(r *http.Request, body string) string {
			if r.Header.Get("Mcp-Param-Count") != "" {
				r.Header.Set("Mcp-Param-Count", "1152921504606847000")
			}
			return body
		})},
)
