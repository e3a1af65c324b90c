package schema

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// What is decoded is JSON, and is the same value again once it has been written.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"a":[1,1.0,-0,9007199254740993,"é",null,true]}`, `1e999`, `[1,`, `{} 1`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := decode(text)
		if err != nil {
			return
		}
		written, _ := json.Marshal(value) // A failure leaves nothing to decode.
		again, err := decode(written)
		if !jsontext.Value(text).IsValid() || err != nil || !reflect.DeepEqual(value, again) {
			t.Fatalf("%v became %v (%v)", value, again, err)
		}
	})
}

// Any schema is refused or ends its work on any instance, and an evaluator that is used again gives the same verdict.
func FuzzValidate(f *testing.F) {
	f.Add([]byte(`{"properties":{"a":{"$ref":"#"},"b":{"pattern":"^(a+)+$"}},"unevaluatedProperties":false}`),
		[]byte(`{"a":{"b":"aab"}}`))
	f.Add([]byte(`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"},"multipleOf":1e-9,"uniqueItems":true}`),
		[]byte(`[[1.5],[1.5]]`))
	f.Add([]byte(
		`{"$schema":"http://json-schema.org/draft-07/schema#","anyOf":[{"$ref":"#/definitions/a"}],"definitions":{"a":{"not":{"$ref":"#"}}}}`), []byte(`1`))
	f.Fuzz(func(t *testing.T, text, instance []byte) {
		compiled, err := Compile(text, limits.Values{})
		if err != nil {
			return
		}
		if first, second := compiled.Validate(instance), compiled.Validate(instance); (first == nil) != (second == nil) {
			t.Fatalf("got %v, and then %v", first, second)
		}
	})
}
