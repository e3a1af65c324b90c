package client

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// traceFormats follow https://www.w3.org/TR/trace-context/ and https://www.w3.org/TR/baggage/, and err towards taking.
var traceFormats = map[string]lazy.Pattern{
	"traceparent": lazy.Regexp(`^(00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}|` +
		`(0[1-9a-f]|[1-9a-f][0-9a-f])-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(-.*)?)$`),
	"tracestate": listOf(`([a-z0-9][a-z0-9_*/@-]*=[ -+\--<>-~]*[!-+\--<>-~])?`),
	"baggage":    listOf("([!#$%&'*+.^_`|~0-9A-Za-z-]+" + `[ \t]*=[ \t]*[!#-+\--:<-\[\]-~]*([ \t]*;[^,]*)?)?`),
}

func listOf(member string) lazy.Pattern {
	return lazy.Regexp(`^[ \t]*` + member + `([ \t]*,[ \t]*` + member + `)*[ \t]*$`)
}

var traceCases = []harness.Case{
	{
		ID:    "meta/trace-context",
		Title: "Trace context in _meta has the formats of the W3C",
		Clause: &clause{Level: must, Where: "basic/index#_meta",
			Text: "The values of traceparent, tracestate and baggage in _meta are those of W3C Trace Context and Baggage."},
		Fix:   "write each as the string that its HTTP header would hold",
		Needs: needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("a command to call a tool within a trace")
			s.Request("tools/call", object{"name": asserver.ControlTool, "arguments": object{"a": 0, "b": 0}, "_meta": object{
				"traceparent": "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
				"tracestate":  "conform=1,other=a:b", "baggage": "user=a%20b;kind=test,run=1"}})
			traced := false
			each(t, s.Seen(), func(in *inbound) {
				for name, format := range inOrder(traceFormats) {
					if value := in.Params.Get("_meta", name); value.Exists() {
						traced = true
						t.Expect(value.Type() == "string" && format().MatchString(value.Text())).To(BeTrue(), "in %s, %s", in.Describe(), value)
					}
				}
			})
			if !traced {
				t.Skip("the client sent no trace context")
			}
			t.Observe("each was well-formed")
		},
	},
}
