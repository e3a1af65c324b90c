package mirror

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"
)

// No schema and no arguments can give a header that is not well-formed, or that a proxy would trim.
func FuzzHeaders(f *testing.F) {
	f.Add([]byte(`{"properties":{"a":{"properties":{"b":{"type":["string","null"],"x-mcp-header":"B"}}}}}`),
		[]byte(`{"a":{"b":" é\r\n"}}`))
	f.Add([]byte(`{"properties":{"a":{"type":"integer","x-mcp-header":"A"}},"allOf":[{}]}`), []byte(`{"a":1e3}`))
	f.Fuzz(func(t *testing.T, schema, arguments []byte) {
		mirrored, _ := Params(schema) // A schema that is refused has none.
		header, _ := Headers("tools/call", map[string]jsontext.Value{"name": arguments, "arguments": arguments}, mirrored)
		for name := range header {
			if value := header.Get(name); !httpguts.ValidHeaderFieldName(name) ||
				!httpguts.ValidHeaderFieldValue(value) || strings.TrimSpace(value) != value {
				t.Fatalf("got %q", header)
			}
		}
	})
}
