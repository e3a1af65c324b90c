package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const keywordsTool = "json_schema_2020_12_tool"

var toolNameSyntax = lazy.Regexp(`^[A-Za-z0-9_.-]{1,128}$`)

var toolListCases = []harness.Case{
	{
		ID:    "tools/names",
		Title: "Tool names are short and plain",
		Clause: clauseAt(should, "server/tools#tool-names",
			"A tool name has 1 to 128 ASCII letters, digits, underscores, hyphens and dots."),
		Fix:   "rename the tool, and put the readable name in title",
		Needs: needs{Capability: []string{"tools"}, Since: legacy, Listed: true},
		Run: func(t *harness.T) {
			tools := offeredTools(t)
			each(t, tools, func(tool message.JSON) {
				name := tool.Get("name").Text()
				t.Expect(toolNameSyntax().MatchString(name)).To(BeTrue(), "a tool is named %.140q", name)
			})
			t.Observe("%d plain name(s)", len(tools))
		},
	},
	{
		ID:     "tools/order",
		Title:  "Tools are listed in the same order each time",
		Clause: clauseAt(should, "server/tools#capabilities", "While the set of tools is unchanged, so is their order."),
		Fix:    "sort the tools, or keep them in the order of registration",
		Needs:  needs{Capability: []string{"tools"}, Since: modern},
		Run: func(t *harness.T) {
			s, tools := t.Open(), listMethods[0]
			t.Sent("tools/list, four times")
			first, compared := tools.keys(tools.follow(t, s)), false
			for range 3 {
				if next := tools.keys(tools.follow(t, s)); len(first) > 1 && sameMembers(first, next) {
					compared = true
					t.Expect(next).To(Equal(first), "the same %d tools came in another order", len(first))
				}
			}
			if !compared {
				t.Skip("the server did not list the same two or more tools twice")
			}
			t.Observe("one order")
		},
	},
	{
		ID:    "tools/input-schemas",
		Title: "Every input schema describes an object, and is valid in its dialect",
		Clause: clauseAt(must, "server/tools#tool",
			"An input schema is a valid JSON Schema of the type object; from 2025-11-25, one that names no dialect "+
				"is 2020-12."),
		Fix:   `give it "type": "object", and correct the keyword or name the dialect that you use in $schema`,
		Needs: needs{Capability: []string{"tools"}, Listed: true},
		Run:   validSchemas("inputSchema"),
	},
	{
		ID:    "tools/output-schemas",
		Title: "Every output schema is valid in its dialect",
		Clause: clauseAt(must, "server/tools#output-schema",
			"An output schema is a valid JSON Schema, before 2026-07-28 of the type object; from 2025-11-25, one "+
				"that names no dialect is 2020-12."),
		Fix:   "correct the keyword, or name the dialect that you use in $schema",
		Needs: needs{Capability: []string{"tools"}, Since: message.V20250618, Listed: true},
		Run:   validSchemas("outputSchema"),
	},
	{
		ID:    "tools/schema-keywords-kept",
		Title: "A schema is listed with all its 2020-12 keywords",
		Fix:   "pass a tool's schema on as it was registered",
		Needs: needs{Tools: []string{keywordsTool}, Since: legacy},
		Run: func(t *harness.T) {
			schema := t.Server().Profile().Tools[keywordsTool].Get("inputSchema")
			t.Sent("tools/list")
			t.Prefer(schema.Get("$schema")).To(BeJSON("https://json-schema.org/draft/2020-12/schema"))
			for _, path := range []string{"$defs address $anchor", "properties address $ref", "additionalProperties",
				"allOf", "if", "then", "else"} {
				t.Prefer(schema.Get(strings.Fields(path)...)).To(Exist(), "the fixture has it")
			}
			t.Prefer(schema.Get("allOf").At(0).Get("anyOf")).To(Exist(), "the fixture has it")
			t.Observe("every keyword")
		},
	},
	{
		ID:    "lists/descriptions",
		Title: "Every tool and prompt has a description",
		Fix:   "describe it: the description is optional in MCP, but a model or a user chooses by it",
		Needs: needs{Once: true, Listed: true},
		Run: func(t *harness.T) {
			items := slices.Concat(t.Server().Listed("tools"), t.Server().Listed("prompts"))
			if len(items) == 0 {
				t.Skip("the server lists no tools or prompts")
			}
			t.Sent("tools/list and prompts/list")
			for _, item := range items {
				t.Prefer(item.Get("description").Text()).NotTo(BeEmpty(), "%.80q has no description",
					item.Get("name").Text())
			}
			t.Observe("%d description(s)", len(items))
		},
	},
}

func offeredTools(t *harness.T) []message.JSON {
	tools := t.Server().Listed("tools")
	if len(tools) == 0 {
		skipIfNotListed(t, listMethods[0])
		t.Skip("the server lists no tools")
	}
	t.Sent("tools/list")
	return tools
}

func sameMembers(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func validSchemas(member string) func(*harness.T) {
	return func(t *harness.T) {
		valid, undecided := 0, 0
		each(t, offeredTools(t), func(tool message.JSON) {
			schema, name, isInput := tool.Get(member), tool.Get("name").Text(), member == "inputSchema"
			if !schema.Exists() && !isInput {
				return
			}
			t.Expect(schema.Type()).To(Equal("object"), "the %s of %.80q is %s", member, name, schema.Type())
			if isInput || !t.Modern() {
				t.Expect(schema.Get("type").Text()).To(Equal("object"), `the %s of %.80q lacks "type": "object"`,
					member, name)
			}
			err := toolschema.Valid(schema, t.Revision())
			t.Expect(toolschema.Broken(err)).To(BeFalse(), "in the %s of %.80q, %v", member, name, err)
			if err == nil {
				valid++
			} else {
				undecided++
			}
		})
		if valid == 0 {
			t.Skip("no tool has an %s in a dialect from draft-04 to 2020-12 that the harness can evaluate", member)
		}
		if t.Observe("%d valid schema(s)", valid); undecided > 0 {
			t.Observe("%d valid schema(s); %d could not be evaluated", valid, undecided)
		}
	}
}
