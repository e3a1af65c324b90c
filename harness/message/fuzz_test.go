package message

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The lenient reader finds no message in what is not JSON, and the same members as a strict parser in what is.
func FuzzParseFrame(f *testing.F) {
	for _, seed := range []string{`{"jsonrpc":"2.0","id":1.0,"result":{"a":[1]}}`,
		` {"\u006dethod" : "a\n", "params" : {}} `, `[{"id":"a","error":null},1]`, `{"id":1,"id":2`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, _ := ParseFrame(data)
		if len(messages) > 0 && !jsontext.Value(bytes.TrimSpace(data)).IsValid(lenient) {
			t.Fatalf("found %d messages", len(messages))
		}
		var members map[string]jsontext.Value
		if json.Unmarshal(data, &members) != nil {
			return
		}
		var method string
		_ = json.Unmarshal(members["method"], &method) // Anything but a string is no method.
		isResponse := (members["result"] != nil || members["error"] != nil) &&
			(members["id"] != nil || members["jsonrpc"] != nil)
		if (len(messages) == 1) != (method != "" || isResponse) {
			t.Fatalf("found %d messages", len(messages))
		}
		for _, m := range messages {
			if m.Method != method || !bytes.Equal(m.ID.Raw, members["id"]) ||
				!bytes.Equal(m.Result.Raw, members["result"]) || len(m.Whole.Names()) != len(members) {
				t.Fatalf("got %+v", m)
			}
		}
	})
}
