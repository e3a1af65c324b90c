package eventstream_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mcp-conform/mcp-conform/harness/wire/eventstream"
)

// dataOfEvents follows the HTML standard on the whole text at once.
func dataOfEvents(stream string) (events []string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\uFEFF")),
		"\n")
	var data []string
	for _, line := range lines[:len(lines)-1] {
		if name, value, _ := strings.Cut(line, ":"); name == "data" {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line == "" && data != nil {
			events, data = append(events, strings.Join(data, "\n")), nil
		}
	}
	return events
}

// The events are those of the standard, however the stream is cut into reads.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"data: a\n\n", "\uFEFFevent: b\r\nid: 1\r\ndata\r\ndata:  c\r\n\r\n",
		": d\rid: 2\r\rdata: e\r\rdata: cut"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		for _, body := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream)),
			iotest.DataErrReader(strings.NewReader(stream))} {
			var got []string
			err := eventstream.Read(body, func(event eventstream.Event) {
				if event.Data != nil {
					got = append(got, string(event.Data))
				}
			})
			if want := dataOfEvents(stream); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q (%v), want %q", got, err, want)
			}
		}
	})
}
