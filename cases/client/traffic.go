package client

import (
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
)

// These cases own what the monitor sees in the traffic of the whole run.
var trafficCases = []harness.Case{
	{
		ID:    "traffic/framing",
		Title: "Every line, body and frame from the client is a JSON-RPC message",
		Clause: &clause{Level: must, Text: "A client sends nothing but JSON-RPC 2.0 messages.",
			Where: "basic/index#messages"},
		Fix:     "write one whole message to each line or body, and nothing else",
		Needs:   needs{Transports: common.OnJSON, Client: oneCallInHost},
		Watches: monitor.Framing,
		Run:     watch,
	},
	{
		ID:    "traffic/utf-8",
		Title: "Every message from the client is UTF-8",
		Clause: &clause{Level: must, Text: "Messages are encoded in UTF-8.", Where: "basic/transports/index#messages",
			LegacyWhere: "basic/transports"},
		Fix:     "set the encoding of the output to UTF-8, whatever the locale",
		Needs:   needs{Transports: common.OnJSON, Client: oneCallInHost},
		Watches: monitor.Encoding,
		Run:     watch,
	},
	{
		ID:    "traffic/envelope",
		Title: "Every message from the client has a well-formed JSON-RPC envelope",
		Clause: &clause{Level: must,
			Text:  "A message says jsonrpc 2.0, and the id of a request is a string or an integer.",
			Where: "basic/index#messages"},
		Fix:     "leave out the member that does not apply instead of sending null",
		Needs:   needs{Transports: common.OnJSON, Client: oneCallInHost},
		Watches: monitor.Envelope,
		Run:     watch,
	},
	{
		ID:    "traffic/ids",
		Title: "Every request has an id of its own, and every response answers one request, once",
		Clause: &clause{Level: must, Where: "basic/index#requests",
			Text: "An id is not used again while its request is unanswered; before 2026-07-28, not in the whole session."},
		Fix:     "take ids from a counter",
		Needs:   needs{Transports: common.OnJSON, Client: oneCallInHost},
		Watches: monitor.Pairing,
		Run:     watch,
	},
	{
		ID:    "traffic/shapes",
		Title: "Every message from the client has the members that its method requires",
		Clause: &clause{Level: must, Where: "basic/index#schema",
			Text: "Messages follow the protocol's schema; from 2026-07-28 each request has the version and the " +
				"capabilities in _meta."},
		Fix:     "check the named member against the schema; an optional member is left out, not null",
		Needs:   needs{Client: oneCallInHost},
		Watches: monitor.Shapes,
		Run:     watch,
	},
	{
		ID:    "traffic/direction",
		Title: "The client sends only what a client may send",
		Clause: &clause{Level: must,
			Text:  "Each method has a direction, and from 2026-07-28 a client sends no responses.",
			Where: "basic/index#messages"},
		Fix:     "do not send a server's methods",
		Needs:   needs{Transports: common.OnJSON, Client: oneCallInHost},
		Watches: monitor.Direction,
		Run:     watch,
	},
	{
		ID:    "traffic/progress",
		Title: "All progress from the client is for a token that a request gave",
		Clause: &clause{Level: must, Text: "Progress names only a token that a request gave.",
			Where: "basic/utilities/progress#behavior-requirements"},
		Fix:     "report progress only under the progressToken of the server's request",
		Needs:   needs{Transports: common.OnJSON, Until: legacy, Client: oneCallInHost},
		Watches: monitor.Progress,
		Run:     watch,
	},
	{
		ID:    "traffic/capabilities",
		Title: "The client announces changes of its roots only if it has declared that it does",
		Clause: &clause{Level: must, Text: "Each side uses only the capabilities that were negotiated.",
			Where: "basic/lifecycle#operation", Since: message.V20250618},
		Fix:     "declare roots.listChanged, or send no such notification",
		Needs:   needs{Transports: common.OnJSON, Until: legacy, Client: oneCallInHost},
		Watches: monitor.Capabilities,
		Run:     watch,
	},
	{
		ID:      "traffic/stays-up",
		Title:   "The client does not fail from the run's traffic as a whole",
		Fix:     "look for a leak, or for a timer or task that an earlier connection left behind",
		Watches: monitor.Stability,
		Needs:   needs{Client: someCalls},
		Run: func(t *harness.T) {
			s := t.Client()
			onFirstCall(s, func(in *inbound) { in.Refuse(InternalError, "Internal error", nil) })
			s.Call()
			watch(t)
		},
	},
}

// watch gives the monitor something to look at, even if no other case runs.
func watch(t *harness.T) {
	t.Sent("the traffic of the whole run")
	useEachFeature(t, t.Client())
	t.Observe("no breach")
}

// useEachFeature has the client use each feature of an ordinary server, and returns the requests that came after
// its opening.
func useEachFeature(t *harness.T, s *contract.Client) (requests []*inbound) {
	if t.Driver().OnlyTools() {
		s.Call()
	} else {
		s.Request("tools/list", nil)
		s.Call()
		s.Request("resources/read", object{"uri": noteURI})
		s.Request("prompts/get", object{"name": "greeting"})
	}
	if len(s.Seen("tools/call")) == 0 {
		t.Block("the client sent no tools/call, which the case builds on")
	}
	for _, in := range s.Seen() {
		if in.IsRequest() && in.Method != "initialize" && (t.Modern() || !opening(t, in)) {
			requests = append(requests, in)
		}
	}
	return requests
}
