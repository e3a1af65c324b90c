package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	paramHeaderPrefix = "Mcp-Param-"
	headersTool       = "conform_headers"
	customHeaders     = streamableHTTP + "#server-behavior-for-custom-headers"
)

var (
	fieldNameSyntax = lazy.Regexp("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	mirroring       = needs{Transports: common.OnHTTP, Since: modern, Tools: []string{headersTool}}
)

// mirrored is one argument of conform_headers with its header. An empty header is left out.
type mirrored struct {
	argument string
	value    any
	header   string
}

var paramHeaderCases = []harness.Case{
	{
		ID:    "tools/header-annotations",
		Title: "Every x-mcp-header is one that a client can mirror",
		Clause: clauseAt(must, "server/tools#x-mcp-header",
			"An x-mcp-header is a unique field name on a string, integer or boolean that is reached through "+
				"properties alone."),
		Fix:   "correct or drop the annotation: a client on HTTP hides the whole tool",
		Needs: needs{Capability: []string{"tools"}, Since: modern, Listed: true},
		Run: func(t *harness.T) {
			count := 0
			each(t, offeredTools(t), func(tool message.JSON) {
				seen := map[string]bool{}
				each(t, toolschema.Annotations(tool.Get("inputSchema")), func(annotation toolschema.Annotation) {
					flaw, name := annotationFlaw(annotation), strings.ToLower(annotation.Name.Text())
					if seen[name] {
						flaw = "is used twice"
					}
					seen[name] = true
					count++
					t.Expect(flaw).To(BeEmpty(), "in %.80q, the x-mcp-header %.80s %s", tool.Get("name").Text(),
						string(annotation.Name.Raw), flaw)

				})
			})
			if count == 0 {
				t.Skip("no tool has an x-mcp-header")
			}
			t.Observe("%d valid annotation(s)", count)
		},
	},
	{
		ID:    "headers/param-matches",
		Title: "A call whose Mcp-Param headers match its arguments is served",
		Clause: clauseAt(must, streamableHTTP+"#value-encoding",
			"A header is decoded, if it has both Base64 markers, and then compared with its argument."),
		Fix:   "decode only a value between =?base64? and ?=, and compare integers and booleans by their text",
		Needs: mirroring,
		Run: sendMirrored(BeToolSuccess, mirrored{"text", "plain", "plain"}, mirrored{"number", -7, "-7"},
			mirrored{"flag", false, "false"},
			mirrored{"text", " é\n", inBase64(" é\n")}, mirrored{"text", "plain", inBase64("plain")},
			mirrored{"text", "cGxhaW4=", "cGxhaW4="}, mirrored{"text", "=?base64?cGxhaW4=", "=?base64?cGxhaW4="}),
	},
	{
		ID:     "headers/param-not-expected",
		Title:  "An argument that is absent or null needs no Mcp-Param header",
		Clause: clauseAt(must, customHeaders, "A server expects no header for an argument that is absent or null."),
		Fix:    "ask for a header only where the body has a value",
		Needs:  mirroring,
		Run: func(t *harness.T) {
			s := t.Open()
			t.Expect(s.Do(s.Tool(headersTool, nil))).To(BeToolSuccess())
			// The schema may refuse the null, but not for want of a header.
			t.Expect(s.Do(s.Tool(headersTool, object{"text": nil}))).To(And(BeAnswered(), Not(BeError(HeaderMismatch))))
		},
	},
	{
		ID:    "headers/param-mismatch",
		Title: "An Mcp-Param header that is missing or differs from its argument gets -32020",
		Clause: clauseAt(must, customHeaders,
			"A mirrored header that is missing or differs from the body gets status 400 with the error -32020."),
		Fix:   "compare each annotated argument with its header before the tool runs",
		Needs: mirroring,
		Run: sendMirrored(beHeaderMismatch, mirrored{"text", "east", "west"}, mirrored{"text", "east", "East"},
			mirrored{"text", "east", ""},
			mirrored{"text", "east", inBase64("west")}, mirrored{"number", 1, "2"}, mirrored{"flag", true, "false"}),
	},
	{
		ID:     "headers/param-malformed",
		Title:  "An Mcp-Param header with broken Base64 or raw non-ASCII bytes is refused",
		Clause: clauseAt(must, customHeaders, "A mirrored header with invalid characters is refused."),
		Fix:    "decode Base64 strictly, and refuse bytes outside visible ASCII, space and tab",
		Needs:  mirroring,
		Run: sendMirrored(func() OmegaMatcher { return And(BeRefused(), HaveStatus(400)) },
			mirrored{"text", "plain", "=?base64?cGxhaW4?="}, mirrored{"text", "plain", "=?base64?cGx!haW4=?="},
			mirrored{"text", "é", "é"}),
	},
	{
		ID:    "headers/param-as-number",
		Title: "An integer in an Mcp-Param header is compared as a number",
		Clause: clauseAt(should, streamableHTTP+"#server-validation",
			"A mirrored integer is compared by value, not by spelling."),
		Fix:   "parse both sides before comparing",
		Needs: mirroring,
		Run: sendMirrored(func() OmegaMatcher { return Not(BeError(HeaderMismatch)) },
			mirrored{"number", message.JSON{Raw: []byte("42.0")}, "42"}),
	},
	{
		ID:    "headers/surrounding-space",
		Title: "Space around the value of Mcp-Name is not part of it",
		Clause: clauseAt(must, "https://www.rfc-editor.org/rfc/rfc9110#section-5.5",
			"Space before and after a field value is dropped before the value is used."),
		Fix:   "trim the header before comparing it with the body",
		Needs: routedTools,
		Run: func(t *harness.T) {
			s := t.Open()
			reply := s.Do(callAbsentTool(s).WithHeader(message.HeaderName, "  "+absentName+"  "))
			t.Expect(reply).To(And(BeAnswered(), Not(BeError(HeaderMismatch))))
		},
	},
}

func annotationFlaw(annotation toolschema.Annotation) string {
	unfit := func(kind message.JSON) bool {
		return slices.Contains([]string{"number", "object", "array"}, kind.Text())
	}
	switch {
	case !fieldNameSyntax().MatchString(annotation.Name.Text()):
		return "is not a field name"
	case len(annotation.Path) == 0:
		return "is not reached through properties alone"
	case unfit(annotation.Type) || slices.ContainsFunc(annotation.Type.Items(), unfit):
		return "is on a property that is not a string, an integer or a boolean"
	}
	return ""
}

func sendMirrored(wanted func() OmegaMatcher, inputs ...mirrored) func(*harness.T) {
	return func(t *harness.T) {
		s := t.Open()
		each(t, inputs, func(input mirrored) {
			name := paramHeaderPrefix + common.UpperFirst(input.argument)
			reply := s.Do(s.Tool(headersTool, object{input.argument: input.value}).WithHeader(name, input.header))
			expectReply(t, reply, And(BeAnswered(), wanted()))
		})
	}
}
