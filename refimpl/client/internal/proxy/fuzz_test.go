package proxy

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
)

// The address, which may be logged, is a host and a port with nothing of the credentials.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"user:p%40ss@127.0.0.1:3128", "http://user:12/34@a.test", "[::1]", "]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		proxy, err := parse(text, "the source")
		if err != nil {
			return
		}
		if host, _, err := net.SplitHostPort(proxy.Address); err != nil ||
			strings.Contains(text, "@") && proxy.user == nil {
			t.Fatalf("got the host %q (%v)", host, err)
		}
	})
}

type cannedSocket struct {
	net.Conn
	answer *bytes.Reader
}

func (s cannedSocket) Read(p []byte) (int, error) { return s.answer.Read(p) }
func (cannedSocket) Write(p []byte) (int, error)  { return io.Discard.Write(p) }

// A tunnel opens only after a blank line, and none of its bytes is taken with the head.
func FuzzConnect(f *testing.F) {
	f.Add([]byte("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n\x16\x03"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		socket := cannedSocket{answer: bytes.NewReader(answer)}
		err := new(Proxy).connect(socket, "a.test:443")
		if taken := string(answer[:len(answer)-socket.answer.Len()]); err == nil && !strings.HasSuffix(taken, "\n\n") &&
			!strings.HasSuffix(taken, "\n\r\n") {
			t.Fatalf("took %q", taken)
		}
	})
}
