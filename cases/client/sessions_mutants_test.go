package client_test

import (
	"net/http"
	"strings"
)

var _ = register(
	mutant{Case: "sessions/id-sent", Fault: "unescapes it", Says: "the session id is",
		HTTP: editHeader("Mcp-Session-Id", "%41", "A")},
	mutant{Case: "sessions/optional", Fault: "requires one", Says: gotError, Sent: "no session id",
		HTTP: failIf(func(response *http.Response, body string) bool {
			return strings.Contains(body, "serverInfo") && response.Header.Get("Mcp-Session-Id") == ""
		})},
	mutant{Case: "sessions/expired", Fault: "keeps the id", Says: "used the old session id again",
		HTTP: failOn("no such session")},
	mutant{Case: "sessions/deleted", Fault: "just leaves", Says: "no DELETE came", Warns: true, Commands: skipClose},
)

// skipClose answers the command without closing the client.
var skipClose = when(`"do":"close"`, chain(reply(`"result":{}`), drop))
