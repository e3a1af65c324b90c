package client

import (
	"fmt"
	"net/http"
	"slices"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const mirroredTool = "mirrored"

var customHeaders = needs{Transports: common.OnHTTP, Since: modern,
	Client: contract.Needs{Scenario: "http-custom-headers", WireOnly: true}}

var mirroringCases = []harness.Case{
	{
		ID:    "mirroring/values",
		Title: "Arguments marked with x-mcp-header are mirrored into Mcp-Param headers",
		Clause: &clause{Level: must,
			Text:  "A client copies each marked string, integer and boolean, nested ones too, into Mcp-Param-{name}.",
			Where: streamable + "#custom-headers-from-tool-parameters"},
		Fix:   "read x-mcp-header from the listed inputSchema, following only properties",
		Needs: byListing(customHeaders),
		Run: func(t *harness.T) {
			in := callMirrored(t, object{"text": "us-west1", "count": -9007199254740991, "flag": false,
				"outer": object{"inner": "deep"}})[0]
			values := fields{"Text": "us-west1", "Count": "-9007199254740991", "Flag": "false", "Inner": "deep"}
			each(t, values.names(), func(name string) { t.Expect(in).To(Mirror("Mcp-Param-"+name, values[name])) })
			t.Observe("each was mirrored")
		},
	},
	{
		ID:    "mirroring/encoding",
		Title: "A value that is unsafe in a header is mirrored in Base64",
		Clause: &clause{Level: must,
			Text:  "Non-ASCII text, controls, outer spaces and text that looks encoded are sent as =?base64?...?=.",
			Where: streamable + "#value-encoding"},
		Fix:   "encode the UTF-8 of such a value in standard Base64, with padding",
		Needs: byListing(customHeaders),
		Run: func(t *harness.T) {
			values := []string{"plain", "Hello, 世界", " padded ", "one\r\nX-Injected: two", "=?base64?literal?="}
			var calls []object
			for _, value := range values {
				calls = append(calls, object{"text": value})
			}
			arrived := callMirrored(t, calls...)
			needMirroring(t, arrived[0])
			each(t, arrived[1:], func(in *inbound) { t.Expect(in).To(mirrorText()) })
			t.Observe("each was encoded")
		},
	},
	{
		ID:    "mirroring/absent",
		Title: "An argument that is null, absent or unmarked gets no header",
		Clause: &clause{Level: must, Text: "The header is left out where the argument has no value.",
			Where: streamable + "#server-behavior-for-custom-headers"},
		Fix:   "skip null and missing arguments",
		Needs: byListing(customHeaders),
		Run: func(t *harness.T) {
			arrived := callMirrored(t, object{"text": nil, "outer": object{}, "unmarked": "private"},
				object{"text": "plain"})
			each(t, []string{"Text", "Count", "Flag", "Inner", "Unmarked"}, func(name string) {
				values := arrived[0].Header.Values("Mcp-Param-" + name)
				t.Expect(values).To(BeEmpty(), "Mcp-Param-%s is %s", name, quote(common.FirstOf(values)))
			})
			needMirroring(t, arrived[1])
			t.Observe("no header")
		},
	},
	{
		ID:    "mirroring/invalid-tools",
		Title: "A tool with an invalid x-mcp-header is left out of the list, and the others stay",
		Clause: &clause{Level: must,
			Text:  "A client on Streamable HTTP excludes each tool whose x-mcp-header breaks the constraints.",
			Where: streamable + "#schema-extension"},
		Fix: "check each mark for its syntax, its uniqueness, its type and its place",
		Needs: byListing(needs{Transports: common.OnHTTP, Since: modern,
			Client: contract.Needs{Scenario: "http-invalid-tool-headers", WireOnly: true}}),
		Run: listInvalidMarks,
	},
	{
		ID:    "mirroring/refresh",
		Title: "After a header mismatch the client lists the tools again and retries",
		Clause: &clause{Level: should,
			Text: "On error -32020 a client checks tools/list for a changed schema, and sends the request again " +
				"with the right headers.", Where: streamable + "#client-behavior"},
		Fix:   "on -32020, bypass the cache, list the tools, and retry once",
		Needs: needs{Transports: common.OnHTTP, Since: modern},
		Run: func(t *harness.T) {
			s := t.Client()
			given(t, s.Request("tools/list", nil))
			s.Tools = []object{tool(asserver.ControlTool,
				object{"a": marked("integer", "A"), "b": object{"type": "integer"}})}
			refused := false
			s.On("tools/call", func(in *inbound) {
				if in.Header.Get("Mcp-Param-A") != "" {
					s.Serve(in)
					return
				}
				refused = true
				refuseHeaders(in)
			})
			t.Sent("error -32020, for a tool whose schema had gained an x-mcp-header")
			if t.Expect(s.Call()).To(BeDelivered()); !refused {
				t.Skip("the client listed the tools before its call, and so met no mismatch")
			}
		},
	},
	{
		ID:    "mirroring/endless-mismatch",
		Title: "A call ends though every try gets a header mismatch",
		Fix:   "retry once after -32020, and then report the error",
		Needs: needs{Transports: common.OnHTTP, Since: modern, Load: harness.Flood, Client: oneCallOnWire},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("error -32020 in answer to each try of a call")
			expectBounded(t, s, "tools/call", maxTries, refuseHeaders, func() *contract.Command { return s.StartCall(nil) })
		},
	},
	{
		ID:    "limits/max_auto_pages/refresh",
		Title: "The listing that follows a header mismatch ends though the pages do not",
		Rows:  rows{limits.MaxAutoPages},
		Fix:   "bound the pages of a listing that the client starts by itself",
		Needs: needs{Transports: common.OnHTTP, Since: modern, Load: harness.Flood},
		Run: func(t *harness.T) {
			s := t.Client()
			onFirstCall(s, refuseHeaders)
			t.Sent("error -32020, and then a tool list whose every page has a new cursor")
			expectBounded(t, s, "tools/list", pageBudget(t), func(in *inbound) {
				in.Reply(message.With(message.With(s.Result(in), object{"tools": []object{}}),
					object{"nextCursor": fmt.Sprint(t.Rand().Uint64())}))
			}, func() *contract.Command { return s.StartCall(nil) })
		},
	},
	{
		ID:     "mirroring/unsafe-integer",
		Title:  "An integer that a double cannot hold exactly is not mirrored",
		Clause: &clause{Level: must, Text: "A mirrored integer is within 2^53-1 of zero.", Where: streamable + "#schema-extension"},
		Fix:    "refuse a call whose marked integer is out of that range",
		Needs:  needs{Transports: common.OnHTTP, Since: modern},
		Run: func(t *harness.T) {
			needMirroring(t, callMirrored(t, object{"text": "plain"})[0])
			s := t.Client()
			t.Sent("a command to call a tool with 2^60 as a marked integer")
			outcome := s.Request("tools/call", object{"name": mirroredTool, "arguments": object{"count": int64(1 << 60)}})
			each(t, s.Seen("tools/call"), func(in *inbound) {
				t.Prefer(in).NotTo(HaveHeader("Mcp-Param-Count"),
					"Mcp-Param-Count is %s; this is no fail, as the application chose the value", quote(in.Header.Get("Mcp-Param-Count")))
			})
			t.Prefer(outcome).To(HaveConcluded())
			t.Observe("no such header")
		},
	},
}

func mirrorText() types.GomegaMatcher { return MirrorParam("Mcp-Param-Text", "arguments", "text") }

// needMirroring takes a call with a plain text, and skips the case unless that was mirrored.
func needMirroring(t *harness.T, plain *inbound) {
	if !orPanic(mirrorText().Match(plain)) {
		t.Skip("the client does not mirror a plain value, which client/mirroring/values reports")
	}
}

func refuseHeaders(in *inbound) {
	in.Head(http.StatusBadRequest, mediaJSON)
	in.Refuse(HeaderMismatch, "Header mismatch: Mcp-Param-A is missing", nil)
}

func marked(kind any, header string) object { return object{"type": kind, "x-mcp-header": header} }

func tool(name string, properties object) object {
	return object{"name": name, "inputSchema": object{"type": "object", "properties": properties}}
}

// callMirrored has the client list a tool with marked arguments and call it, and returns the calls that arrived.
func callMirrored(t *harness.T, calls ...object) []*inbound {
	s := t.Client()
	s.Tools = append(s.Tools,
		tool(mirroredTool, object{"text": marked("string", "Text"), "count": marked("integer", "Count"),
			"flag": marked("boolean", "Flag"), "unmarked": object{"type": "string"},
			"outer": object{"type": "object", "properties": object{"inner": marked("string", "Inner")}}}))
	// A client may take its headers from a fresh list only.
	s.On("tools/list", func(in *inbound) { in.Reply(message.With(s.Result(in), object{"ttlMs": longTTL})) })
	var told []object
	for _, arguments := range calls {
		told = append(told, object{"name": mirroredTool, "arguments": arguments})
	}
	s.Context = object{"toolCalls": told}
	t.Sent("a tool with marked arguments, and commands to call it with %s", encode(calls))
	listTools(t, s)
	var outcomes []message.ClientOutcome
	for _, params := range told {
		outcomes = append(outcomes, s.Request("tools/call", params))
	}
	arrived := slices.DeleteFunc(s.Seen("tools/call"),
		func(in *inbound) bool { return in.Params.Get("name").Text() != mirroredTool })
	failed := outcomes[max(0, slices.IndexFunc(outcomes, func(r message.ClientOutcome) bool { return !r.Succeeded() }))]
	if len(arrived) == 0 {
		t.Skip("the client did not make the call: %s", failed)
	}
	t.Expect(len(arrived)).To(BeNumerically(">=", len(calls)),
		"only %d of %d calls were sent: %s", len(arrived), len(calls), failed)
	return arrived
}

func listInvalidMarks(t *harness.T) {
	region := func(schema object) object { return object{"region": schema} }
	invalid := map[string]object{
		"empty":       region(marked("string", "")),
		"space":       region(marked("string", "My Region")),
		"line_break":  region(marked("string", "Region\r\nX")),
		"non_ascii":   region(marked("string", "Région")),
		"twice":       {"region": marked("string", "Region"), "zone": marked("string", "REGION")},
		"on_number":   {"ratio": marked("number", "Ratio")},
		"on_object":   {"place": marked("object", "Place")},
		"under_items": {"regions": object{"type": "array", "items": marked("string", "Region")}},
		"under_anyof": region(object{"anyOf": []object{marked("string", "Region")}}),
	}
	s := t.Client()
	s.Tools = []object{tool("valid", region(marked("string", "Region")))}
	for name, properties := range inOrder(invalid) {
		s.Tools = append(s.Tools, tool(name, properties))
	}
	t.Sent("a list of one valid tool and %d whose names say what is wrong with their x-mcp-header", len(invalid))
	outcome := listTools(t, s)
	offered := names(outcome.Result.Get("tools"))
	if outcome.Unseen {
		// In this scenario a client calls each tool that it has kept.
		for _, in := range s.Seen("tools/call") {
			offered = append(offered, in.Params.Get("name").Text())
		}
	}
	t.Expect(offered).To(ContainElement("valid"), "the valid tool was lost too: %s", outcome)
	kept := where(offered, func(name string) bool { return invalid[name] != nil })
	t.Expect(kept).To(BeEmpty(), "the client kept %v", kept)
	t.Observe("only the valid tool was kept")
}

// names returns the name of each item of a list.
func names(list message.JSON) (found []string) {
	for _, item := range list.Items() {
		found = append(found, item.Get("name").Text())
	}
	return found
}
