package skim

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The outline does not depend on the pieces, and agrees with a full parser.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{`{"id":1,"result":{"id":2}}`, ` {"params":["}\""], "method":"a", "id" : "b,"}`,
		`{"\u0069d":1,"error":null}`, `{"id":`} {
		f.Add([]byte(seed), uint8(5))
	}
	f.Fuzz(func(t *testing.T, message []byte, at uint8) {
		got, cut := Frame(message), min(int(at), len(message))
		var scanner Scanner
		scanner.Scan(message[:cut])
		if scanner.Scan(message[cut:]); scanner.Outline != got {
			t.Fatalf("whole: %+v, in pieces: %+v", got, scanner.Outline)
		}
		var members map[string]jsontext.Value
		if json.Unmarshal(message, &members) != nil {
			return
		}
		want := Outline{HasMethod: members["method"] != nil,
			HasOutcome: members["result"] != nil || members["error"] != nil}
		if id := members["id"]; len(id) < maxTokenBytes && id.Kind() != '{' && id.Kind() != '[' {
			want.ID = string(id)
		}
		if got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
