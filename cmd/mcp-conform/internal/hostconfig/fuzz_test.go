package hostconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
)

// mayNameEnvFile keeps the fuzzer from having other files of the machine read.
func mayNameEnvFile(path string) (found bool) {
	data, _ := textfile.Read(path, maxFileBytes) // Load reports what is wrong with it.
	root, err := parse(data)
	if err != nil {
		return false
	}
	for value := range root.All() {
		if text, ok := value.Value.(hujson.Literal); ok && text.Kind() == '"' {
			name := strings.NewReplacer("-", "", "_", "").Replace(nameOf(hujson.ObjectMember{Name: *value}))
			found = found || strings.EqualFold(name, "envFile")
		}
	}
	return found
}

// A config gives an error or servers with names of their own, each with a problem or exactly one way to reach it.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		`{"mcpServers":{"a":{"command":"~/b","args":[1,"${workspaceFolder}"],"env":{"C":"${NOT_SET:-d}"},"disabled":true},}} // e`,
		`{"mcp":{"inputs":[{"id":"a","default":"b"}],"servers":{"c":{"type":"sse","url":"http://127.0.0.1/${input:a}","headers":{"D":"e"}},"f":1}}}`,
		"\xff\xfe{\x00}\x00", `{"servers":[]}`,
	} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "mcp.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if mayNameEnvFile(path) {
			return
		}
		servers, err := Load(path)
		if (err == nil) != (len(servers) > 0) {
			t.Fatalf("got %d servers with the error %v", len(servers), err)
		}
		seen := map[string]bool{}
		for _, server := range servers {
			if _, err := server.Spec.Transport(); seen[server.Name] || server.Problem == nil && (err != nil || server.Spec.Launched() == (server.Spec.URL != "")) {
				t.Fatalf("%q is listed twice or cannot be reached (%v)", server.Name, err)
			}
			seen[server.Name] = true
		}
	})
}
