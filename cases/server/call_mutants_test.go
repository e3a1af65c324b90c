package server_test

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

const toolSuccess = `"result":{"resultType":"complete","content":[]}`

// notDotFirst has a lookahead, as the email pattern of Zod does.
const notDotFirst = `^(?!\.)\S+$`

// withPattern is a server whose conform_sleep lists a pattern for the text in its input and in its output.
func withPattern(fault, pattern, text string) mutant {
	return mutant{Fault: fault, Options: callingTools("conform_sleep"), Out: func(request, line string) string {
		line = editResult("tools/list", func(result doc) {
			for _, tool := range result["tools"].([]any) {
				schema := doc{"type": "object", "required": []string{"text"},
					"properties": doc{"text": doc{"type": "string", "pattern": pattern}}}
				tool.(doc)["inputSchema"], tool.(doc)["outputSchema"] = schema, schema
			}
		})(request, line)
		if methodOf(request) != "tools/call" {
			return line
		}
		return response(request,
			`"result":{"resultType":"complete","content":[],"structuredContent":{"text":`+text+`}}`)
	}}
}

func (m mutant) caughtBy(id, says string) mutant {
	m.Case, m.Says = id, says
	return m
}

var (
	noBreakSpace   = withPattern("none, with a no-break space", `^conform$|^a\sb$`, `"a\u00a0b"`)
	foreignPattern = withPattern("none, with a pattern of Python", `(?P<word>x)`, `"y"`)
	unmetPattern   = mutant{Fault: "none, with a pattern of Python that the arguments miss",
		Options: foreignPattern.Options, Out: func(request, line string) string {
			if methodOf(request) == "tools/call" {
				return response(request, `"error":{"code":-32602,"message":"no match"}`)
			}
			return foreignPattern.Out(request, line)
		}}

	_ = spare(
		variant{"what ECMAScript takes for a space", noBreakSpace, "call/structured-content", reports.Pass, "held for 1"},
		variant{"a pattern of another dialect", foreignPattern, "call/structured-content", reports.Pass, "held for 1"},
		variant{"refusing what may miss a pattern", unmetPattern, "call/valid-arguments", reports.Skip, "never succeeded"},
		variant{"an error for what may miss a pattern", unmetPattern, "call/tool-errors", reports.Skip, "known to fit"},
	)
)

var _ = register(
	noBreakSpace, foreignPattern, unmetPattern,
	withPattern("misses a lookahead", notDotFirst, `".a"`).caughtBy("call/structured-content", "does not fit"),
	withPattern("a wrong type beside a pattern of Python", `(?P<word>x)`, `1`).
		caughtBy("call/structured-content", "want string"),
	withPattern("does not validate, with a lookahead", notDotFirst, `"a"`).
		caughtBy("call/invalid-arguments", "missing property 'text'"),
	mutant{Case: "call/valid-arguments", Fault: "a data URI", Says: "not Base64",
		Options: callingTools("test_image_content"), Out: replaceOut(`"data":"`, `"data":"data:,`)},
	mutant{Case: "call/tool-errors", Fault: "refuses them", Warns: true, Says: "fit the schema",
		Options: callingTools("conform_emit"), In: answerOn(containing("tools/call"), internalError)},
	mutant{Case: "call/invalid-arguments", Fault: "does not validate", Says: "missing property 'bytes'",
		Options: callingTools("conform_emit"), In: answerOn(containing("tools/call"), toolSuccess)},
	mutant{Case: "call/structured-content", Fault: "none", Says: "structuredContent is absent",
		Options: callingTools("conform_sleep"), In: answerOn(containing("tools/call"), toolSuccess)},
	mutant{Case: "call/structured-as-text", Fault: "no text", Warns: true, Says: "no text block",
		Options: callingTools("conform_sleep"),
		Out:     editResult("conform_sleep", func(result doc) { result["content"] = []any{} })},
)

func callingTools(names ...string) func(*harness.Options) {
	return func(options *harness.Options) { options.Call = names }
}
