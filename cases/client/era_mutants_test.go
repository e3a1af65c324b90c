package client_test

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
)

// stopsAtProbe is a client that does not get beyond server/discover unless that is answered.
var stopsAtProbe = when("server/discover", reply(`"error":{"code":-32022,"message":"no answer"}`))

var _ = register(
	mutant{Case: "era/modern-server", Fault: "begins with initialize", Says: onConnect, Warns: true,
		Commands: beginsWithInitialize},
	mutant{Case: "era/fallback-on-any-error", Fault: "takes -32602 for a modern error", Says: onConnect,
		In: replace("-32602", "-32022")},
	mutant{Case: "era/fallback-on-http-refusal", Fault: "needs a JSON body", Says: onConnect, Warns: true,
		HTTP: failOn("missing session ID")},
	mutant{Case: "era/fallback-on-silence", Fault: "gives up", Says: gotError, Sent: "no answer to server/discover",
		Options: outlastProbe, Warns: true, Out: stopsAtProbe},
	mutant{Case: "era/fallback-on-exit", Fault: "gives up", Says: gotError, Sent: "an exit in answer", Warns: true,
		Out: stopsAtProbe},
	mutant{Case: "era/no-common-version", Fault: "falls back", Says: "went on to initialize", Warns: true,
		In: replace("2099-01-01", string(legacy))},
)

// outlastProbe waits longer than the reference does for an answer to its probe.
func outlastProbe(options *harness.Options) { options.Patience = 15 * time.Second }

// beginsWithInitialize takes a server for a legacy one unless it is told the revision.
var beginsWithInitialize = when(`"do":"connect"`, func(line string, _ func(string)) string {
	if get(line, "revision").Exists() {
		return line
	}
	return edit(line, func(connect object) { connect["revision"] = legacy })
})
