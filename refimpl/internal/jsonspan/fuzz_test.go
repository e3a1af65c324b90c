package jsonspan

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A span holds the bytes that a copy of the member would.
func FuzzSpan(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, ` { "b" : {"a":2} , "a" : [ "é" ] } `, `{"\u0061":null}`, `{}`, `{"a":`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		var located struct {
			A Span `json:"a"`
		}
		var copied map[string]jsontext.Value
		err, wantErr := json.Unmarshal(document, &located), json.Unmarshal(document, &copied)
		if (err == nil) != (wantErr == nil) ||
			err == nil && (!bytes.Equal(located.A.In(document), copied["a"]) || located.A.Repeated) {
			t.Fatalf("got %+v (%v), want %s (%v)", located.A, err, copied["a"], wantErr)
		}
	})
}
