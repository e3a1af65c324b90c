package hostconfig

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
)

// mayNameFile keeps the fuzzer from having other files of the machine read.
func mayNameFile(path string) (found bool) {
	data, _ := textfile.Read(path, maxFileBytes) // Load reports what is wrong with it.
	root, err := parse(data)
	if err != nil {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(root.raw), lenient)
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		found = found || strings.Contains(token.String(), "{file:") ||
			strings.EqualFold(strings.NewReplacer("-", "", "_", "").Replace(token.String()), "envFile")
	}
	return found
}

// Plain JSON is left as it is, and whatever passes is plain JSON with its lines in place.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":"//,]\"/*",/**/"b":[1,/*/*/],}//`, "[,]", "[1,,]", "{/*\n*/\"a\":\n1} /*", "1 2"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		root, err := parse(bytes.Clone(data))
		shallow := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth
		if shallow && jsontext.Value(data).IsValid(lenient) && !bytes.Equal(root.raw, data) {
			t.Fatalf("plain JSON became %q (%v)", root.raw, err)
		}
		if err == nil && (!root.raw.IsValid(lenient) || countLines(root.raw) != countLines(data)) {
			t.Fatalf("it became %q", root.raw)
		}
		for member := range root.members() {
			if !member.raw.IsValid(lenient) || member.line > member.rawLine || member.rawLine > 1+countLines(data) {
				t.Fatalf("got the member %+v", member)
			}
		}
	})
}

const tomlSeed = `a = """b\"""" # '
[mcp_servers.'c.d']
command = 'e'
args = [1_0, 1.5, true, 1979-05-27, {f.g = []}]
[[mcp_servers.h.env_vars]]
name = "I"
[mcp_servers.'c.d'.env]
J = '''k''''`

// sameShape reports whether two documents have the same tables, arrays and strings.
func sameShape(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		return ok && maps.EqualFunc(want, got, sameShape)
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(want, got, sameShape)
	case string, bool:
		return want == got
	}
	return got != nil
}

// Whatever passes is JSON, with the servers that the library's own decoder finds.
func FuzzParseTOML(f *testing.F) {
	for _, seed := range []string{tomlSeed, "mcp_servers = {a.b = 1}", "[[mcp_servers]]\n[mcp_servers.a]",
		"a = [\"", "["} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		root, err := parseTOML(data)
		if err == nil && (!root.raw.IsValid(lenient) || countLines(root.raw) > countLines(data)) {
			t.Fatalf("it became %q", root.raw)
		}
		var want, got map[string]any
		if len(data) > maxDepth || toml.Unmarshal(data, &want) != nil {
			return
		}
		maps.DeleteFunc(want, func(name string, _ any) bool { return !strings.EqualFold(name, codexKey) })
		if err != nil || json.Unmarshal(root.raw, &got) != nil || !sameShape(want, got) {
			t.Fatalf("valid TOML became %q (%v)", root.raw, err)
		}
	})
}

// Any text gives variables that a process can take or a fixed message, and a quoted value comes back unchanged.
func FuzzParseEnv(f *testing.F) {
	for _, seed := range []string{"export A-B=c$D # e\r\nF: 'g\nh'", `A="b\"\n#" #`, "A=`\nB=`c`", "=", "A=\x00"} {
		f.Add(seed)
	}
	message := regexp.MustCompile(`^line \d+: (want NAME=VALUE, or a comment that begins with #|` +
		`it is not text; save the file as UTF-8|the quote that opens the value is not closed)$`)
	f.Fuzz(func(t *testing.T, text string) {
		variables, err := parseEnv(text)
		if err != nil && !message.MatchString(err.Error()) {
			t.Fatalf("got the message %q", err)
		}
		env := environment(nil).with(variables)
		for name, value := range variables {
			if name == "" || strings.ContainsAny(name, "=\n") || strings.Contains(name+value, "\x00") ||
				env.get(name) != value {
				t.Fatalf("got %q=%q", name, value)
			}
		}
		if utf8.ValidString(text) && !strings.ContainsAny(text, "'\r\x00") && !strings.HasSuffix(text, `\`) {
			if variables, err := parseEnv("A='" + text + "' # b"); len(variables) != 1 || variables["A"] != text {
				t.Fatalf("in quotes it gave %q (%v)", variables, err)
			}
		}
	})
}

// A config gives an error or servers with names of their own, each with a problem or exactly one way to reach it.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		`{"mcpServers":{"a":{"command":"~/b","args":[1,"${workspaceFolder}"],"env":{"C":"${NOT_SET:-d}"},"disabled":true},}} // e`,
		`{"mcp":{"inputs":[{"id":"a","default":"b"}],"servers":{"c":{"type":"sse","url":"http://127.0.0.1/${input:a}","headers":{"D":"e"}},"f":1}}}`,
		"\xff\xfe{\x00}\x00", `{"servers":[]}`, tomlSeed,
		`{"mcp":{"a":{"type":"local","command":["b","{env:C}"],"timeout":1}},"context_servers":{"d":{"settings":{}}}}`,
		`{"mcp":{"allowed":["a"]},"mcpServers":{"a":{"httpUrl":"http://127.0.0.1/$B"},"c":{"command":"d 'e f'"}}}`,
		`{"a":{"type":"local","command":"b"},"c":{"serverUrl":"http://127.0.0.1/sse"}}`,
	} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "mcp.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if mayNameFile(path) {
			return
		}
		servers, err := Load(path)
		if (err == nil) != (len(servers) > 0) {
			t.Fatalf("got %d servers with the error %v", len(servers), err)
		}
		seen := map[string]bool{}
		for _, server := range servers {
			if _, err := server.Spec.Transport(); seen[server.Name] ||
				server.Problem == nil && (err != nil || server.Spec.Launched() == (server.Spec.URL != "")) {
				t.Fatalf("%q is listed twice or cannot be reached (%v)", server.Name, err)
			}
			seen[server.Name] = true
		}
	})
}
