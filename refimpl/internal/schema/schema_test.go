package schema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func TestSchema(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "schema")
}

func run(values limits.Values, schema, instance string) error {
	compiled, err := Compile(jsontext.Value(schema), values)
	if err != nil {
		return err
	}
	return compiled.Validate(jsontext.Value(instance))
}

func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func nest(open, core, end string, n int) string {
	return strings.Repeat(open, n) + core + strings.Repeat(end, n)
}

// chain links n definitions; link is a format for the next one's reference.
func chain(n int, link string) string {
	var defs strings.Builder
	for i := 1; i < n; i++ {
		fmt.Fprintf(&defs, `"d%d":%s,`, i, fmt.Sprintf(link, fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d1","$defs":{%s"d%d":true}}`, &defs, n)
}

func manyPatterns(n int) string {
	subschemas := make([]string, n)
	for i := range subschemas {
		subschemas[i] = fmt.Sprintf(`{"pattern":"%s%d"}`, strings.Repeat("a{1000}", 4), i)
	}
	return `{"anyOf":[` + strings.Join(subschemas, ",") + `]}`
}

var _ = Describe("Schema", func() {
	defaults := limits.Values{}
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`

	DescribeTable("tells valid from invalid", func(schema, valid, invalid string) {
		Expect(run(defaults, schema, valid)).To(Succeed())
		Expect(run(defaults, schema, invalid)).NotTo(Succeed())
	},
		Entry(nil, `{"required":["a"],"properties":{"a":{"type":"integer"}}}`, `{"a":1.0}`, `{"a":1.5}`),
		Entry(nil, `{"prefixItems":[{"type":"string"}],"items":false}`, `["a"]`, `["a",1]`),
		Entry(nil, `{`+draft7+`,"items":[{"format":"email"}],"additionalItems":false}`, `["a"]`, `["a",1]`),
		Entry(nil, `{"allOf":[{"properties":{"a":true}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"b":1}`),
		Entry(nil, `{"maximum":9007199254740992}`, `9007199254740992`, `9007199254740993`),
		Entry(nil, `{"multipleOf":0.01}`, `0.07`, `1e999999999`),
		Entry(nil, `{"uniqueItems":true}`, `[1,-1,"1"]`, `[{"a":1,"b":2},{"b":2.0,"a":1}]`),
		Entry(nil, `true`, `{"a":1}`, `{"a":1,"a":1}`),
		Entry(nil, `{"maxLength":1,"propertyNames":{"$ref":"#"}}`, `{"a":1}`, `{"ab":1}`),
		Entry(nil, `true`, `[]`, `[] 1`),
		Entry(nil, `{"pattern":"^(a+)+$"}`, `"aa"`, `"`+strings.Repeat("a", 200)+`!"`),
	)

	DescribeTable("counts a row exactly", func(row limits.ID, build func(n int) (schema, instance string)) {
		limit := defaults.Int(row)
		schema, instance := build(limit)
		Expect(run(defaults, schema, instance)).To(Succeed())
		schema, instance = build(limit + 1)
		Expect(run(defaults, schema, instance)).To(MatchError(ContainSubstring(string(row))))
		Expect(run(defaults.WithInt(row, limit+1), schema, instance)).To(Succeed())
	},
		Entry("depth of a schema", limits.SchemaMaxDepth,
			func(n int) (string, string) { return nest(`{"items":`, `{}`, `}`, n-1), `1` }),
		Entry("depth of an instance", limits.SchemaMaxDepth,
			func(n int) (string, string) { return `{"items":{"$ref":"#"}}`, nest(`[`, ``, `]`, n) }),
		Entry("subschemas", limits.SchemaMaxSubschemas,
			func(n int) (string, string) { return `{"anyOf":` + list(`true`, n-1) + `}`, `1` }),
		Entry("hops", limits.SchemaMaxRefHops, func(n int) (string, string) { return chain(n, "%s"), `1` }),
		Entry("budget", limits.SchemaEvalBudget,
			func(n int) (string, string) { return `{"items":{"type":"integer"}}`, list(`0`, n-1) }),
		Entry("pattern bytes", limits.SchemaMaxPatternBytes,
			func(n int) (string, string) { return `{"pattern":"[` + strings.Repeat("a", n-2) + `]"}`, `1` }),
		Entry("regex states", limits.SchemaMaxRegexStates, func(n int) (string, string) {
			return fmt.Sprintf(`{"pattern":"%sb{%d}"}`, strings.Repeat("a{1000}", (n-2)/1000), (n-2)%1000), `1`
		}),
	)

	It("charges for tracking unevaluated items", func() {
		const schema = `{"unevaluatedItems":true}`
		Expect(run(defaults.WithInt(limits.SchemaEvalBudget, 131), schema, list(`0`, 128))).To(Succeed())
		Expect(run(defaults.WithInt(limits.SchemaEvalBudget, 130), schema, list(`0`, 128))).NotTo(Succeed())
	})

	DescribeTable("ends a bomb", func(schema, instance, reason string) {
		Expect(run(defaults, schema, instance)).To(MatchError(ContainSubstring(reason)))
	},
		Entry("cycle", `{"$ref":"#"}`, `1`, "max_ref_hops"),
		Entry("cycle under not", `{"not":{"$ref":"#"}}`, `1`, "max_ref_hops"),
		Entry("combinators", chain(60, `{"allOf":[%[1]s,%[1]s]}`), `1`, "eval_budget"),
		Entry("under not", strings.Replace(chain(60, `{"allOf":[%[1]s,%[1]s]}`), `"$ref":"#/$defs/d1"`,
			`"not":{"$ref":"#/$defs/d1"}`, 1), `1`, "eval_budget"),
		Entry("behind a dynamic anchor",
			`{"$ref":"inner","$defs":{"a b":{"$dynamicAnchor":"x","items":true},"inner":{"$id":"inner","$dynamicRef":"#x","$defs":{"x":{"$dynamicAnchor":"x"}}}}}`,
			list(`0`, 100000), "eval_budget"),
		Entry("long text for a large pattern", `{"pattern":"[ab]{1000}c"}`, `"`+strings.Repeat("a", 1<<20)+`"`,
			"eval_budget"),
		Entry("many large patterns", manyPatterns(300), `1`, "too large together"),
		Entry("an enum of arrays", `{"enum":`+list(`[1]`, 2000)+`}`, `1`, "too many arrays"),
		Entry("many cycles, deep in an instance", `{"items":{"$ref":"#"},"anyOf":`+list(`{"$ref":"#"}`, 4000)+`}`,
			nest(`[`, ``, `]`, 30), "max_ref_hops"),
		Entry("in an unknown keyword", `{"$ref":"#/hidden","hidden":{}}`, `1`, "does not point at a subschema"),
		Entry("in a keyword of the wrong shape", `{"$ref":"#/items/0","items":{"0":{"anyOf":`+list(`true`, 5000)+`}}}`,
			`1`, "max_subschemas"),
	)

	It("loads nothing", func() {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		DeferCleanup(server.Close)
		file := filepath.Join(GinkgoT().TempDir(), "schema.json")
		Expect(os.WriteFile(file, []byte(`{}`), 0o600)).To(Succeed())
		for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
			for _, keyword := range []string{"$ref", "$schema"} {
				Expect(run(defaults, fmt.Sprintf(`{%q:%q}`, keyword, url), `1`)).
					To(MatchError(HavePrefix("invalid schema")))
			}
		}
		Expect(requests.Load()).To(BeZero())
	})

	DescribeTable("reports one fault a line", func(faults, lines int) {
		err := run(defaults, `{"items":{"pattern":"^a\n"}}`, list(`"b\n`+strings.Repeat("c", 1000)+`"`, faults))
		Expect(strings.Split(err.Error(), "\n")).To(And(HaveLen(lines), HaveEach(MatchRegexp(`^at "/\d+": .{1,300}$`))))
	}, Entry(nil, 31, 31), Entry(nil, 32, 32), Entry(nil, 33, 32))

	It("gives each concurrent validation its own budget", func() {
		compiled, err := Compile(jsontext.Value(`{"items":{"pattern":"a"}}`),
			defaults.WithInt(limits.SchemaEvalBudget, 1001))
		Expect(err).NotTo(HaveOccurred())
		var group sync.WaitGroup
		for range 16 {
			group.Go(func() {
				defer GinkgoRecover()
				Expect(compiled.Validate(jsontext.Value(list(`"a"`, 1001)))).NotTo(Succeed())
				Expect(compiled.Validate(jsontext.Value(list(`"a"`, 1000)))).To(Succeed())
			})
		}
		group.Wait()
	})
})
