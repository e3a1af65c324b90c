package contract

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// A line of a driver is an event, the end of a command that was given, or a fault.
func FuzzDriverLine(f *testing.F) {
	for _, seed := range []string{`{"id":1,"result":{}}`, `{"id":1.0,"error":{"code":"a"}}`, `{"id":2,"unsupported":null}`,
		`{"event":"a","id":1}`, `{"id":3,"result":{}}`, `{"id":1}`, "banner"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		const lastID = 2
		value := message.JSON{Raw: text}
		line, err := parseDriverLine(value, lastID)
		if err != nil {
			return
		}
		if !value.Valid() || line.event.Exists() == line.outcome.Concluded() {
			t.Fatalf("took it for %+v", line)
		}
		var members map[string]any
		if json.Unmarshal(text, &members) != nil || line.event.Exists() {
			return
		}
		if id, _ := members["id"].(float64); int(id) != line.id || line.id < 1 || line.id > lastID {
			t.Fatalf("took it for the end of command %d", line.id)
		}
	})
}
