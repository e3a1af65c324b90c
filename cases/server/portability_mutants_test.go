package server_test

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/reports"
)

// defining replaces the list of tools with definitions that the reference would not register.
func defining(definitions ...string) func(string, string) string {
	return editResult("tools/list", func(result doc) {
		result["tools"] = jsontext.Value("[" + strings.Join(definitions, ",") + "]")
	})
}

func toolTaking(name, keywords string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object",%s}}`, name, keywords)
}

func toolAnnotated(name, annotations string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"annotations":{%s}}`, name, annotations)
}

func unportable(name, fault, says string, definitions ...string) mutant {
	return mutant{Case: "portability/" + name, Fault: fault, Says: says, Warns: true, Out: defining(definitions...)}
}

func (m mutant) withRules(table string) mutant {
	m.Options = againstHosts(table)
	return m
}

func toolsWithBareArrays(count int) (definitions []string) {
	for i := range count {
		definitions = append(definitions,
			toolTaking(fmt.Sprintf("tool_%03d", i), `"properties":{"a":{"type":"array"},"b":{"type":"array"}}`))
	}
	return definitions
}

var (
	portableTools = mutant{Fault: "none, with definitions that only look unportable", Out: defining(
		toolTaking("find-note", `"$schema":"http://json-schema.org/draft-07/schema#","required":["type"],
			"definitions":{"a/b":{"type":"array","items":true}},"properties":{"type":{"enum":["array"]},
			"anyOf":{"anyOf":[{"$ref":"#/definitions/a~1b"},{"properties":{"$top":true}}]},
			"items":{"default":{"type":"array","$ref":"#/no"}},"pair":{"type":"array","prefixItems":[{}],"items":{}}}`),
		toolAnnotated("find_note", `"readOnlyHint":true,"destructiveHint":true,"vendorHint":"yes"`),
		toolAnnotated("delete_preview", `"readOnlyHint":true`))}
	closedTool = mutant{Fault: "none, with a tool for strict modes",
		Out: defining(toolTaking("find", `"properties":{"a":{}},"required":["a"],"additionalProperties":false`))}
	hugeSchema = mutant{Fault: "none, with a schema too large to judge",
		// Built on demand, or each of the thousands of mutants would pay for it at its start.
		Out: editResult("tools/list", func(result doc) {
			result["tools"] = jsontext.Value("[" + toolTaking("find", `"title":"`+strings.Repeat("x", 1<<20)+`"`) + "]")
		})}
	manyBareArrays = mutant{Fault: "300 tools with bare arrays", Out: defining(toolsWithBareArrays(300)...)}
)

var _ = register(
	portableTools, closedTool, hugeSchema, manyBareArrays,
	unportable("array-items", "a bare array",
		`in "find", inputSchema/properties/tags is an array without items: the whole model request fails (OpenAI API; VS Code)`,
		toolTaking("find", `"properties":{"tags":{"type":"array"}}`)),
	unportable("array-items", "more places than a result lists", "the first of 2 places", toolsWithBareArrays(11)...),
	unportable("root-combinator", "anyOf", "inputSchema/anyOf stands at the root: the whole model request fails (Claude API",
		toolTaking("find", `"anyOf":[{"required":["a"]},{"required":["b"]}]`)),
	mutant{Case: "portability/root-combinator", Fault: "a real tool with the name of the fixture", Warns: true,
		Says: "inputSchema/allOf stands at the root", Bare: true, Server: offering("", protocol.Tool{
			Name: "json_schema_2020_12_tool", InputSchema: jsontext.Value(`{"type":"object","allOf":[{}]}`)})},
	unportable("root-type", "an empty schema", `in "now", inputSchema lacks "type": "object": the whole model request fails`,
		`{"name":"now","inputSchema":{}}`),
	unportable("property-names", "a dollar sign", "inputSchema/properties/$top has a name that does not match",
		toolTaking("find", `"properties":{"$top":{}}`)),
	unportable("tuples", "a pair", "the tool is dropped (Claude Code; Codex)",
		toolTaking("find", `"properties":{"at":{"type":"array","items":[{},{}]}}`)),
	unportable("meta-schema", "required on the property", "at '/properties/a/required': got boolean, want array",
		toolTaking("find", `"properties":{"a":{"type":"string","required":true}}`)),
	unportable("dangling-ref", "in the input", `inputSchema/properties/a/$ref is "#/$defs/Filter", which leads to nothing`,
		toolTaking("find", `"properties":{"a":{"$ref":"#/$defs/Filter"}}`)),
	unportable("dangling-ref", "in the output", "all tools of the server are lost",
		`{"name":"find","inputSchema":{"type":"object"},"outputSchema":{"type":"object","$ref":"#/$defs/Note"}}`),
	unportable("boolean-schemas", "true", "all tools of the server are lost (Gemini CLI; OpenCode",
		toolTaking("find", `"properties":{"a":true}`)),
	unportable("annotation-types", "a string", "annotations/readOnlyHint has the type string, not boolean",
		toolAnnotated("find", `"readOnlyHint":"yes"`)),
	unportable("name-collisions", "a dot and an underscore", `in "notes_find", the name collides with "notes.find"`,
		toolAnnotated("notes.find", ""), toolAnnotated("notes_find", "")),
	mutant{Case: "portability/later-pages", Fault: "six pages", Warns: true, Bare: true, Server: crowdOfTools,
		Says: `in "tool_100", the definition is not on the first page of tools/list: the tool is dropped (Gemini CLI)`},
	unportable("hints", "a read-only deletion", `in "delete_note", annotations/readOnlyHint is true, but the name says "delete"`,
		toolAnnotated("delete_note", `"readOnlyHint":true`)),
	unportable("hints", "a harmless deletion", "annotations/destructiveHint is false",
		toolAnnotated("delete_note", `"destructiveHint":false`)),
	unportable("hints", "both, for a directory", "a directory refuses the listing (Claude directory)",
		toolAnnotated("find", `"readOnlyHint":true,"destructiveHint":true`)).withRules("Claude directory: on"),
	unportable("required-names", "a misspelt name", `inputSchema/required/0 is "b", which is not among the properties`,
		toolTaking("find", `"properties":{"a":{}},"required":["b"]`)).withRules("VS Code: on"),
	unportable("schema-subset", "a tree", "inputSchema is recursive: the whole model request fails (Gemini API)",
		toolTaking("find", `"properties":{"child":{"$ref":"#"}}`)).withRules("Gemini API: on"),
)

var _ = func() bool {
	for name := range strings.FieldsSeq(`array-items root-combinator root-type property-names tuples meta-schema
		dangling-ref boolean-schemas annotation-types name-collisions later-pages hints`) {
		spare(variant{"what only looks like a fault, in portability/" + name, portableTools, "portability/" + name,
			reports.Pass, "no fault in"})
	}
	return spare(
		variant{"all its required names, in portability/required-names", portableTools.withRules("VS Code: on"),
			"portability/required-names", reports.Pass, "no fault in 3 tools"},
		variant{"a closed object, in portability/schema-subset", closedTool.withRules("OpenAI API in strict mode: on"),
			"portability/schema-subset", reports.Pass, "no fault in 1 tool"},
		variant{"a rule that is off, in portability/schema-subset", portableTools, "portability/schema-subset",
			reports.Skip, "--hosts"},
		variant{"a schema beyond portability/array-items", hugeSchema, "portability/array-items", reports.Skip, "too large"},
	)
}()

var _ = Describe("portability/array-items", Label(gate.Long), func() {
	It("names each of 300 offending tools", func(ctx SpecContext) {
		tested, err := harness.Run(ctx, harness.Options{Target: manyBareArrays.spec(wire.Stdio)},
			[]harness.Case{caseByID("portability/array-items")})
		Expect(err).NotTo(HaveOccurred())
		faults := strings.Join(tested.Results[0].Faults, "\n")
		for i := range 300 {
			Expect(faults).To(ContainSubstring(`"tool_%03d"`, i))
		}
	})
})
