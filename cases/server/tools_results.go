package server

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

const simpleTextTool = "test_simple_text"

var (
	inputsValidated = clauseAt(must, "server/tools#security-considerations", "A server validates every input of a tool.")
	outputFits      = clauseAt(must, "server/tools#output-schema",
		"A tool with an output schema gives structured content that fits it.")
	failureIsResult = clauseAt(should, "server/tools#error-handling",
		"The failure of a tool is a result with isError, so that the model can read it.")
	structuredAsText = clauseAt(should, "server/tools#structured-content",
		"Structured content is repeated as JSON in a text block.")
)

const (
	fixValidateInput = "validate the arguments against inputSchema before the tool runs, and answer with isError"
	fixOutput        = "validate structuredContent against outputSchema before sending it, or correct the schema"
	fixRepeatAsText  = "add a text block with the same JSON, for clients that read only content"
)

var toolResultCases = []harness.Case{
	contentCase("text", "A text block", simpleTextTool, "", "text"),
	contentCase("image", "An image", "test_image_content", "", "image"),
	contentCase("audio", "A sound", "test_audio_content", message.V20250326, "audio"),
	contentCase("resource", "An embedded resource", "test_embedded_resource", "", "resource"),
	contentCase("mixed", "A mix of text, image and resource", "test_multiple_content_types", "", "text",
		"image", "resource"),
	{
		ID:    "tools/arguments-optional",
		Title: "A tool that needs no arguments can be called without the member",
		Clause: clauseAt(must, "server/tools#calling-tools",
			"The protocol's schema makes arguments optional in tools/call."),
		Fix:   "treat absent arguments as an empty object",
		Needs: needsTools(simpleTextTool),
		Run: func(t *harness.T) {
			s := t.Open()
			needSimpleText(t)
			t.Expect(s.Call("tools/call", object{"name": simpleTextTool})).To(BeToolSuccess())
		},
	},
	{
		ID:    "tools/unknown",
		Title: "A call of an unknown tool gets a JSON-RPC error",
		Clause: clauseAt(should, "server/tools#error-handling",
			"An unknown tool is an error of the protocol, not a result."),
		Fix:   "answer -32602, and keep isError for tools that ran",
		Needs: needsCapability("tools"),
		Run: func(t *harness.T) {
			s := t.Open()
			t.Expect(s.Do(callAbsentTool(s))).To(BeError())
		},
	},
	{
		ID:     "tools/name-case",
		Title:  "A tool is not found under its name in another letter case",
		Clause: clauseAt(should, "server/tools#tool-names", "Tool names are case-sensitive."),
		Fix:    "compare names exactly, as a gateway that allows or denies tools by name does",
		Needs:  needs{Tools: []string{simpleTextTool}, Since: legacy},
		Run: func(t *harness.T) {
			s := t.Open()
			needSimpleText(t)
			t.Expect(s.Do(s.Tool(strings.ToUpper(simpleTextTool), nil))).To(beTurnedDown())
		},
	},
	{
		ID:     "tools/failure",
		Title:  "A tool that fails gives a result with isError and a text",
		Clause: failureIsResult,
		Fix:    "catch the tool's error and return its text with isError",
		Needs:  needsTools("test_error_handling"),
		Run: func(t *harness.T) {
			s := t.Open()
			reply := s.Do(s.Tool("test_error_handling", nil))
			t.Expect(reply).To(BeToolError())
			expectBlocks(t, reply.Result.Get("content").Items(), "text")
		},
	},
	{
		ID:     "tools/invalid-arguments",
		Title:  "Arguments that break the input schema are turned down",
		Clause: inputsValidated,
		Fix:    fixValidateInput,
		Needs:  needsTools(keywordsTool),
		Run: func(t *harness.T) {
			// The first breaks only the fixture's if and then.
			valid := object{"contactMethod": "email", "email": "a@example.invalid"}
			tried := refusesArguments(t, t.Server().Profile().Tools[keywordsTool], valid, []object{
				{"contactMethod": "phone", "email": "a@example.invalid"},
				{"email": "a@example.invalid", "address": object{"city": []any{}}},
			})
			if tried == 0 {
				t.Skip("the fixture's schema allows these arguments, or it fails with valid ones too; see " +
					"docs/fixtures.md")
			}
		},
	},
	{
		ID:     "tools/structured-content",
		Title:  "Structured content fits the tool's output schema",
		Clause: outputFits,
		Fix:    fixOutput,
		Needs:  needs{Tools: []string{statusTool}, Since: message.V20250618},
		Run: func(t *harness.T) {
			s := t.Open()
			if !fitsOutputSchema(t, t.Server().Profile().Tools[statusTool],
				t.Given(s.Do(s.Tool(statusTool, object{"tag": absentName})))) {
				t.Skip("give the fixture %s an outputSchema", statusTool)
			}
		},
	},
	{
		ID:     "tools/structured-as-text",
		Title:  "Structured content comes as text too",
		Clause: structuredAsText,
		Fix:    fixRepeatAsText,
		Needs:  needs{Tools: []string{"conform_echo"}, Since: message.V20250618},
		Run: func(t *harness.T) {
			s := t.Open()
			reply := t.Given(s.Do(s.Tool("conform_echo", object{"a": []any{1, "é", nil}})))
			if !repeatsAsText(t, "conform_echo", reply) {
				t.Skip("the fixture conform_echo gave no structuredContent; see docs/fixtures.md")
			}
		},
	},
}

func contentCase(name, what, tool string, since message.Revision, kinds ...string) harness.Case {
	return harness.Case{
		ID:    "tools/content/" + name,
		Title: what + " arrives whole in a tool's result",
		Clause: clauseAt(must, "server/tools#tool-result",
			"Each block of a result has its type's members, with binary data in Base64 beside a media type."),
		Fix:   "use standard Base64 with padding and no data: prefix, a media type such as image/png, and an absolute URI",
		Needs: needs{Tools: []string{tool}, Since: since},
		Run: func(t *harness.T) {
			s := t.Open()
			reply := s.Do(s.Tool(tool, nil))
			t.Expect(reply).To(BeToolSuccess())
			expectBlocks(t, reply.Result.Get("content").Items(), kinds...)
		},
	}
}

func needSimpleText(t *harness.T) {
	if s := t.Open(); !toolSucceeded(s.Do(s.Tool(simpleTextTool, nil))) {
		t.Skip("the fixture is not served; see tools/content/text")
	}
}

func beTurnedDown() OmegaMatcher { return Or(BeToolError(), BeRefused()) }

// refusesArguments sends those of the candidates that the listed schema rules out, and returns how many it could judge.
// A refusal shows nothing if the valid arguments get the same.
func refusesArguments(t *harness.T, tool message.JSON, valid object, candidates []object) (tried int) {
	name := tool.Get("name").Text()
	control := sync.OnceValue(func() (answer string) {
		t.Aside(func() { answer = answerOf(callListedTool(t, tool, valid)) })
		return answer
	})
	each(t, candidates, func(arguments object) {
		flaw := toolschema.Check(tool.Get("inputSchema"), toolschema.Encode(arguments))
		if !toolschema.Broken(flaw) {
			return
		}
		reply := callListedTool(t, tool, arguments)
		if isDeferred(reply) {
			return
		}
		t.Expect(reply).To(beTurnedDown(), "by the schema of %.80q, %v", name, flaw)
		if answerOf(reply) == control() {
			return
		}
		if tried++; t.Revision() >= legacy {
			t.Prefer(reply).Showing(reports.Refusal).NotTo(BeError(InvalidParams),
				"from 2025-11-25 invalid arguments of %.80q get a result with isError, which the model can read", name)
		}
	})
	return tried
}

// answerOf leaves out what differs between two replies that say the same.
func answerOf(reply message.Reply) string {
	return fmt.Sprint(reply.Status, reply.ToolFailed(), reply.Result.Get("content").Canonical(),
		reply.Error.Canonical())
}

// fitsOutputSchema reports whether there was anything to judge.
func fitsOutputSchema(t *harness.T, tool message.JSON, reply message.Reply) bool {
	schema, content := tool.Get("outputSchema"), reply.Result.Get("structuredContent")
	if schema.Type() != "object" || !isComplete(reply) || reply.ToolFailed() {
		return false
	}
	name := tool.Get("name").Text()
	t.Expect(content).To(Exist(), "%.80q has an outputSchema", name)
	err := toolschema.Check(schema, content)
	if content.Private() {
		err = toolschema.WithoutValue(err)
	}
	t.Expect(err).NotTo(Satisfy(toolschema.Broken),
		"structuredContent does not fit the outputSchema of %.80q: %v", name, err)
	return toolschema.Fits(err)
}

// repeatsAsText reports whether there was anything to judge. SDKs wrap a value that is no object
// in an object of one member, and put the bare value or its items in the text; that loses nothing.
func repeatsAsText(t *harness.T, name string, reply message.Reply) bool {
	content, blocks := reply.Result.Get("structuredContent"), reply.Result.Get("content").Items()
	if !content.Exists() || content.Type() == "null" || reply.ToolFailed() {
		return false
	}
	inText := func(value message.JSON) bool {
		return slices.ContainsFunc(blocks, func(block message.JSON) bool {
			text := block.Get("text")
			return text.Canonical() == value.Canonical() ||
				message.JSON{Raw: []byte(text.Text())}.Canonical() == value.Canonical()
		})
	}
	repeated := inText(content)
	if names := content.Names(); len(names) == 1 && !repeated {
		wrapped := content.Get(names[0])
		repeated = inText(wrapped) || wrapped.Type() == "array" &&
			!slices.ContainsFunc(wrapped.Items(), func(item message.JSON) bool { return !inText(item) })
	}
	t.Expect(repeated).To(BeTrue(), "no text block of %.80q holds the JSON of structuredContent", name)
	return true
}
