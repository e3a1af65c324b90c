package toolschema_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// list joins pieces with commas. Each has its number for %[1]d, and the next for %[2]d.
func list(count int, piece string) string {
	pieces := make([]string, count)
	for i := range pieces {
		pieces[i] = strings.NewReplacer("%[1]d", fmt.Sprint(i), "%[2]d", fmt.Sprint(i+1)).Replace(piece)
	}
	return strings.Join(pieces, ",")
}

func nested(depth int, open, core, end string) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(end, depth)
}

// doubling gives definitions of which the first applies the last 2^levels times.
func doubling(levels int, keyword, last string) string {
	return list(levels, `"d%[1]d":{"`+keyword+`":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]}`) +
		fmt.Sprintf(`,"d%d":%s`, levels, last)
}

func fanOut(keyword, last string) string {
	return `{"$ref":"#/$defs/d0","$defs":{` + doubling(40, keyword, last) + `}}`
}

// trees gives all the ways to nest so many arrays, which the library hashes alike.
func trees(arrays int) []string {
	if arrays == 1 {
		return []string{"[]"}
	}
	var all []string
	for first := 1; first < arrays; first++ {
		rests := trees(arrays - first)
		for _, head := range trees(first) {
			for _, rest := range rests {
				all = append(all, strings.Replace("["+head+","+rest[1:], ",]", "]", 1))
			}
		}
	}
	return all
}

// endsWithin checks the memory that some work takes, kept or not, and that none of it goes on afterwards.
func endsWithin(mebibytes int, work func()) {
	GinkgoHelper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	stacks := make([]byte, 1<<20)
	Expect(strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "jsonschema/v6")).To(BeZero(),
		"frames still running")
	Expect((after.TotalAlloc-before.TotalAlloc)>>20).To(BeNumerically("<", mebibytes), "MiB allocated")
}

type input struct{ name, schema, value string }

func costly() []input {
	long := `"` + strings.Repeat("a", 100_000) + `"`
	return []input{
		{"allOf that doubles", fanOut("allOf", `{}`), `1`},
		{"anyOf that doubles and fails", fanOut("anyOf", `false`), `1`},
		{"oneOf that doubles", fanOut("oneOf", `{"type":"string"}`), `1`},
		{"doubling under not", `{"not":{"$ref":"#/$defs/d0"},"$defs":{` + doubling(40, "anyOf", "false") + `}}`, `1`},
		{"doubling over names",
			`{"propertyNames":{"$ref":"#/$defs/d0"},"$defs":{` + doubling(40, "allOf", "{}") + `}}`, `{"a":1}`},
		{"doubling with the value", `{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, nested(40, "[", "", "]")},
		{"doubling behind a dynamic anchor", `{"$ref":"inner","$defs":{"a/ ~%":{"$dynamicAnchor":"x","$ref":"#/$defs/d0"},
			"inner":{"$id":"inner","$dynamicRef":"#x","$defs":{"x":{"$dynamicAnchor":"x"}}},` +
			doubling(40, "allOf", "{}") + `}}`, `1`},
		{"an enum many times", fanOut("anyOf", `{"enum":[`+list(2000, "%[1]d")+`]}`), `-1`},
		{"uniqueItems many times", fanOut("allOf", `{"uniqueItems":true}`), `[` + list(2000, "%[1]d") + `]`},
		{"a property many times", fanOut("allOf", `{"properties":{"a":{"enum":[`+list(2000, "%[1]d")+`]}}}`), `{"a":-1}`},
		{"required many times", fanOut("allOf", `{"required":[`+list(2000, `"%[1]d"`)+`]}`), `{}`},
		{"unevaluatedItems many times",
			`{"unevaluatedItems":false,` + fanOut("allOf", `{}`)[1:], `[` + list(5000, "0") + `]`},
		{"cycles at the end of a long chain",
			`{"$ref":"#/$defs/d0","$defs":{` + list(1000, `"d%[1]d":{"$ref":"#/$defs/d%[2]d"}`) +
				`,"d1000":{"allOf":[` + list(1000, `{"$ref":"#"}`) + `]}}}`, `1`},
		{"a chain at every level", `{"$ref":"#/$defs/d0","$defs":{` + list(50, `"d%[1]d":{"$ref":"#/$defs/d%[2]d"}`) +
			`,"d50":{"items":{"$ref":"#"}}}}`, nested(9000, "[", "", "]")},
		{"many deep errors", `{"type":"array","items":{"$ref":"#"}}`, nested(500, "[", list(100_000, "1"), "]")},
		{"huge numbers in the value", `{"items":{"type":"integer"}}`, `[` + list(1000, "1e999999") + `]`},
		{"huge numbers in the schema", `{"allOf":[` + list(1000, `{"minimum":1e-999999}`) + `]}`, `1`},
		{"a wide pattern", `{"pattern":"` + strings.Repeat("a{1,1000}", 20) + `[bc]"}`, long},
		{"many patterns that backtrack", `{"allOf":[` + list(1000, `{"pattern":"^(a|aa|%[1]d)+$"}`) + `]}`,
			`"` + strings.Repeat("a", 100) + `!"`},
		{"many patterns that fill their stacks",
			`{"allOf":[` + list(1000, `{"pattern":"^(?:a|b%[1]d)*$"}`) + `]}`, long},
		{"a long pattern", `{"pattern":"` + strings.Repeat("a{1000}", 50_000) + `"}`, `""`},
		{"patterns that fold case", `{"pattern":"(?i)` + strings.Repeat(`[B-\\x{1e942}]`, 5000) + `"}`, `""`},
		{"very many subschemas", `{"allOf":[` + list(200_000, `{}`) + `]}`, `1`},
		{"a deep schema", nested(9000, `{"not":`, `{}`, `}`), `1`},
		{"long paths", `{"properties":{` + long + `:{"allOf":[` + list(10_000, `{}`) + `]}}}`, `1`},
		{"many resources", `{"$defs":{` + list(30_000, `"%[1]d":{"$id":"%[1]d"}`) + `}}`, `1`},
		{"many references to unknown places",
			`{"allOf":[` + list(8000, `{"$ref":"#/x/%[1]d"}`) + `],"x":[` + list(8000, `{}`) + `]}`, `1`},
	}
}

func large() []input {
	const row = `{"type":"object","required":["id","name"],"additionalProperties":false,"properties":{
		"id":{"type":"integer","minimum":0},"name":{"type":"string","pattern":"^.{1,1000}$"},"kind":{"enum":["a","b"]},
		"tags":{"type":"array","uniqueItems":true,"items":{"type":"string"}},"note":{"anyOf":[{"type":"string"},{"type":"null"}]}}}`
	const value = `{"id":%[1]d,"name":"row %[1]d","kind":"b","tags":["x","y"],"note":null}`
	return []input{
		{"a small tool", row, list(1, value)},
		{"1 MiB of rows", `{"items":` + row + `}`, `[` + list(14_000, value) + `]`},
		{"1 MiB of numbers", `{"items":{"type":"number"}}`, `[` + list(500_000, "1") + `]`},
		{"1 MiB of unique numbers", `{"uniqueItems":true,"items":{"type":"integer"}}`, `[` + list(150_000, "%[1]d") + `]`},
		{"1 MiB of text",
			`{"pattern":"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$"}`, `"` + strings.Repeat("abcd", 250_000) + `"`},
		{"1 MiB of dates", `{"items":{"pattern":"^(?:(?:\\d\\d[2468][048]|\\d\\d[13579][26]|\\d\\d0[48])-02-29|\\d{4}-(?:` +
			`(?:0[13578]|1[02])-(?:0[1-9]|[12]\\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\\d|30)|02-(?:0[1-9]|1\\d|2[0-8])))` +
			`T(?:[01]\\d|2[0-3]):[0-5]\\d(?::[0-5]\\d(?:\\.\\d+)?)?Z$"}}`,
			`[` + list(45_000, `"2026-01-02T03:04:05Z"`) + `]`},
		{"200 patterns", `{"allOf":[` + list(200, `{"pattern":"^[A-Za-z0-9-]+(%[1]d)?$"}`) + `]}`, `"A"`},
		{"rows of twenty kinds",
			`{"items":{"oneOf":[` + list(20, `{"properties":{"kind":{"const":"k%[1]d"},"id":{"type":"integer"}}}`) + `]}}`,
			`[` + list(19_000, `{"kind":"k7","id":%[1]d,"text":"some words of text"}`) + `]`},
		{"a deep tree", `{"anyOf":[{"type":"null"},{"type":"array","items":{"$ref":"#"}}]}`, nested(500, "[", "null", "]")},
		{"a long enum", `{"enum":[` + list(80_000, `"v%[1]d"`) + `]}`, `"v79999"`},
		{"10,000 properties",
			`{"properties":{` + list(10_000, `"p%[1]d":{"type":"string","description":"`+strings.Repeat("d", 50)+`"}`) +
				`}}`, `{"p1":""}`},
		{"500 definitions",
			`{"properties":{` + list(500, `"p%[1]d":{"$ref":"#/$defs/d%[1]d"}`) + `},"$defs":{` + list(500,
				`"d%[1]d":`+row) + `}}`, `{}`},
		{"the limits of a float", `{"maximum":1.7976931348623157e308,"minimum":5e-324}`, `1e300`},
	}
}

// sample thins the inputs out under -short.
func sample(all []input) (some []input) {
	for i, in := range all {
		if !testing.Short() || i%6 == 0 {
			some = append(some, in)
		}
	}
	return some
}

var _ = Describe("The work on a schema", func() {
	for _, in := range sample(costly()) {
		It("ends without a verdict for "+in.name, func() {
			endsWithin(512, func() {
				Expect(toolschema.Check(raw(in.schema), raw(in.value))).To(MatchError(toolschema.ErrUndecided))
			})
		})
	}

	for _, in := range sample(large()) {
		It("gives a verdict for "+in.name, func() {
			Expect(toolschema.Valid(raw(in.schema), message.V20260728)).To(Succeed())
			Expect(toolschema.Check(raw(in.schema), raw(in.value))).To(Succeed())
		})
	}

	It("names the first of many flaws in a large result", func() {
		schema := raw(`{"items":{"enum":[` + list(250, `"v%[1]d"`) + `]}}`)
		Expect(toolschema.Check(schema, raw(`[`+list(100_000, `"w"`)+`]`))).
			To(MatchError(HavePrefix("at '/0': value must be")))
	})

	It("finds the flaw that each of many rows has", func() {
		schema := raw(`{"items":{"required":["id"],"properties":{` + list(10,
			`"%[1]d":{"type":"integer","minimum":0}`) + `}}}`)
		value := raw(`[` + list(16_000, `{`+list(10, `"%[1]d":1`)+`}`) + `]`)
		Expect(toolschema.Check(schema, value)).To(MatchError("at '/0': missing property 'id'"))
	})

	It("finds a duplicate among items that hash alike", func() {
		items := trees(11)
		value := raw(`[` + strings.Join(items, ",") + "," + items[5] + `]`)
		endsWithin(64, func() {
			Expect(toolschema.Check(raw(`{"uniqueItems":true}`), value)).To(MatchError(ContainSubstring("5 and 16,796")))
		})
	})

	DescribeTable("is not begun if its dialect would take too much to check", func(schema string) {
		endsWithin(128, func() {
			Expect(toolschema.Valid(raw(schema), message.V20250618)).To(MatchError(toolschema.ErrUndecided))
		})
	},
		Entry("for errors", `{"allOf":[`+list(300_000, "1")+`]}`),
		Entry("for depth", nested(9000, `{"not":`, `1`, `}`)),
		Entry("for numbers", `{"allOf":[`+list(1000, `{"minLength":1e999999}`)+`]}`),
		Entry("for an enum that hashes alike", `{"enum":[`+strings.Join(trees(11), ",")+`]}`),
	)

	It("does not compile patterns to check a dialect", func() {
		schema := `{"allOf":[` + list(100, `{"pattern":"`+strings.Repeat("a{1000}", 500)+`"}`) + `]}`
		endsWithin(32, func() { Expect(toolschema.Valid(raw(schema), message.V20250618)).To(Succeed()) })
	})

	DescribeTable("compiles at little cost",
		func(pattern string) {
			schema := toolschema.Encode(message.Object{"pattern": "^" + pattern + "$"})
			endsWithin(256, func() { Expect(toolschema.Check(schema, raw(`"!"`))).NotTo(Succeed()) })
		},
		Entry("large counts", strings.Repeat("a{1000}", 500)),
		Entry("the largest count", "a{2147483647}"),
		Entry("nested counts", nested(400, "(?:", "ab", "){1000}")),
		Entry("nested groups", nested(1000, "(a|", "b", ")")),
		Entry("many classes", strings.Repeat(`\p{L}?`, 600)+"a"),
	)

	It("takes one budget for all the arguments that are tried", func() {
		schema := raw(`{"type":"object","properties":{` + list(16, `"p%[1]d":{}`) + `},` + fanOut("allOf", `{}`)[1:])
		endsWithin(64, func() {
			_, ok := toolschema.Arguments(schema)
			Expect(ok).To(BeFalse())
		})
	})

	It("does not copy a large default without end", func() {
		schema := raw(`{"type":"object","required":["a"],"properties":{"a":{"type":"array","minItems":400,
			"items":{"default":"` + strings.Repeat("a", 500_000) + `"}}}}`)
		endsWithin(64, func() {
			_, ok := toolschema.Arguments(schema)
			Expect(ok).To(BeFalse())
		})
	})

	It("visits a keyword that is given twice only once", func() {
		Expect(toolschema.Annotations(raw(nested(12, `{"not":0,"not":`, `{"x-mcp-header":"A"}`, `}`)))).To(HaveLen(1))
	})
})

func BenchmarkLarge(b *testing.B) {
	for _, in := range large() {
		b.Run("Valid/"+in.name, func(b *testing.B) {
			for b.Loop() {
				if err := toolschema.Valid(raw(in.schema), message.V20260728); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("Check/"+in.name, func(b *testing.B) {
			for b.Loop() {
				if err := toolschema.Check(raw(in.schema), raw(in.value)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
