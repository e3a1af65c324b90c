package h2

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// Whatever follows the preface, the server writes only well-formed frames, lets go of every byte, and leaves no goroutine.
func FuzzServe(f *testing.F) {
	const (
		echo = "\x00\x00\x09\x01\x04\x00\x00\x00\x01\x83\x86\x04\x05/echo"
		hold = "\x00\x00\x02\x01\x01\x00\x00\x00\x03\x83\x86" + "\x00\x00\x07\x09\x04\x00\x00\x00\x03\x04\x05/hold"
	)
	f.Add([]byte(echo + "\x00\x00\x02\x00\x01\x00\x00\x00\x01ab" + "\x00\x00\x08\x06\x00\x00\x00\x00\x0012345678"))
	f.Add([]byte(echo + hold + "\x00\x00\x04\x03\x00\x00\x00\x00\x03\x00\x00\x00\x08" +
		"\x00\x00\x04\x08\x00\x00\x00\x00\x01\x7f\xff\xff\xff"))
	f.Add([]byte("\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x01" + echo +
		"\x00\x00\x04\x00\x09\x00\x00\x00\x01\x01ab\x00"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		synctest.Test(t, func(t *testing.T) {
			server := newServer(limits.Values{}.WithInt(limits.GRPCMaxConcurrentStreams, 2))
			near, far := net.Pipe()
			go server.Serve(t.Context(), far)
			var output bytes.Buffer
			go func() { _, _ = io.Copy(&output, near) }()
			go func() {
				_, _ = near.Write(slices.Concat([]byte(http2.ClientPreface+"\x00\x00\x00\x04\x00\x00\x00\x00\x00"), frames))
			}()
			synctest.Wait()
			_ = near.Close()
			synctest.Wait()
			framer := http2.NewFramer(nil, &output)
			framer.ReadMetaHeaders = hpack.NewDecoder(headerTableBytes, nil)
			_, err := framer.ReadFrame()
			for err == nil {
				_, err = framer.ReadFrame()
			}
			if held := server.held.Load(); !errors.Is(err, io.EOF) || held != 0 {
				t.Fatalf("the output ends with %v, and %d bytes are still held", err, held)
			}
		})
	})
}
