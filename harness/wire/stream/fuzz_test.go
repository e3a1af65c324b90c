package stream

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Each line is one event, byte for byte, wherever it falls in the buffer.
func FuzzRead(f *testing.F) {
	f.Add("a\r\n\nb", uint16(0))
	f.Add("\n\na\n", uint16(bufferBytes-1))
	f.Fuzz(func(t *testing.T, text string, padding uint16) {
		input := strings.Repeat("x", int(padding)) + text
		var got, want []string
		(&conn{ctx: t.Context(), in: io.NopCloser(strings.NewReader(input)), sink: func(event wire.Event) {
			if event.Kind == wire.Data {
				got = append(got, string(event.Data))
			}
		}}).read()
		for line := range strings.Lines(input) {
			want = append(want, strings.TrimSuffix(line, "\n"))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %.80q, want %.80q", got, want)
		}
	})
}
