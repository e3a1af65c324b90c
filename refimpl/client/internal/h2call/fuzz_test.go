package h2call

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// Whatever a server answers, the call ends with the connection, a complete response has a status, and no goroutine is left.
func FuzzResponse(f *testing.F) {
	const head, data = "\x00\x00\x01\x01\x04\x00\x00\x00\x01\x88", "\x00\x00\x02\x00\x00\x00\x00\x00\x01ab"
	f.Add([]byte(head + data + "\x00\x00\x00\x01\x01\x00\x00\x00\x01" +
		"\x00\x00\x05\x09\x04\x00\x00\x00\x01\x00\x01a\x01b"))
	f.Add([]byte("\x00\x00\x08\x06\x00\x00\x00\x00\x0012345678" + head +
		"\x00\x00\x04\x03\x00\x00\x00\x00\x01\x00\x00\x00\x08"))
	f.Add([]byte(data + "\x00\x00\x08\x07\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Add([]byte("\x00\x00\x05\x01\x05\x00\x00\x00\x01\x00\x01a\x01b"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			conn := New(near, limits.Values{})
			stream := conn.Start(t.Context(), http.MethodPost, &url.URL{Scheme: "http", Host: "a", Path: "/"}, nil, []byte("request"))
			defer stream.Close()
			go func() { _, _ = io.Copy(io.Discard, far) }()
			_, _ = io.WriteString(far, "\x00\x00\x00\x04\x00\x00\x00\x00\x00")
			synctest.Wait()
			_, _ = far.Write(frames)
			synctest.Wait()
			_ = far.Close()
			head, _ := stream.Head()
			body, err := io.ReadAll(stream)
			if len(body) > len(frames) || (err == nil || len(body) > 0) && head.Get(":status") == "" {
				t.Fatalf("got %q and %q (%v)", head, body, err)
			}
		})
	})
}
