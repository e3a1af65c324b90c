package causes

import "github.com/mcp-conform/mcp-conform/reports"

// The cases whose input a server may turn down, but has to survive.
const (
	badMessages = "malformed/* ids/null ids/wrong-type ids/long-number ids/beyond-double-precision " +
		"jsonrpc/unknown-member jsonrpc/duplicate-members jsonrpc/case-of-member-names jsonrpc/lookalike-members " +
		"values/lone-surrogate values/odd-numbers values/long-numbers values/huge-numbers values/odd-keys " +
		"params/not-an-object http/empty-body"
	badParams   = "params/* meta/wrong-types lifecycle/malformed-initialize subscriptions/malformed-filter"
	deepNesting = "malformed/unclosed-nesting limits/json_max_depth/over*"
	badInput    = badMessages + " " + badParams + " " + deepNesting
)

// symptomRules are for faults that lie in one place of a server, and show in many cases.
var symptomRules = []rule{
	{ID: "requests-unanswered", Severity: low, Layer: protocol, When: reports.Silence, Cases: badInput,
		Title: "A request that the server cannot take gets no answer, so its sender waits until it times out",
		Fix:   "answer a request that fails parsing or validation with -32600 or -32602, under its id if that can be read"},
	{ID: "bad-input-as-internal-error", Severity: low, Layer: protocol, When: reports.InternalError,
		Cases: badInput + " http/other-verbs http/options-and-trace http/head headers/missing-media-types",
		Title: "A client's mistake is answered as an internal error, so clients retry it and monitors raise alarms",
		Fix:   "catch what parsing and validation throw, and answer with a 4xx status and -32700, -32600 or -32602"},
	{ID: "disconnects-on-bad-input", Severity: medium, Layer: protocol, When: reports.Disconnect, Cases: badInput,
		Title: "One bad message closes the connection, which costs every request on it",
		Fix:   "answer that one message with an error, and keep reading"},
	{ID: "line-unbounded", Severity: low, Layer: protocol, When: reports.NoBound,
		Cases: "stdio/endless-line limits/stdio.max_line_bytes/over",
		Title: "No limit was found on the length of a line, so one message can use up memory",
		Fix:   "past a limit, discard input up to the next newline and keep reading"},
	{ID: "body-unbounded", Severity: medium, Layer: deployment, When: reports.NoBound,
		Cases: "http/endless-body limits/http.max_body_bytes/over*",
		Title: "No limit was found on the size of a body, so one request can use up memory",
		Fix:   "answer 413 when Content-Length, or the count of bytes read, passes a limit"},
	{ID: "head-unbounded", Severity: medium, Layer: deployment, When: reports.NoBound,
		Cases: "http/endless-head limits/http.max_head_bytes/over*",
		Title: "No limit was found on the size of a request head, so one request can use up memory",
		Fix:   "count bytes while reading the head, and answer 431 at a limit"},
}
