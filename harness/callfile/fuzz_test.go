package callfile_test

import (
	"errors"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Any file gives an error with a place, or requests that are JSON, whatever the server answers.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"steps:\n- {tool: a, capture: {id: 'a[0]', t: {pattern: 'x(.)'}}}\ncleanup:\n- {read: 'x{{id}}', expect: refused}",
		"- {tool: a, capture: {v: $}}\n- tool: b\n  arguments: &m {x: {{v}}, y: ['a{{v}}${KEY}', {<<: {z: 1.10}}]}\n" +
			"  expect: {contains: [a], matches: '^{{v}}+'}",
		`{"values": {"a": [1, "\ud83d\ude00"]}, "steps": [{"prompt": "p", "arguments": {"a": 1}}]}`,
		aliasBomb(),
	} {
		f.Add(seed, `{"a": ["x\"y"]}`)
	}
	f.Fuzz(func(t *testing.T, text, answer string) {
		file, err := callfile.Parse([]byte(text), getenv)
		if err != nil {
			if fault, ok := errors.AsType[*callfile.Error](err); !ok || fault.Line < 1 || fault.Column < 1 {
				t.Fatalf("no place in %q", err)
			}
			return
		}
		message.Encode(file.Values) // It panics for what is not JSON.
		progress := callfile.NewProgress()
		for _, step := range file.Steps {
			if _, _, missing := progress.Missing(step); missing {
				continue
			}
			if request, err := progress.Begin(step); err == nil {
				message.Encode(request.Arguments)
				progress.End(request, inText(answer))
			}
		}
	})
}
