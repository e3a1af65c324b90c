package h2

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// Whatever a server sends, its end is noticed, and what is kept of it stays within bounds.
func FuzzRead(f *testing.F) {
	const settings = "\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x01"
	f.Add([]byte(settings + "\x00\x00\x01\x01\x04\x00\x00\x00\x01\x88" + "\x00\x00\x02\x00\x01\x00\x00\x00\x01ab"))
	f.Add([]byte(settings + "\x00\x00\x08\x06\x00\x00\x00\x00\x0012345678" +
		"\x00\x00\x09\x07\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01a"))
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, far) }()
			conn := New(t.Context(), near, Options{Timeout: time.Second, Log: func(string, string) {}})
			stream := conn.Reserve()
			go func() { _, _ = far.Write(frames) }()
			synctest.Wait()
			_ = far.Close()
			synctest.Wait()
			state, response := conn.State(), stream.Response()
			if state.Ending() == "" || !response.Concluded() || len(conn.owed) > maxOwedFrames ||
				len(state.settings) > maxSettings ||
				len(response.Body) != min(response.BodyBytes, maxBodyBytes) || response.BodyBytes > len(frames) {
				t.Fatalf("got %+v and %+v", state, response)
			}
		})
	})
}
