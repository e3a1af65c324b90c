package portable_test

import (
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/cases/internal/portable"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Any definition is judged without a panic, and each fault has a cost.
func FuzzJudge(f *testing.F) {
	f.Add(with(`{"$id":"a#b","$ref":"#/properties/a/items/0","items":[{"type":"array"}],"required":true}`))
	f.Add(`"inputSchema":[],"outputSchema":{"$ref":"%"},"annotations":1`)
	f.Fuzz(func(t *testing.T, members string) {
		for _, text := range worded(portable.Judge([]message.JSON{tool("t", members)}, 1, hosts.Table{}, hosts.Checks()...)) {
			if strings.HasSuffix(text, ": ") {
				t.Fatal(text)
			}
		}
	})
}
