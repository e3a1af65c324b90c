package rpc

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// The messages that come out are those that went in, and a reply ends cleanly only if nothing else was in it.
func FuzzReadReply(f *testing.F) {
	const message = "\x00\x00\x00\x00\x02ab"
	for _, seed := range []string{"", message + message, message + "\x00\x00", message[:6], "\x01\x00\x00\x00\x00",
		"\x00\xff\xff\xff\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/grpc"}},
			Body: io.NopCloser(bytes.NewReader(body)), Trailer: http.Header{"Grpc-Status": {"0"}}}
		var framed []byte
		end := readReply(Call{Decode: func(data []byte) ([]byte, error) { return data, nil }}, response,
			func(event wire.Event) {
				if !event.Truncated {
					framed = append(append(framed, Prefix(len(event.Data))...), event.Data...)
				}
			})
		if clean := end.Header.Get("Grpc-Status") == "0"; !bytes.HasPrefix(body, framed) ||
			clean != (len(framed) == len(body)) {
			t.Fatalf("read %q, and then %+v", framed, end)
		}
	})
}
