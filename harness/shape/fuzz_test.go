package shape

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// The problems of any text are few and hold no control character, and those of JSON do not depend on its white space.
func FuzzProblems(f *testing.F) {
	f.Add([]byte(
		`{"tools":[{"name":"a","inputSchema":{"type":"object"},"icons":[{"src":1}]}], "content":[{"type":"text"}], "ttlMs":-1.5}`))
	f.Add([]byte(
		`{"resultType":"input_required","inputRequests":{"a\n":{"method":"roots/list"}},"_meta":{"progressToken":[`))
	f.Fuzz(func(t *testing.T, text []byte) {
		spaced := jsontext.Value(text).Clone()
		isJSON := spaced.Indent(jsontext.PreserveRawStrings(true)) == nil
		for _, revision := range []string{string(november2025), string(july2026)} {
			for method := range maps.Keys(catalogue()[revision]) {
				for _, check := range []func(string, string, jsontext.Value) []Problem{Params, Result} {
					got := check(revision, method, text)
					if len(got) > maxProblems || slices.ContainsFunc(got, func(p Problem) bool {
						return strings.ContainsFunc(p.String(), unicode.IsControl) && isJSON
					}) ||
						isJSON && !slices.Equal(got, check(revision, method, spaced)) {
						t.Fatalf("%s at %s: %q", method, revision, got)
					}
				}
			}
		}
	})
}
