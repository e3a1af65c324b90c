package toolschema

import (
	"bytes"
	"errors"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Any schema gives arguments of a bounded size, in a bounded number of steps.
func FuzzBuild(f *testing.F) {
	f.Add([]byte(
		`{"type":"object","required":["a"],"properties":{"a":{"$ref":"#/properties/b"},"b":{"type":["array"],"minItems":2,"items":{"minLength":9,"maxLength":8}}}}`))
	f.Add([]byte(
		`{"type":"object","properties":{"a":{"anyOf":[{"$ref":"#/properties/a"}]},"b":{"type":"integer","exclusiveMinimum":1e400}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		schema := message.JSON{Raw: text}
		if !schema.Raw.IsValid() {
			return
		}
		all := Guide{Wants: func([]string, Node) bool { return true }, FillsArrays: true, FillsObjects: true}
		b := builder{Guide: all, Reader: NewReader(schema)}
		if built := Encode(b.value(nil, schema, 0)); len(built.Raw) > maxValues*(len(text)+8*maxLength) ||
			b.built > maxValues*maxLength {
			t.Fatalf("built %d bytes in %d steps", len(built.Raw), b.built)
		}
	})
}

// The meter changes no verdict of the library.
func FuzzCheck(f *testing.F) {
	for _, seed := range [][2]string{
		{`{"uniqueItems":true}`, `[1,"1",[[],[]],[[[]]],{"a":null},{"a":false},1.0]`},
		{`{"uniqueItems":true}`, `[1,-1,0.5,"",null,[null],[],{},true,false]`},
		{`{"uniqueItems":true,"items":{"type":"integer"}}`, `[0,10,-0]`},
		{`{"uniqueItems":true,"items":{"type":"integer"}}`, `[10,1e1]`},
		{`{"anyOf":[{"properties":{"a":true}},{"properties":{"b":false}}],"unevaluatedProperties":false}`, `{"a":1}`},
		{`{"allOf":[{"prefixItems":[{}]}],"contains":{"const":2},"unevaluatedItems":false}`, `[1,2,3]`},
		{`{"$dynamicAnchor":"a","type":"array","items":{"$dynamicRef":"#a"}}`, `[[[1]]]`},
		{`{"patternProperties":{"^a{1,3}$":{"multipleOf":0.1}},"propertyNames":{"maxLength":2}}`, `{"aa":0.3}`},
		{`{"$ref":"https://json-schema.org/draft/2020-12/schema"}`, `{"not":{"type":1}}`},
		{`{"anyOf":[{"$ref":"#"},{"type":"null"}]}`, `1`},
	} {
		f.Add([]byte(seed[0]), []byte(seed[1]))
	}
	f.Fuzz(func(t *testing.T, schema, value []byte) {
		verdict := Check(message.JSON{Raw: schema}, message.JSON{Raw: value})
		if errors.Is(verdict, ErrUndecided) {
			return
		}
		// What Check has decided is well-formed, and cheap enough to run without a meter.
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
		instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(value))
		compiler, b := newCompiler(), newBudget()
		b.allow(maxBytes)
		compiler.UseRegexpEngine(newPatterns(b).add)
		if err := compiler.AddResource(location, document); err != nil {
			t.Fatal(err)
		}
		if plain := compiler.MustCompile(location).Validate(instance); (plain == nil) != (verdict == nil) {
			t.Fatalf("got %v, but %v without the meter", verdict, plain)
		}
	})
}
