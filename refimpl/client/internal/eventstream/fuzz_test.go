package eventstream

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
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

// The events are those of the standard up to the first that is too large, however the stream is cut into reads.
func FuzzParser(f *testing.F) {
	for _, seed := range []string{"data: abc\n\ndata: abcd\n\n", "\uFEFFevent: b\r\nid: 1\r\ndata\r\ndata:  c\r\n\r\n",
		": d\rretry: 2\r\rdata: e\r\rdata: cut", "data\ndata\ndata\ndata\ndata\n"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, stream string, limit uint8) {
		want, wantErr := dataOfEvents(stream), io.EOF
		// An event that the end cuts off may be over the limit too.
		if over := slices.IndexFunc(dataOfEvents(stream+"\n\n"),
			func(data string) bool { return len(data) > int(limit) }); over >= 0 {
			want, wantErr = want[:over], ErrDataTooLarge
		}
		for _, body := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			parser := Parser{MaxEventBytes: len(stream), MaxDataBytes: int(limit), MaxIDBytes: 8}
			parser.Reset(body)
			var got []string
			event, err := parser.Next()
			for ; err == nil; event, err = parser.Next() {
				got = append(got, string(event.Data))
			}
			if !slices.Equal(got, want) || !errors.Is(err, wantErr) && !strings.HasSuffix(stream, "data") {
				t.Fatalf("got %q (%v), want %q (%v)", got, err, want, wantErr)
			}
		}
	})
}
