package portable_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/portable"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func TestPortable(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "portable")
}

func tool(name, members string) message.JSON {
	return message.JSON{Raw: fmt.Appendf(nil, `{"name":%q,%s}`, name, members)}
}

func object(members string) string { return `"inputSchema":{"type":"object",` + members + `}` }
func with(property string) string  { return object(`"properties":{"a":` + property + `}`) }

func worded(review portable.Review) (texts []string) {
	for _, offender := range review.Offenders {
		for _, fault := range offender.Faults {
			texts = append(texts, fault.Text+": "+hosts.Cost(fault.Rules))
		}
	}
	return texts
}

func expectFaults(table hosts.Table, members string, want []string, checks ...hosts.Check) {
	GinkgoHelper()
	review := portable.Judge([]message.JSON{tool("t", members)}, 1, table, checks...)
	Expect(review.Unjudged).To(BeEmpty())
	var matchers []OmegaMatcher
	for _, text := range want {
		matchers = append(matchers, ContainSubstring(text))
	}
	Expect(worded(review)).To(HaveExactElements(matchers))
}

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`

// Each entry lists all the faults that the default rules find, so none is found twice.
var _ = DescribeTable("A definition",
	func(members string, want ...string) { expectFaults(hosts.Table{}, members, want, hosts.Checks()...) },
	Entry("as zod writes it", object(draft7+`"properties":{"a":{"type":"array","items":{"type":["string","null"]}},
		"b":{"$ref":"#/properties/a/items"},"c":{"anyOf":[{"not":{}},{"const":1}]}},"additionalProperties":false`)),
	Entry("as pydantic writes it", object(`"$defs":{"N":{"properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/N"}}}}},
		"properties":{"a":{"allOf":[{"$ref":"#/$defs/N"}],"default":null},"b":{"type":"array","items":{}}}`)),
	Entry("with nested booleans, as Go writes them", with(`{"type":["null","array"],"items":true,"properties":{"b":true}}`)),
	Entry("with properties named as keywords", object(`"properties":{"type":{"const":"array"},"items":{"type":"string"},
		"anyOf":{},"a":{"properties":{"$ref":{"type":"string"},"a b":{}}}}`)),
	Entry("with data that looks like a schema", with(`{"default":{"type":"array"},"const":{"$ref":"#/no"},
		"enum":[{"items":[]}],"examples":[{"type":"array"}],"x-ui":{"type":"array"}}`)),

	Entry("with a bare array", with(`{"type":"array"}`),
		"inputSchema/properties/a is an array without items: the whole model request fails (OpenAI API; VS Code)"),
	Entry("with one that has a property named items", with(`{"type":"array","properties":{"items":{}}}`), "without items"),
	Entry("with one in a property named default", object(`"properties":{"default":{"type":"array"}}`), "/default is an"),
	Entry("with one in a branch", with(`{"anyOf":[{},{"items":{"type":"array"}}]}`), "/a/anyOf/1/items is an array"),
	Entry("with one in a definition", object(`"$defs":{"a/b":{"type":"array"}}`),
		"/$defs/a~1b is an array without items: the whole model request fails (OpenAI API)"),
	Entry("with one that only a reference makes a schema",
		object(`"properties":{"a":{"$ref":"#/components/L"}},"components":{"L":{"type":"array"}}`), "/components/L is an"),
	Entry("with a nullable one", with(`{"type":["array","null"]}`), "fails (OpenAI API)"),
	Entry("with one in its output", object(`"title":""`)+`,"outputSchema":{"properties":{"a":{"type":"array"}}}`),
	Entry("with a type given twice", with(`{"type":"array","type":"string"}`)),
	Entry("with prefixItems alone", with(`{"type":"array","prefixItems":[{}]}`), "with prefixItems but without items"),
	Entry("with a closed tuple", with(`{"type":"array","prefixItems":[{}],"items":false}`), "fails (VS Code)"),
	Entry("with a portable tuple", with(`{"type":"array","prefixItems":[{}],"items":{}}`)),
	Entry("with an old tuple", with(`{"type":"array","items":[{}]}`),
		"/a/items is a list, the old spelling of a tuple: the whole model request fails (Claude API), and the tool is "+
			"dropped (Claude Code; Codex)"),
	Entry("with nested ones in draft-07", object(draft7+`"properties":{"a":{"items":[{"items":[{}]}]}}`),
		"dropped (Codex)", "dropped (Codex)"),
	Entry("with a tuple and another mistake", with(`{"items":[{}],"required":true}`), "tuple", "at '/properties/a/required'"),

	Entry("with combinators at the root", object(`"oneOf":[{}],"not":{},"if":{}`),
		"/oneOf stands at the root: the whole model request fails (Claude API; OpenAI API)", "fails (OpenAI API)"),
	Entry("without a root type", `"inputSchema":{}`, `lacks "type": "object"`),
	Entry("without a schema", `"title":""`, "inputSchema is missing"),
	Entry("with odd names", object(`"properties":{"$top":{},"":{},"a.b-c":{},"a\n":{},"`+strings.Repeat("n", 64)+`":{},"`+
		strings.Repeat("m", 65)+`":{}}`), "/$top has a name", "/properties/ has", "/a\n has", "mmm has"),
	Entry("with booleans", with(`true`)+`,"outputSchema":{"properties":{"b":false}}`,
		"lost (Gemini CLI; OpenCode; TypeScript SDK 1.x)", "outputSchema/properties/b is a boolean"),
	Entry("with a mistake in both dialects", object(`"required":null`),
		"fails (Claude API), and the tool is dropped (Claude Code; VS Code)"),
	Entry("in draft-04", object(`"$schema":"http://json-schema.org/draft-04/schema#","properties":{"a":{"minimum":0,
		"exclusiveMinimum":true}}`), "fails (Claude API), and the tool is dropped (VS Code)"),
	Entry("with mistyped annotations", with(`{}`)+`,"annotations":{"readOnlyHint":"yes","openWorldHint":null,"x":1}`,
		"readOnlyHint has the type string, not boolean: all tools of the server are lost (Codex; ", "lost (Gemini CLI; "),

	Entry("with references of every spelling", object(`"$id":"https://example.com/s/root","allowed":true,
		"$defs":{"a/b~c":{},"é f%":{"$anchor":"here"},"yes":true,"inner":{"$id":"inner","$defs":{"x":{}},"not":{"$ref":"#/$defs/x"}}},
		"properties":{"a":{"anyOf":[{"$ref":"#"},{"$ref":"#/$defs/a~1b~0c"},{"$ref":"#/%24defs/%C3%A9%20f%25"},
		{"$ref":"#/$defs/é f%"},{"$ref":"#here"},{"$ref":"#/$defs/yes"},{"$ref":"inner#/$defs/x"},{"$ref":"root#here"},
		{"$ref":"#/properties/a/anyOf/0"},{"$ref":"https://example.com/s/inner"},
		{"$ref":"http://json-schema.org/draft-07/schema#"}]}}`)),
	Entry("with a reference to nothing", with(`{"$ref":"#/$defs/F"}`),
		`inputSchema/properties/a/$ref is "#/$defs/F", which leads to nothing: the whole model request fails`),
	Entry("with definitions below the root", with(`{"$defs":{"F":{}},"not":{"$ref":"#/$defs/F"}}`), "leads to nothing"),
	Entry("with a pointer from an inner resource",
		object(`"$defs":{"F":{}},"properties":{"a":{"$id":"urn:a","not":{"$ref":"#/$defs/F"}}}`), "leads to nothing"),
	Entry("with an anchor in data", with(`{"$ref":"#x","default":{"$anchor":"x"}}`), "leads to nothing"),
	Entry("with a reference to text", with(`{"$ref":"#/type"}`), "not a schema"),
	Entry("with a reference to a file", with(`{"$ref":"common.json#/a"}`), "outside the schema"),
	Entry("with an output that refers to the input's definitions",
		object(`"$defs":{"F":{}}`)+`,"outputSchema":{"properties":{"a":{"$ref":"#/$defs/F"}}}`, "server are lost"),
	Entry("with an unused output definition", with(`{}`)+`,"outputSchema":{"$defs":{"a":{"$ref":"#/no"}}}`),
)

var _ = DescribeTable("A rule that the user turns on",
	func(check hosts.Check, members string, want ...string) {
		path := filepath.Join(GinkgoT().TempDir(), "hosts.yaml")
		Expect(os.WriteFile(path, fmt.Appendf(nil, "Ours: {rules: {%s: {consequence: dropped, keywords: const}}}", check),
			0o600)).To(Succeed())
		table, err := hosts.Load(path)
		Expect(err).NotTo(HaveOccurred())
		expectFaults(table, members, want, check)
		expectFaults(hosts.Table{}, members, nil, check)
	},
	Entry(nil, hosts.Keywords, object(`"properties":{"const":{},"a":{"const":1}}`), "/a/const is an unsupported"),
	Entry(nil, hosts.TypeLists, with(`{"type":["string","null"]}`), "/a/type is a list"),
	Entry(nil, hosts.OpenObjects, with(`{"type":"object","additionalProperties":false}`), "inputSchema is an object"),
	Entry(nil, hosts.OptionalProperties, object(`"properties":{"a":{},"b":{}},"required":["a"]`), "/b is not required"),
	Entry(nil, hosts.UndefinedRequired, object(`"properties":{"a":{}},"required":["a","b"],"not":{"required":["c"]}`),
		`/required/1 is "b"`),
	Entry(nil, hosts.RecursiveRefs, object(`"$defs":{"N":{"items":{"$ref":"#/$defs/N"}},"S":{}},
		"anyOf":[{"$ref":"#/$defs/N"},{"$ref":"#/$defs/S"},{"$ref":"#/$defs/S"}]`), "/$defs/N is recursive"),
	Entry(nil, hosts.ReadOnlyAndDestructive, `"annotations":{"readOnlyHint":true,"destructiveHint":true}`, "both true"),
)

var long = strings.Repeat("x", 31)

var _ = DescribeTable("Two names",
	func(a, b, want string) {
		review := portable.Judge([]message.JSON{tool(a, with("{}")), tool(b, with("{}"))}, 2, hosts.Table{}, hosts.Checks()...)
		Expect(strings.Join(worded(review), "")).To(MatchRegexp(want))
	},
	Entry("that differ in a dot", "a.b", "a_b", `with "a.b".*dropped \(Claude Code, [^;]*; OpenCode, .*VS Code`),
	Entry("that differ in a slash", "a/b", "a_b", "Gemini CLI"),
	Entry("that differ in the middle", long+"a"+long, long+"b"+long, `dropped \(Gemini CLI, which keeps the last\)$`),
	Entry("that differ at the end", long+long+"a", long+long+"b", `cut it: the model sees an altered tool \(VS Code`),
	Entry("that differ in a hyphen", "a-b", "a_b", "^$"),
	Entry("that are one", "a", "a", "^$"),
)

var _ = Describe("A list", func() {
	judge := func(tools ...message.JSON) portable.Review {
		return portable.Judge(tools, len(tools), hosts.Table{}, hosts.ArrayWithoutItems, hosts.DanglingInputRefs,
			hosts.DanglingOutputRefs)
	}

	It("has its worst offender first", func() {
		Expect(judge(tool("a", `"outputSchema":{"$ref":"#/no"}`), tool("b", with(`{"type":"array"}`))).Offenders).
			To(HaveExactElements(HaveField("Name", "b"), HaveField("Name", "a")))
	})

	It("is walked once where references double at each step", func() {
		var definitions strings.Builder
		for i := range 10_000 {
			fmt.Fprintf(&definitions, `"%d":{"anyOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
		}
		Expect(worded(judge(tool("t", object(`"$ref":"#/$defs/0","$defs":{`+definitions.String()+`"10000":{"type":"array"}}`))))).
			To(ConsistOf(HavePrefix("inputSchema/$defs/10000 is an array")))
	})

	It("keeps both ends of a deep place, and counts what it does not word", func() {
		const depth = 5000
		review := judge(tool("t", with(strings.Repeat(`{"type":"array","not":`, depth)+"{}"+strings.Repeat("}", depth))),
			tool("u", with(strings.Repeat(`{"not":`, depth)+`{"$ref":"#/no"}`+strings.Repeat("}", depth))))
		Expect(review.Offenders[0]).To(And(HaveField("Count", depth), HaveField("Faults", HaveLen(portable.MaxWorded))))
		Expect(review.Offenders[1].Faults[0].Text).
			To(MatchRegexp(`^inputSchema/properties/a(/not){1,20}/…(/not){1,20}/\$ref is`))
	})

	It("gives no verdict on a schema beyond its bounds", func() {
		Expect(judge(tool("large", with(`{"title":"`+strings.Repeat("x", 1<<20)+`"}`)),
			tool("ids", with(strings.Repeat(`{"$id":"a/","not":`, 600)+"{}"+strings.Repeat("}", 600)))).Unjudged).
			To(HaveExactElements("large", "ids"))
	})
})
