package toolschema_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func TestToolSchema(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "toolschema")
}

func raw(text string) message.JSON { return message.JSON{Raw: []byte(text)} }

var _ = DescribeTable("Valid", func(schema string, revision message.Revision, broken bool) {
	Expect(toolschema.Broken(toolschema.Valid(raw(schema), revision))).To(Equal(broken))
},
	Entry("refuses an unknown type", `{"properties":{"a":{"type":"text"}}}`, message.V20260728, true),
	Entry("takes a lookahead", `{"$schema":"http://json-schema.org/draft-07/schema#","pattern":"^(?!x)"}`,
		message.V20260728, false),
	Entry("takes a lookahead by default", `{"pattern":"^(?!x)"}`, message.V20260728, false),
	Entry("takes a tuple in draft-07", `{"$schema":"http://json-schema.org/draft-07/schema#","items":[{}]}`,
		message.V20260728, false),
	Entry("refuses that tuple in the default dialect", `{"items":[{}]}`, message.V20251125, true),
	Entry("takes it where there is no default", `{"items":[{}]}`, message.V20250618, false),
	Entry("does not judge an unknown dialect", `{"$schema":"https://example.invalid/s","type":1}`,
		message.V20260728, false),
)

var _ = DescribeTable("Check gives no verdict", func(schema string) {
	Expect(toolschema.Check(raw(schema), raw(`"x"`))).To(MatchError(toolschema.ErrUndecided))
},
	Entry("on a reference to another document", `{"$ref":"other.json"}`),
	Entry("on a pattern of another dialect", `{"pattern":"(?P<name>y)"}`),
)

var _ = It("does not assert formats", func() {
	Expect(toolschema.Check(raw(`{"$schema":"http://json-schema.org/draft-07/schema#","format":"email"}`),
		raw(`"x"`))).To(Succeed())
})

var _ = DescribeTable("Arguments", func(property, wanted string) {
	schema := raw(
		`{"type":"object","$defs":{"n":{"type":"integer","minimum":7}},"required":["a"],"properties":{"b":{},"a":` +
			property + `}}`)
	arguments, ok := toolschema.Arguments(schema)
	Expect(ok).To(BeTrue())
	Expect(string(toolschema.Encode(arguments).Raw)).To(MatchJSON(`{"a":` + wanted + `}`))
},
	Entry("follows a reference", `{"$ref":"#/$defs/n"}`, `7`),
	Entry("keeps to a length", `{"type":"string","maxLength":3}`, `"con"`),
	Entry("takes an example", `{"type":"string","pattern":"^[0-9]$","examples":["4"]}`, `"4"`),
	Entry("fills an array", `{"type":"array","minItems":1,"items":{"enum":["x"]}}`, `["x"]`),
	Entry("takes the first alternative", `{"anyOf":[{"type":"boolean"},{"type":"null"}]}`, `false`),
	Entry("passes over null", `{"type":["null","integer"]}`, `1`),
	Entry("passes over a default that does not fit", `{"type":"integer","default":"x"}`, `1`),
	Entry("stays between open bounds", `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`, `0.5`),
	Entry("takes a multiple", `{"type":"integer","minimum":7,"multipleOf":5}`, `10`),
	Entry("makes elements differ", `{"type":"array","minItems":2,"uniqueItems":true,"items":{"type":"integer"}}`, `[1,2]`),
	Entry("joins allOf", `{"allOf":[{"required":["x"]},{"properties":{"x":{"type":"boolean"}}}]}`, `{"x":false}`),
)

var _ = DescribeTable("Arguments match the pattern", func(pattern string, least int) {
	schema := toolschema.Encode(message.Object{"required": []string{"a"},
		"properties": message.Object{"a": message.Object{"type": "string", "pattern": pattern, "minLength": least}}})
	arguments, ok := toolschema.Arguments(schema)
	Expect(ok).To(BeTrue())
	Expect(toolschema.Check(schema, toolschema.Encode(arguments))).To(Succeed())
},
	Entry(nil, `^[A-Z]{2,5}-\d+$`, 0),
	Entry(nil, `^[0-9a-f]{40}$`, 0),
	Entry(nil, `^[^/]+/[^/]+$`, 12),
	Entry(nil, `^v\d+(\.\d+){2}(-rc\d)?$`, 0),
	Entry(nil, `^(?=.*[A-Z])(?=.*\d).{8,}$`, 0),
	Entry(nil, `^(?!\.)[\u4e00-\u9fff]+$`, 3),
	Entry(nil, `^usr_`, 10),
)

var _ = It("gives up on a schema that requires itself", func() {
	_, ok := toolschema.Arguments(raw(`{"type":"object","required":["a"],"properties":{"a":{"$ref":"#/$defs/n"}},
		"$defs":{"n":{"type":"object","required":["a"],"properties":{"a":{"$ref":"#/$defs/n"}}}}}`))
	Expect(ok).To(BeFalse())
})

var _ = It("finds annotations in subschemas only", func() {
	found := toolschema.Annotations(raw(`{"default":{"x-mcp-header":"No"},"properties":{"x-mcp-header":{},
		"a":{"properties":{"b":{"x-mcp-header":"B"}}},"c":{"items":{"properties":{"d":{"x-mcp-header":"D"}}}}}}`))
	Expect(found).To(HaveExactElements(HaveField("Path", []string{"a", "b"}), HaveField("Path", BeEmpty())))
})
