package server_test

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
)

func callingTools(names ...string) func(*harness.Options) {
	return func(options *harness.Options) { options.Call = names }
}

func editFirstListed(member string, change func(item doc)) func(string, string) string {
	return editResult(member+"/list", func(result doc) { change(result[member].([]any)[0].(doc)) })
}

func editFirstBlock(tool string, change func(block doc)) func(string, string) string {
	return editResult(tool, func(result doc) { change(result["content"].([]any)[0].(doc)) })
}

func withInputProperty(property doc) func(string, string) string {
	return editFirstListed("tools", func(tool doc) {
		tool["inputSchema"] = doc{"type": "object", "properties": doc{"a": property, "b": doc{"type": "string", "x-mcp-header": "Taken"}}}
	})
}

// refuseAsMismatch answers the picked requests as if a header differed from the body.
func refuseAsMismatch(picked func(r *http.Request, body string) bool) tamper.Middleware {
	return tamper.Corrupt(func(r *http.Request, body string, answer *httptest.ResponseRecorder) {
		if picked(r, body) {
			answer.Code = http.StatusBadRequest
			answer.Body.Reset()
			answer.Body.WriteString(response(body, `"error":{"code":-32020,"message":"mutant"}`))
		}
	})
}

// copyTextParam makes the header agree with the body.
var copyTextParam = tamper.Repair(func(r *http.Request) {
	if text := parsed(tamper.Peek(r)).Get("params", "arguments", "text"); text.Exists() {
		r.Header.Set("Mcp-Param-Text", asclient.HeaderValue(text.Text()))
	}
})

const toolSuccess = `"result":{"resultType":"complete","content":[]}`

var _ = register(
	mutant{Case: "tools/names", Fault: "a space", Warns: true, Says: "my tool", Out: editFirstListed("tools", func(tool doc) { tool["name"] = "my tool" })},
	mutant{Case: "tools/order", Fault: "shuffles", Warns: true, Says: "another order", Out: editResult("tools/list", func(result doc) {
		tools := result["tools"].([]any)
		rand.Shuffle(len(tools), func(i, j int) { tools[i], tools[j] = tools[j], tools[i] })
	})},
	mutant{Case: "tools/input-schemas", Fault: "required on a property", Says: "/properties/a/required", Out: withInputProperty(doc{"required": true})},
	mutant{Case: "tools/output-schemas", Fault: "an unknown type", Says: "/properties/running/type", Out: replaceOut(`"running":{"type":"integer"}`, `"running":{"type":"int"}`)},
	mutant{Case: "tools/schema-keywords-kept", Fault: "drops $anchor", Warns: true, Says: "$anchor is absent", Out: replaceOut(`"$anchor"`, `"title"`)},
	mutant{Case: "lists/descriptions", Fault: "one is missing", Warns: true, Says: "has no description", Out: editFirstListed("prompts", func(prompt doc) { delete(prompt, "description") })},

	mutant{Case: "tools/content/text", Fault: "loses the text", Says: "text block is empty", Out: editFirstBlock("test_simple_text", func(block doc) { block["text"] = "" })},
	mutant{Case: "tools/content/image", Fault: "a data URI", Says: "not Base64", Out: replaceOut(`"data":"`, `"data":"data:image/png;base64,`)},
	mutant{Case: "tools/content/audio", Fault: "a file extension as type", Says: "not a media type", Out: replaceOut("audio/wav", "wav")},
	mutant{Case: "tools/content/resource", Fault: "a relative URI", Says: "not a URI", Out: replaceOut("test://embedded", "embedded")},
	mutant{Case: "tools/content/mixed", Fault: "keeps the first block", Says: "no block of the type image",
		Out: editResult("test_multiple_content_types", func(result doc) { result["content"] = result["content"].([]any)[:1] })},
	mutant{Case: "tools/arguments-optional", Fault: "needs the member", Says: "-32603",
		In: answerOn(func(line string) bool { return methodOf(line) == "tools/call" && !strings.Contains(line, "arguments") }, internalError)},
	mutant{Case: "tools/unknown", Fault: "a tool error", Warns: true, Says: "a tool error", Sent: "no-such-thing",
		In: answerOn(containing("tools/call"), `"result":{"resultType":"complete","content":[],"isError":true}`)},
	mutant{Case: "tools/name-case", Fault: "folds case", Warns: true, Says: "a result", Sent: "TEST_SIMPLE_TEXT",
		In: replaceIn("TEST_SIMPLE_TEXT", "test_simple_text")},
	mutant{Case: "tools/failure", Fault: "a protocol error", Warns: true, Says: "-32603", In: answerOn(containing("test_error_handling"), internalError)},
	mutant{Case: "tools/invalid-arguments", Fault: "ignores if and then", Says: "missing property 'phone'", In: replaceIn(`"contactMethod":"phone"`, `"contactMethod":"email"`)},
	mutant{Case: "tools/invalid-arguments", Fault: "a protocol error", Warns: true, Says: "the model can read",
		In: answerOn(containing("tools/call"), `"error":{"code":-32602,"message":"mutant"}`)},
	mutant{Case: "tools/structured-content", Fault: "a value outside the enum", Says: "does not fit", Out: replaceOut(`{"state":"unknown"}`, `{"state":"lost"}`)},
	mutant{Case: "tools/structured-as-text", Fault: "prose", Warns: true, Says: "no text block", Out: editFirstBlock("conform_echo", func(block doc) { block["text"] = "Done." })},

	mutant{Case: "tools/dialect/default", Fault: "is draft-07", Says: "a tool error", Sent: "fits prefixItems",
		In: replaceIn(`"inputSchema":{`, `"inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#",`)},
	mutant{Case: "tools/dialect/declared", Fault: "ignores a tuple", Says: "a result", Sent: "the items of draft-07",
		In: replaceIn(`"items"`, `"x-items"`)},
	mutant{Case: "tools/dialect/unknown", Fault: "ignores $schema", Says: "a result", Sent: "an unknown dialect",
		In: replaceIn(`"$schema"`, `"title"`)},

	mutant{Case: "call/valid-arguments", Fault: "a data URI", Says: "not Base64", Options: callingTools("test_image_content"), Out: replaceOut(`"data":"`, `"data":"data:,`)},
	mutant{Case: "call/valid-arguments", Fault: "refuses them", Warns: true, Says: "fit the schema", Options: callingTools("conform_emit"), In: answerOn(containing("tools/call"), internalError)},
	mutant{Case: "call/invalid-arguments", Fault: "does not validate", Says: "missing property 'bytes'", Options: callingTools("conform_emit"), In: answerOn(containing("tools/call"), toolSuccess)},
	mutant{Case: "call/structured-content", Fault: "none", Says: "structuredContent is absent", Options: callingTools("conform_sleep"), In: answerOn(containing("tools/call"), toolSuccess)},
	mutant{Case: "call/structured-as-text", Fault: "no text", Warns: true, Says: "no text block", Options: callingTools("conform_sleep"),
		Out: editResult("conform_sleep", func(result doc) { result["content"] = []any{} })},

	mutant{Case: "tools/header-annotations", Fault: "a space", Says: "not a field name", Out: withInputProperty(doc{"type": "string", "x-mcp-header": "A B"})},
	mutant{Case: "tools/header-annotations", Fault: "a number", Says: "not a string, an integer", Out: withInputProperty(doc{"type": "number", "x-mcp-header": "A"})},
	mutant{Case: "tools/header-annotations", Fault: "twice", Says: "used twice", Out: withInputProperty(doc{"type": "string", "x-mcp-header": "TAKEN"})},
	mutant{Case: "tools/header-annotations", Fault: "under items", Says: "properties alone", Out: withInputProperty(doc{"items": doc{"type": "string", "x-mcp-header": "A"}})},
	mutant{Case: "headers/param-matches", Fault: "does not decode", Says: "-32020",
		HTTP: refuseAsMismatch(func(r *http.Request, _ string) bool { return strings.HasSuffix(r.Header.Get("Mcp-Param-Text"), "?=") })},
	mutant{Case: "headers/param-not-expected", Fault: "wants one for null", Says: "-32020",
		HTTP: refuseAsMismatch(func(_ *http.Request, body string) bool { return strings.Contains(body, `"text":null`) })},
	mutant{Case: "headers/param-mismatch", Fault: "trusts the body", Says: "a result", Sent: "Mcp-Param-Text: west",
		HTTP: copyTextParam},
	mutant{Case: "headers/param-malformed", Fault: "decodes leniently", Says: "a result", Sent: "=?base64?cGxhaW4?=",
		HTTP: copyTextParam},
	mutant{Case: "headers/param-as-number", Fault: "compares text", Warns: true, Says: "-32020",
		HTTP: refuseAsMismatch(func(_ *http.Request, body string) bool { return strings.Contains(body, "42.0") })},
	mutant{Case: "headers/surrounding-space", Fault: "keeps the space", Says: "-32020", HTTP: tamper.Repair(func(r *http.Request) {
		if name := r.Header.Get("Mcp-Name"); name != "" {
			r.Header.Set("Mcp-Name", asclient.HeaderValue(name+"  "))
		}
	})},
)
