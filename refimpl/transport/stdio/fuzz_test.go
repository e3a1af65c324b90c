package stdio

import (
	"bufio"
	"log/slog"
	"slices"
	"strings"
	"testing"
)

// Exactly the lines that are within the limit and not blank come out, even if they are longer than the buffer.
func FuzzLines(f *testing.F) {
	f.Add("a\r\n \n"+strings.Repeat("b", 32)+"\n"+strings.Repeat("c", 33)+"\nd", uint8(32))
	f.Fuzz(func(t *testing.T, input string, limit uint8) {
		in := &lines{in: bufio.NewReaderSize(strings.NewReader(input), 16), maxLine: int(limit),
			logger: slog.New(slog.DiscardHandler)}
		var got []string
		for line, err := in.Read(); err == nil; line, err = in.Read() {
			got = append(got, string(line))
		}
		want := slices.DeleteFunc(strings.Split(input, "\n"),
			func(line string) bool { return len(line) > int(limit) || strings.Trim(line, " \t\r") == "" })
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
