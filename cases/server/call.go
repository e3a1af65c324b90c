package server

import (
	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var callCases = []harness.Case{
	{
		ID:    "call/valid-arguments",
		Title: "A named tool answers arguments that fit its schema, with well-formed content",
		Clause: clauseAt(must, "server/tools#tool-result",
			"A call is answered, and binary data in its result is Base64 beside a media type."),
		Fix:   "answer every call, if need be with isError, and use standard Base64",
		Needs: needs{Called: true},
		Run: eachCalledTool("", func(t *harness.T, tool message.JSON, arguments object) bool {
			reply := callListedTool(t, tool, arguments)
			if reply.Outcome == message.Silent {
				t.Skip("%s; the tool may be slow, so pass a longer --timeout", reply)
			}
			name := tool.Get("name").Text()
			t.Expect(reply).To(BeAnswered(), "this was a call of %.80q", name)
			fitsInFull := toolschema.Check(tool.Get("inputSchema"), toolschema.Encode(arguments)) == nil
			if code := reply.Code(); fitsInFull && code != MissingCapability && code != urlElicitationRequired {
				t.Prefer(reply).To(BeServed(),
					"the arguments fit the schema of %.80q, and a tool that cannot use them says so with isError", name)
			}
			each(t, reply.Result.Get("content").Items(), func(block message.JSON) { expectEncoded(t, block) })
			return true
		}),
	},
	{
		ID:     "call/invalid-arguments",
		Title:  "A named tool turns down arguments that break its schema",
		Clause: inputsValidated,
		Fix:    fixValidateInput,
		Needs:  needs{Called: true},
		Run: eachCalledTool("gave a final answer, other than for valid arguments, to some that its schema rules out",
			func(t *harness.T, tool message.JSON, arguments object) bool {
				return refusesArguments(t, tool, arguments,
					toolschema.WrongArguments(tool.Get("inputSchema"), arguments)) > 0
			}),
	},
	{
		ID:     "call/structured-content",
		Title:  "A named tool's result fits its output schema",
		Clause: outputFits,
		Fix:    fixOutput,
		Needs:  needs{Called: true, Since: message.V20250618},
		Run: eachCalledTool("succeeded, with an outputSchema and a result that the harness can evaluate",
			func(t *harness.T, tool message.JSON, arguments object) bool {
				return tool.Get("outputSchema").Exists() && fitsOutputSchema(t, tool, callListedTool(t, tool, arguments))
			}),
	},
	{
		ID:     "call/structured-as-text",
		Title:  "A named tool's structured content comes as text too",
		Clause: structuredAsText,
		Fix:    fixRepeatAsText,
		Needs:  needs{Called: true, Since: message.V20250618},
		Run: eachCalledTool("gave structured content", func(t *harness.T, tool message.JSON, arguments object) bool {
			return repeatsAsText(t, tool.Get("name").Text(), callListedTool(t, tool, arguments))
		}),
	},
}

const urlElicitationRequired = -32042

// eachCalledTool runs a check on each tool of --call. The check reports whether it had anything to judge.
func eachCalledTool(condition string, check func(t *harness.T, tool message.JSON, arguments object) bool) func(*harness.T) {
	return func(t *harness.T) {
		tools, obstacle := allowedTools(t)
		judged := 0
		each(t, tools, func(tool allowedTool) {
			if check(t, tool.definition, tool.arguments) {
				judged++
			}
		})
		switch {
		case judged > 0 && obstacle != "":
			t.Observe("held for %d tool(s); %s", judged, obstacle)
		case obstacle != "":
			t.Skip("%s", obstacle)
		case judged == 0:
			t.Skip("no tool named with --call %s", condition)
		}
	}
}

// callListedTool mirrors arguments into headers as the tool's schema asks.
func callListedTool(t *harness.T, tool message.JSON, arguments object) message.Reply {
	s := t.Open()
	r := s.Tool(tool.Get("name").Text(), arguments)
	r.Meta["progressToken"] = "call-" + r.ID() // The monitor judges whatever progress that draws.
	if t.Modern() && t.Transport().PerRequest() {
		for _, annotation := range toolschema.Annotations(tool.Get("inputSchema")) {
			if annotationFlaw(annotation) != "" {
				continue
			}
			switch value := toolschema.Encode(arguments).Get(annotation.Path...); value.Type() {
			case "string":
				r.Header.Add(paramHeaderPrefix+annotation.Name.Text(), asclient.HeaderValue(value.Text()))
			case "number", "boolean":
				r.Header.Add(paramHeaderPrefix+annotation.Name.Text(), value.Canonical())
			}
		}
	}
	return s.Do(r)
}
