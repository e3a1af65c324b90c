package gateway

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const keepJSON = "pass the JSON on as it came, and decode only the members that the gateway acts on"

var fidelityCases = []harness.Case{
	{
		ID:    "fidelity/definitions",
		Title: "Tools, prompts, resources and templates arrive with every member that the revision defines",
		Fix:   "copy each listed item whole, and change only its name or URI",
		Run: func(t *harness.T) {
			t.Sent("lists whose items have every member")
			expectIntact(t, definitions(t, gateway.Defined))
			t.Observe("every member arrived")
		},
	},
	{
		ID:    "fidelity/pages",
		Title: "The items on the upstream's later pages arrive",
		Fix:   "follow nextCursor to the last page, or pass the cursors on",
		Run: func(t *harness.T) {
			t.Sent("lists of two pages")
			t.Each(len(gateway.Lists), func(i int) {
				list := gateway.Lists[i]
				if listing, _ := listed(t, t.Open(), list); slices.ContainsFunc(listing.Items, gateway.Plain.Marks) {
					t.Expect(slices.ContainsFunc(listing.Items, gateway.Later.Marks)).
						To(BeTrue(), "%s lacks the item on the upstream's second page", list.Method)
				}
			})
			t.Observe("the items of both pages arrived")
		},
	},
	{
		ID:    "fidelity/params",
		Title: "Calls, prompts, reads and completions reach the upstream with every param that the revision defines",
		Fix:   "copy the params whole, and give the upstream its own name or URI back",
		Run: func(t *harness.T) {
			t.Sent("requests with every param")
			expectIntact(t, requests(t, gateway.Defined).up)
			t.Observe("every param arrived")
		},
	},
	{
		ID:    "fidelity/results",
		Title: "Results arrive with each type of content, structured content, and every member that the revision defines",
		Fix:   "pass the upstream's result on whole, and do not build a new one from its text",
		Run: func(t *harness.T) {
			t.Sent("requests whose results have every member")
			p := requests(t, gateway.Defined)
			p.requireReached(t)
			expectIntact(t, p.down)
			t.Observe("every member arrived")
		},
	},
	{
		ID:    "fidelity/notifications",
		Title: "Progress and log messages arrive with every member that the revision defines",
		Fix:   "copy the params of a notification whole, and change only its progress token",
		Run: func(t *harness.T) {
			t.Sent("a call that reports progress and logs")
			expectIntact(t, notifications(t, gateway.Defined))
			if len(ours(t.Open(), progress))+len(ours(t.Open(), logged)) == 0 {
				t.Skip("neither arrived; see gateway/flow/progress and gateway/flow/logs")
			}
			t.Observe("every member arrived")
		},
	},
	{
		ID:    "fidelity/tool-errors",
		Title: "A tool's failure arrives as a result with isError, and with its text",
		Fix:   "pass isError and the content on as they came",
		Run: func(t *harness.T) {
			t.Sent("a call that the upstream answers with a tool error")
			call, failure := hold(t, t.Open(), note(t, t.Open(), "fail")), gateway.TextResult("The disk is full.")
			failure["isError"] = true
			call.Behind.Reply(failure)
			reply := call.Await()
			t.Expect(reply).To(BeServed(), "the upstream sent a result with isError")
			expectIntact(t, compare("the result of tools/call", failure, reply.Result, reply.Message))
		},
	},
	{
		ID:    "fidelity/errors",
		Title: "An error arrives with its code, message and data",
		Fix:   "pass the upstream's error object on as it came",
		Run: func(t *harness.T) {
			t.Sent("calls that the upstream answers with JSON-RPC errors")
			var changes []change
			for _, code := range []int{message.InvalidParams, 4711} {
				failure := object{"code": code, "message": "The city Zürich is not known.", "data": object{"field": "city"}}
				call := hold(t, t.Open(), note(t, t.Open(), message.Encode(code)))
				call.Behind.Fail(failure)
				if reply := call.Await(); reply.Outcome == message.Errored {
					changes = append(changes, compare("an error", failure, reply.Error, reply.Message)...)
				} else {
					changes = append(changes, lost(reply.Message, "the upstream sent error %d, and the client got %s", code, reply)...)
				}
			}
			expectIntact(t, changes)
			t.Observe("code, message and data arrived")
		},
	},
	{
		ID:    "fidelity/meta",
		Title: "The keys that an application puts in _meta arrive, in both directions",
		Fix:   "copy _meta wherever it stands, and replace only the keys of the protocol",
		Run: func(t *harness.T) {
			expectIntact(t, everywhere(t, gateway.Meta, "_meta"))
			t.Observe("each _meta arrived")
		},
	},
	{
		ID:    "fidelity/unknown-members",
		Title: "Members that the revision does not define arrive, in both directions",
		Fix:   keepJSON,
		Run: func(t *harness.T) {
			preferIntact(t, everywhere(t, gateway.Unknown, gateway.UnknownMember))
			t.Observe("each unknown member arrived")
		},
	},
	{
		ID:    "fidelity/values",
		Title: "Nulls, empty values and any Unicode arrive unchanged, in both directions",
		Fix:   "treat arguments and structured content as opaque JSON in UTF-8, in which null is a value",
		Run: func(t *harness.T) {
			t.Sent("nulls, empty values and awkward text, as arguments and as structured content")
			bothWays(t, object{"nothing": nil, "zero": 0, "no": false, "blank": "", "none": []int{}, "empty": object{},
				"nested": object{"nothing": nil, "list": []any{nil, "", 1}}, "digits": "007", "json": `{"a":1}`,
				"scripts": "Ünïcödé 世界 עברית 😀 e\u0301 ﬁ", "controls": "\x00\t\r\n\x1b\x7f\u0085\u2028\ufeff",
				"markup": `<a href="x">&amp;\n</a>`, "padded": " both ends ", "ключ 🔑": true, "a.b": true,
				"long": strings.Repeat("0123456789", 100)})
		},
	},
	{
		ID:    "fidelity/numbers",
		Title: "Integers of 64 bits and doubles arrive unchanged, in both directions",
		Fix:   "keep the digits of each number, and do not read it into a double on the way",
		Run: func(t *harness.T) {
			t.Sent("large and small numbers, as arguments and as structured content")
			numbers := object{}
			for name, digits := range map[string]string{"aboveDouble": "9007199254740993", "least": "-9223372036854775807",
				"tenth": "0.1", "tiny": "1.5e-300", "pi": "3.141592653589793", "million": "1234567"} {
				numbers[name] = jsontext.Value(digits)
			}
			bothWays(t, numbers)
		},
	},
}

// bothWays sends values as arguments, and back as structured content where the revisions have that.
func bothWays(t *harness.T, values object) {
	params := object{"name": t.Gateway().PlainTool, "arguments": values}
	result := gateway.TextResult(message.Encode(values))
	if t.Gateway().Shared() >= message.V20250618 {
		result["structuredContent"] = values
	}
	p := exchange(t, "tools/call", params, object{"arguments": values}, result)
	// A gateway that drops all structured content has another fault.
	expectIntact(t, append(p.up, slices.DeleteFunc(p.down, func(c change) bool { return c.path == "structuredContent" })...))
	t.Observe("each value arrived")
}
