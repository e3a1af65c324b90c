package client_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
)

const (
	notTold     = "the server was not told"
	onConnect   = "on connecting, " + gotError
	cancelNote  = "notifications/cancelled"
	toolsCalled = `"tools/call"`
)

func idOf(line string) string { return string(get(line, "id").Raw) }

func cancellationOf(id string) string {
	return `{"jsonrpc":"2.0","method":"` + cancelNote + `","params":{"requestId":` + id + `}}`
}

// reply passes a line on, and sends back a response to it with this member.
func reply(member string) filter {
	return func(line string, back func(string)) string {
		back(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, idOf(line), member))
		return line
	}
}

// takesAnyResponse gives each response the id of the latest request.
func takesAnyResponse(m mutant) mutant {
	var last string
	m.Out = when(`"id"`, func(line string, _ func(string)) string {
		last = idOf(line)
		return line
	})
	m.In = when(`"result"`, func(line string, _ func(string)) string {
		return strings.Replace(line, `"id":`+idOf(line), `"id":`+last, 1)
	})
	return m
}

// outlastProbe waits longer than the reference does for an answer to its probe.
func outlastProbe(options *harness.Options) { options.Patience = 15 * time.Second }

// stopsAtProbe is a client that does not get beyond server/discover unless that is answered.
var stopsAtProbe = when("server/discover", reply(`"error":{"code":-32022,"message":"no answer"}`))

// beginsWithInitialize takes a server for a legacy one unless it is told the revision.
var beginsWithInitialize = when(`"do":"connect"`, func(line string, _ func(string)) string {
	if get(line, "revision").Exists() {
		return line
	}
	return edit(line, func(connect object) { connect["revision"] = legacy })
})

var _ = register(
	mutant{Case: "lifecycle/handshake", Fault: "omits the notification", Says: "sent no notifications/initialized", Out: when("notifications/initialized", drop)},
	mutant{Case: "lifecycle/unknown-version", Fault: "takes any", Says: gotResult, Sent: "1999-01-01", Warns: true,
		In: replace("1999-01-01", string(legacy))},
	mutant{Case: "lifecycle/initialize-not-cancelled", Fault: "cancels it", Says: "sent notifications/cancelled for initialize",
		Out: when(`"initialize"`, func(line string, _ func(string)) string { return line + "\n" + cancellationOf(idOf(line)) })},
	mutant{Case: "lifecycle/ping", Fault: "lacks the method", Says: "error -32601", Out: replace(`"result":\{\}`, `"error":{"code":-32601,"message":"?"}`)},
	mutant{Case: "lifecycle/unknown-method", Fault: "answers with a result", Says: "a result", Sent: "no-such-thing",
		Out: replace(`"error":.*`, `"result":{}}`)},
	mutant{Case: "lifecycle/unknown-method", Fault: "uses another code", Says: "error -32603", Warns: true, Out: replace("-32601", "-32603")},
	mutant{Case: "lifecycle/no-responses", Fault: "answers", Says: "the client sent a response", Warns: true, In: when("roots/list", reply(`"result":{"roots":[]}`))},
	mutant{Case: "lifecycle/notifications-without-id", Fault: "has a null one", Says: "id is null", Out: replace(`"method":"notifications/`, `"id":null,$0`)},
	mutant{Case: "meta/key-syntax", Fault: "has a space in one", Says: `the key "trace id"`, Out: replace(`"_meta":\{`, `$0"trace id":1,`)},
	mutant{Case: "meta/key-syntax", Fault: "names an extension with no prefix", Says: `is named "ui"`, Out: replace(`clientCapabilities":\{\}`, `clientCapabilities":{"extensions":{"ui":{}}}`)},
	mutant{Case: "meta/version", Fault: "has another for calls", Says: "2099-01-01", Out: when("tools/call", replace("2026-07-28", "2099-01-01"))},
	mutant{Case: "meta/client-info", Fault: "omits it", Says: "had no clientInfo", Warns: true, Out: replace(`io.modelcontextprotocol/clientInfo`, "com.example/client")},
	mutant{Case: "meta/reserved-keys", Fault: "lets the caller win", Says: "the caller's value went", Warns: true,
		Commands: replace(`io.modelcontextprotocol/protocolVersion`, "com.example/version"), Out: when("com.example/version", replace("2026-07-28", "2099-01-01"))},

	mutant{Case: "era/modern-server", Fault: "begins with initialize", Says: onConnect, Warns: true, Commands: beginsWithInitialize},
	mutant{Case: "era/fallback-on-any-error", Fault: "takes -32602 for a modern error", Says: onConnect, In: replace("-32602", "-32022")},
	mutant{Case: "era/fallback-on-http-refusal", Fault: "needs a JSON body", Says: onConnect, Warns: true, HTTP: failOn("missing session ID")},
	mutant{Case: "era/fallback-on-silence", Fault: "gives up", Says: gotError, Sent: "no answer to server/discover",
		Options: outlastProbe, Warns: true, Out: stopsAtProbe},
	mutant{Case: "era/fallback-on-exit", Fault: "gives up", Says: gotError, Sent: "an exit in answer", Warns: true,
		Out: stopsAtProbe},
	mutant{Case: "era/no-common-version", Fault: "falls back", Says: "went on to initialize", Warns: true, In: replace("2099-01-01", string(legacy))},

	mutant{Case: "cancellation/signalled", Fault: "only stops waiting", Says: notTold, Out: when(cancelNote, drop)},
	mutant{Case: "cancellation/only-in-progress", Fault: "cancels after the response", Says: "sent notifications/cancelled for it",
		In: when(`"content"`, func(line string, back func(string)) string {
			back(cancellationOf(idOf(line)))
			return line
		})},
	takesAnyResponse(mutant{Case: "cancellation/late-response", Fault: "hands it to the next call", Says: gotAnother, Warns: true}),
	mutant{Case: "cancellation/timeout", Fault: "ignores the timeout", Says: toldNone, Sent: "a timeout of 1s",
		Warns: true, Commands: replace("timeoutMs", "unread")},

	mutant{Case: "progress/tokens", Fault: "has one token", Says: "in both", Out: replace(`"progressToken":\d+`, `"progressToken":1`)},
	mutant{Case: "progress/delivered", Fault: "rounds down", Says: "the progress [0", In: replace(`"progress":0.5`, `"progress":0`)},

	mutant{Case: "paging/follows", Fault: "stops at an empty page", Says: "got 1 of 3 items", Warns: true, In: replace(`"nextCursor":"b",`, "")},
	mutant{Case: "paging/opaque-cursors", Fault: "parses a number", Says: "cursor is 0", Out: replace(`"cursor":"0"`, `"cursor":0`)},
	mutant{Case: "paging/empty-cursor", Fault: "stops at it", Says: "got 1 of 2 items", In: replace(`"nextCursor":"",`, "")},
	mutant{Case: "paging/unusual-tool", Fault: "validates the list as a whole", Says: "an ordinary tool was lost", In: when("anyOf", failInstead)},
	mutant{Case: "paging/large-page", Fault: "reports an empty list", Says: "got 0 tools and no error",
		In: when(`"tool199"`, func(line string, _ func(string)) string {
			before, _, _ := strings.Cut(line, `"tools"`)
			return before + `"tools":[]}}`
		})},

	mutant{Case: "hostile/noise", Fault: "exits on it", Says: crashed, Outcomes: when("dropped a frame", crash)},
	mutant{Case: "hostile/noise", Fault: "gives the call the banner", Says: gotAnother,
		In: spoilsResultAfter("Server listening", replace(`"text":"[^"]*"`, `"text":"Server listening"`))},
	mutant{Case: "hostile/unknown-notification", Fault: "exits on it", Says: crashed, Outcomes: when("novelty", crash)},
	mutant{Case: "hostile/unknown-notification", Fault: "fails the call", Says: gotError,
		Sent: "an unknown notification", Warns: true, In: failsAfter("novelty")},
	takesAnyResponse(mutant{Case: "hostile/unknown-id", Fault: "ignores ids", Says: gotAnother}),
	takesAnyResponse(mutant{Case: "hostile/repeated-id", Fault: "ignores ids", Says: gotAnother}),
	mutant{Case: "hostile/malformed-response", Fault: "drops it", Says: toldNone, Sent: "a null result", Warns: true,
		In: when(`"result":null`, drop)},
	mutant{Case: "hostile/odd-values", Fault: "exits on one", Says: crashed, Outcomes: when("dropped a frame", crash)},
	mutant{Case: "hostile/odd-values", Fault: "drops one", Says: toldNone, Sent: "__proto__", Warns: true,
		In: when("__proto__", drop)},
	mutant{Case: "hostile/log-flood", Fault: "runs out of room", Says: crashed, Outcomes: when(`"data":1000,`, crash)},
	mutant{Case: "hostile/log-flood", Fault: "fails the call", Says: gotError, Sent: "10,000 log messages",
		In: failsAfter(`"data":1000,`)},
	mutant{Case: "hostile/ping-flood", Fault: "runs out of room", Says: gotError, Sent: "2,000 pings", At: legacy,
		In: failsAfter(`"ping-1000"`)},
	mutant{Case: "hostile/log-injection", Fault: "unquotes the id", Says: "the log has", Warns: true, Outcomes: replace(`\\+u001b`, `\u001b`)},
)

// failsAfter fails the first call whose result comes after a line with this text.
func failsAfter(text string) filter { return spoilsResultAfter(text, failInstead) }

func spoilsResultAfter(text string, spoil filter) filter {
	armed := false
	return func(line string, back func(string)) string {
		if armed = armed || strings.Contains(line, text); armed && get(line, "result").Exists() {
			armed = false
			return spoil(line, back)
		}
		return line
	}
}
