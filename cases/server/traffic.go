package server

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// These cases own what the monitor sees in the traffic of the whole run.
var trafficCases = []harness.Case{
	{
		ID:    "stdio/stdout-hygiene",
		Title: "Every line on stdout is an MCP message",
		Clause: &clause{Level: must, Text: "A server writes nothing to stdout except MCP messages, one to a line.",
			Where: "basic/transports/stdio", LegacyWhere: "basic/transports#stdio"},
		Fix:     "send banners and logs to stderr, and write JSON without line breaks",
		Needs:   needs{Transports: common.OnStdio},
		Watches: monitor.Framing,
		Run:     tour,
	},
	{
		ID:      "traffic/framing",
		Title:   "Every successful body, event and frame is a JSON-RPC message",
		Clause:  &clause{Level: must, Text: "Messages are JSON-RPC 2.0.", Where: "basic/index#messages"},
		Fix:     "send one whole JSON-RPC message in each body, event or frame",
		Needs:   needs{Transports: []wire.Transport{wire.HTTP, wire.SSE, wire.Unix, wire.WebSocket, wire.GRPC}},
		Watches: monitor.Framing,
		Run:     tour,
	},
	{
		ID:    "traffic/utf-8",
		Title: "Every message is UTF-8",
		Clause: &clause{Level: must, Text: "Messages are encoded in UTF-8.", Where: "basic/transports/index#messages",
			LegacyWhere: "basic/transports"},
		Fix:     "set the encoding of the output to UTF-8, whatever the locale",
		Needs:   needs{Transports: common.OnJSON},
		Watches: monitor.Encoding,
		Run:     tour,
	},
	{
		ID:    "traffic/envelope",
		Title: "Every message has a well-formed JSON-RPC envelope",
		Clause: &clause{Level: must, Where: "basic/index#messages",
			Text: "A message says jsonrpc 2.0, and a response holds either a result object or an error with an " +
				"integer code and a message."},
		Fix:     "leave out the member that does not apply instead of sending null",
		Needs:   needs{Transports: common.OnJSON},
		Watches: monitor.Envelope,
		Run:     tour,
	},
	{
		ID:    "traffic/id-pairing",
		Title: "Every response answers one request, once",
		Clause: &clause{Level: must, Where: "basic/index#responses",
			Text: "A response carries the id of the request that it answers, and so does an error unless the id " +
				"could not be read. A request has an id of its own."},
		Fix:     "answer each request exactly once, with its id unchanged; take your own ids from a counter",
		Needs:   needs{Transports: common.OnJSON},
		Watches: monitor.Pairing,
		Run: func(t *harness.T) {
			// Unlike that of the tour, this request is not suspect, so its error must have its id.
			t.Open().Start(t.Open().Request(absentName, nil)).Settle()
			tour(t)
		},
	},
	{
		ID:    "traffic/shapes",
		Title: "Every result and notification has the members that its method requires",
		Clause: &clause{Level: must, Text: "Messages follow the protocol's schema for their revision.",
			Where: "basic/index#schema"},
		Fix:     "check the named member against the schema; an optional member is left out, not null",
		Needs:   needs{Transports: common.OnJSON, Listed: true},
		Watches: monitor.Shapes,
		Run: func(t *harness.T) {
			if t.Server().Offline {
				reviewDiscovery(t)
				return
			}
			for _, list := range declaredLists(t) {
				if !t.Server().Profile().Withholds(list.method) {
					t.Open().List(list.method, list.member)
				}
			}
			tour(t)
		},
	},
	{
		ID:    "traffic/direction",
		Title: "The server sends only what a server may send",
		Clause: &clause{Level: must, Where: "basic/index#messages",
			Text: "Each method has a direction, a notification has no id, and from 2026-07-28 a server sends no " +
				"requests at all."},
		Fix: "do not send a client's methods, and leave the id out of notifications; from 2026-07-28, ask for " +
			"input with an input_required result",
		Needs:   needs{Transports: common.OnJSON},
		Watches: monitor.Direction,
		Run:     tour,
	},
	{
		ID:    "traffic/reserved-error-codes",
		Title: "No error uses a code that MCP reserves and has not defined",
		Clause: &clause{Level: must, Where: "basic/index#error-codes",
			Text: "Of -32020 to -32099 only the defined codes are sent, and the retired -32002 is not."},
		Fix:     "take application codes from outside -32768 to -32000",
		Needs:   needs{Since: modern},
		Watches: monitor.ReservedCodes,
		Run:     tour,
	},
	{
		ID:    "traffic/progress",
		Title: "All progress is for a request that is under way, and grows",
		Clause: &clause{Level: must, Where: "basic/patterns/progress", LegacyWhere: "basic/utilities/progress",
			Text: "Progress names only the token of a request that is under way, and its value increases with each " +
				"notification."},
		Fix: "report progress only under the request's own progressToken and before its response, and drop a " +
			"value that has not grown",
		Needs:   needs{Transports: common.OnJSON},
		Watches: monitor.Progress,
		Run:     tour,
	},
	{
		ID:    "traffic/undeclared-logs",
		Title: "No log message comes from a server that has not declared logging",
		Clause: clauseAt(must, "server/utilities/logging#capabilities",
			"A server that sends log messages declares the capability."),
		Fix:     "add logging to the capabilities, or write the messages to stderr",
		Needs:   needs{Transports: common.OnJSON},
		Watches: monitor.UndeclaredLogs,
		Run:     tour,
	},
	{
		ID:    "traffic/capabilities",
		Title: "The server sends no notification or request whose capability was not negotiated",
		Clause: &clause{Level: must, Text: "Each side uses only the capabilities that were negotiated.",
			Where: "basic/lifecycle#operation", Since: message.V20250618},
		Fix: "declare listChanged or subscribe for the changes that you announce, and look at the client's " +
			"capabilities before you ask it for anything",
		Needs:   needs{Transports: common.OnJSON, Until: legacy},
		Watches: monitor.Capabilities,
		Run:     tour,
	},
	{
		ID:    "traffic/unrequested",
		Title: "Logs and changes are sent only to a client that has opted in",
		Clause: clauseAt(must, "basic/patterns/subscriptions",
			"A server sends only the notifications of changes that a subscription asks for, and log messages only "+
				"for a request that names a level."),
		Fix:     "send changes only on subscriptions/listen, and logs only for a request with a log level in _meta",
		Needs:   needs{Transports: common.OnJSON, Since: modern},
		Watches: monitor.Unrequested,
		Run:     tour,
	},
	{
		ID:      "traffic/stays-up",
		Title:   "The server does not fail from the run's traffic as a whole",
		Fix:     "look for a leak, or for a timer or task that an earlier request left behind",
		Needs:   needs{Launched: true},
		Watches: monitor.Stability,
		Run:     tour,
	},
}

// tour gives the monitor results and an error to look at, even if no other case runs.
func tour(t *harness.T) {
	s := t.Open()
	for _, list := range declaredLists(t) {
		if !t.Server().Profile().Withholds(list.method) {
			s.Call(list.method, nil)
		}
	}
	if t.Transport() == wire.GRPCTyped {
		s.Toss(s.Tool(absentName, nil))
	} else {
		s.Toss(s.Request(absentName, nil))
	}
	t.Given(s.Do(s.Control()))
	t.Sent("the traffic of the whole run")
	t.Observe("no breach")
}

// reviewDiscovery gives the monitor the answers that came before its rules were known.
func reviewDiscovery(t *harness.T) {
	profile, greeting := t.Server().Profile(), "initialize"
	if t.Modern() {
		greeting = "server/discover"
	}
	t.Monitor().Result(t.Revision(), greeting, profile.Hello)
	for _, method := range slices.Sorted(maps.Keys(profile.Lists)) {
		for _, page := range profile.Lists[method].Pages {
			t.Monitor().Result(t.Revision(), method, page.Result)
		}
	}
	t.Sent("the first request and each list")
	t.Observe("no breach")
}
