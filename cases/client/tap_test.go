package client_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

// tap carries one direction of a connection until it ends.
type tap func(to io.Writer, from io.Reader)

func untouched(to io.Writer, from io.Reader) { _, _ = io.Copy(to, from) }

// tapped puts a tap on what the client reads from each socket, and one on what it writes.
func tapped(in, out tap) func(*client.Options) {
	return func(options *client.Options) {
		options.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			near, far := net.Pipe()
			go func() {
				in(far, socket)
				_ = far.Close()
			}()
			go func() {
				out(socket, far)
				_ = socket.Close()
			}()
			return near, nil
		}
	}
}

// chunks changes what each read brings. On loopback, a small write is never split.
func chunks(change func(string) string) tap {
	return func(to io.Writer, from io.Reader) {
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			if _, err := io.WriteString(to, change(string(buffer[:n]))); err != nil {
				return
			}
		}
	}
}

func swapping(old, replacement string) tap {
	return chunks(strings.NewReplacer(old, replacement).Replace)
}

// reads is a client that takes some bytes for others.
func reads(old, replacement string) func(*client.Options) {
	return tapped(swapping(old, replacement), untouched)
}

func diesOfBytes(fatal string) func(*client.Options) { return atBytes(fatal)(func() { os.Exit(3) }) }

// readsFrames is a client that sees each HTTP/2 frame changed, or not at all.
func readsFrames(keep func(*h2.Frame) bool) func(*client.Options) {
	return tapped(func(to io.Writer, from io.Reader) {
		for framer := http2.NewFramer(to, nil); ; {
			header, err := http2.ReadFrameHeader(from)
			var payload bytes.Buffer
			if _, short := io.CopyN(&payload, from, int64(header.Length)); err != nil || short != nil {
				return
			}
			frame := h2.Frame{Type: header.Type, Flags: header.Flags, Stream: header.StreamID, Payload: payload.Bytes()}
			if keep(&frame) && framer.WriteRawFrame(frame.Type, frame.Flags, frame.Stream, frame.Payload) != nil {
				return
			}
		}
	}, untouched)
}

// offByOneOn is offByOne on one transport, for the cases whose ids end in a suffix.
func offByOneOn(row limits.ID, suffix string, on wire.Transport, limit int, refused, taken string) []mutant {
	pair := offByOne(row, limit, refused, taken)
	for i := range pair {
		pair[i].Case, pair[i].On = pair[i].Case+suffix, on
	}
	return pair
}

// losingCall never tells the application what came of the call under way when its tap calls lose.
func losingCall(m mutant, tapping func(lose func()) func(*client.Options)) mutant {
	var lost atomic.Bool
	m.Fault, m.Says, m.Warns = "loses the call", toldNone, true
	m.Client = tapping(func() { lost.Store(true) })
	m.Outcomes = func(line string, _ func(string)) string {
		if !get(line, "event").Exists() && lost.Swap(false) {
			return ""
		}
		return line
	}
	return m
}

// atBytes is for losingCall: it acts at the first read that holds the text.
func atBytes(text string) func(func()) func(*client.Options) {
	var once sync.Once
	return func(act func()) func(*client.Options) {
		return tapped(chunks(func(chunk string) string {
			if strings.Contains(chunk, text) {
				once.Do(act)
			}
			return chunk
		}), untouched)
	}
}
