// Package stream carries one message per line over a pair of pipes or a socket. It serves either role.
package stream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/internal/queue"
)

const bufferBytes = 64 << 10

type conn struct {
	in     io.ReadCloser
	out    io.WriteCloser
	buffer *bufio.Writer
	sink   wire.Sink
	ctx    context.Context
	cancel context.CancelFunc
	writes queue.Queue
}

// New starts to read lines from in. Closing in and out must end any read or write that is under way.
func New(in io.ReadCloser, out io.WriteCloser, sink wire.Sink) wire.Conn {
	c := &conn{in: in, out: out, buffer: bufio.NewWriterSize(out, bufferBytes), sink: sink}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	go c.read()
	return c
}

func (c *conn) Send(number int, message wire.Message) {
	c.writes.Add(func() {
		err := message.Body.Write(c.ctx, c.buffer)
		if err == nil && !message.Raw {
			err = c.buffer.WriteByte('\n')
		}
		if err == nil {
			err = c.buffer.Flush()
		}
		c.sink(wire.Broken(wire.Written, number, err))
	})
}

func (c *conn) Abort(int) {}

func (c *conn) CloseWrite() { c.writes.Add(func() { _ = c.out.Close() }) }

func (c *conn) Close() {
	c.cancel()
	_ = c.out.Close()
	_ = c.in.Close()
}

func (c *conn) read() {
	reader := bufio.NewReaderSize(c.in, bufferBytes)
	var line []byte
	discarding := false
	for {
		part, err := reader.ReadSlice('\n')
		if !discarding {
			if len(part) > cap(line)-len(line) {
				// Append alone grows a long line by a quarter, and so would copy it many times.
				line = slices.Grow(line, min(len(line), wire.MaxFrameBytes-len(line))+len(part))
			}
			line = append(line, part...)
		}
		complete := !errors.Is(err, bufio.ErrBufferFull)
		// A line that we have cut short, by Close or by ending the process, is no fault of the peer.
		if complete && err != nil && c.ctx.Err() != nil || errors.Is(err, os.ErrClosed) {
			line = nil
		}
		if tooLong := len(line) > wire.MaxFrameBytes; len(line) > 0 && (complete || tooLong) {
			c.sink(wire.Event{Kind: wire.Data, Data: bytes.TrimSuffix(line, []byte("\n")), Truncated: tooLong})
			line, discarding = nil, true
		}
		if complete {
			discarding = false
			if err != nil {
				c.sink(wire.Broken(wire.Closed, 0, err))
				return
			}
		}
	}
}
