package survey

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Definition is one unusual tool.
type Definition struct {
	// What follows "a tool with".
	What string
	// Member, which is inputSchema by default, has the JSON text Value.
	Member, Value string
	// ValidSince is the first revision that allows it, or Never.
	ValidSince message.Revision
	// Good are arguments that its schema takes, and Bad some that it refuses.
	Good, Bad string

	// Check is the rule that it measures, Keyword one of that rule's, and Except a circumstance that may excuse it.
	Check   hosts.Check
	Keyword string
	Except  hosts.Exception
}

// Never comes after every revision.
const Never message.Revision = "never"

func withProperties(properties string) string {
	return `{"type":"object","properties":{` + properties + `}}`
}

func atRoot(keyword string) Definition {
	branch := func(name string) string {
		return `{"properties":{"` + name + `":{"type":"string"}},"required":["` + name + `"]}`
	}
	return Definition{What: keyword + " at the root of its schema", Check: hosts.RootKeywords, Keyword: keyword,
		Value: `{"type":"object","` + keyword + `":[` + branch("a") + `,` + branch("b") + `]}`, Bad: `{}`,
		Good: map[bool]string{false: `{"a":"x"}`, true: `{"a":"x","b":"y"}`}[keyword == "allOf"]}
}

const tuple = `"pair":{"type":"array","items":[{"type":"string"},{"type":"integer"}]}`

// Definitions returns those that hosts are known to stumble over.
func Definitions() []Definition {
	return []Definition{
		{What: "an array without items", Check: hosts.ArrayWithoutItems, Value: withProperties(`"tags":{"type":"array"}`),
			Good: `{"tags":[1]}`},
		{What: "an array whose items are false", Check: hosts.ArrayWithoutItems, Except: hosts.WithFalseItems,
			Value: withProperties(`"tags":{"type":"array","items":false}`), Good: `{"tags":[]}`},
		{What: "a list in items, which 2020-12 does not allow", Check: hosts.TupleItems, ValidSince: Never,
			Value: withProperties(tuple)},
		{What: "a tuple of draft-07", Check: hosts.TupleItems, Except: hosts.InOtherDialect, Good: `{"pair":["a",1]}`,
			Value: `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{` + tuple + `}}`},
		atRoot("anyOf"), atRoot("oneOf"), atRoot("allOf"),
		{What: "no type at the root of its schema", Check: hosts.RootType, ValidSince: Never,
			Value: `{"properties":{"a":{"type":"string"}}}`},
		{What: "an argument named filter[x]", Check: hosts.PropertyNames, Good: `{"filter[x]":"a"}`,
			Value: withProperties(`"filter[x]":{"type":"string"}`)},
		{What: "true as the schema of an argument", Check: hosts.BooleanInputProperties, ValidSince: message.V20260728,
			Value: withProperties(`"a":true`), Good: `{"a":1}`},
		{What: "true as the schema of an output property", Check: hosts.BooleanOutputProperties,
			ValidSince: message.V20260728, Member: "outputSchema", Value: withProperties(`"a":true`)},
		{What: "a boolean for required", Check: hosts.Invalid2020, ValidSince: Never,
			Value: withProperties(`"a":{"type":"string","required":true}`)},
		{What: "a string for minLength", Check: hosts.Invalid2020, ValidSince: Never,
			Value: withProperties(`"a":{"type":"string","minLength":"1"}`)},
		{What: "a $ref to nothing in its input schema", Check: hosts.DanglingInputRefs, ValidSince: Never,
			Value: withProperties(`"a":{"$ref":"#/$defs/gone"}`)},
		{What: "a $ref to nothing in its output schema", Check: hosts.DanglingOutputRefs, ValidSince: Never,
			Member: "outputSchema", Value: withProperties(`"a":{"$ref":"#/$defs/gone"}`)},
		{What: "a $ref to nothing in an unused definition", Check: hosts.DanglingOutputRefs, Except: hosts.InUnused,
			ValidSince: Never, Member: "outputSchema", Value: `{"type":"object","$defs":{"a":{"$ref":"#/$defs/gone"}}}`},
		{What: `"yes" as its readOnlyHint`, Check: hosts.AnnotationTypes, ValidSince: Never, Member: "annotations",
			Value: `{"readOnlyHint":"yes"}`},
		{What: "null as its readOnlyHint", Check: hosts.AnnotationTypes, Except: hosts.WithNull, ValidSince: Never,
			Member: "annotations", Value: `{"readOnlyHint":null}`},
		{What: "a required name that is no property", Check: hosts.UndefinedRequired,
			Value: `{"type":"object","properties":{},"required":["a"]}`, Bad: `{}`},
		{What: "a list of types", Check: hosts.TypeLists, Value: withProperties(`"a":{"type":["string","integer"]}`),
			Good: `{"a":1}`},
		{What: "a recursive $ref", Check: hosts.RecursiveRefs, Good: `{"a":{"next":{}}}`,
			Value: `{"type":"object","properties":{"a":{"$ref":"#/$defs/node"}},` +
				`"$defs":{"node":` + withProperties(`"next":{"$ref":"#/$defs/node"}`) + `}}`},
	}
}

// Fate is what a host has made of one Definition.
type Fate struct {
	Definition
	Sight Sight
}

// Fates surveys the definitions that the filter keeps.
func Fates(t *harness.T, keep func(Definition) bool) (fates []Fate) {
	definitions := slices.DeleteFunc(Definitions(), func(d Definition) bool { return !keep(d) })
	var probes []Probe
	for _, d := range definitions {
		tool := object{cmp.Or(d.Member, "inputSchema"): jsontext.Value(d.Value)}
		probes = append(probes, Probe{What: d.What, Tools: []object{tool}})
	}
	for i, sight := range Take(t, probes...) {
		fates = append(fates, Fate{definitions[i], sight})
	}
	return fates
}

// ValidAt reports whether MCP allows the definition.
func (d Definition) ValidAt(revision message.Revision) bool { return revision >= d.ValidSince }

// Offered reports whether the model got the tool.
func (f Fate) Offered() bool { return f.Sight.Offered[0] != nil }

// Narrowed reports whether the schema that the model got refuses the good arguments.
func (f Fate) Narrowed() bool {
	return f.Good != "" && f.Offered() && toolschema.Broken(f.check(f.Good))
}

// Loosened reports whether it takes the bad ones.
func (f Fate) Loosened() bool { return f.Bad != "" && f.Offered() && f.check(f.Bad) == nil }

func (f Fate) check(arguments string) error {
	return toolschema.Check(f.Sight.Offered[0].Schema, message.JSON{Raw: []byte(arguments)})
}
