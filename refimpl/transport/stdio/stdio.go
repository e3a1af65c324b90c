// Package stdio serves MCP as lines of JSON, on the standard streams or any other byte stream.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

const writeBuffer = 32 << 10

// Serve reads messages from r and writes messages to w, and ends as server.Server.Serve does.
// A line longer than stdio.max_line_bytes is dropped with a warning in the log, and the next is served.
func Serve(ctx context.Context, srv *server.Server, r io.Reader, w io.Writer) error {
	return srv.Serve(ctx, &lines{
		in:      bufio.NewReaderSize(r, srv.Limits().Int(limits.StdioReadBuffer)),
		maxLine: srv.Limits().Int(limits.StdioMaxLineBytes),
		logger:  srv.Logger(),
		out:     bufio.NewWriterSize(w, writeBuffer),
	})
}

type lines struct {
	in      *bufio.Reader
	ended   bool
	maxLine int
	logger  *slog.Logger

	writers atomic.Int32
	mu      sync.Mutex
	out     *bufio.Writer
}

func (l *lines) Read() ([]byte, error) {
	for !l.ended {
		line, err := l.readLine()
		if l.ended = errors.Is(err, io.EOF); err != nil && !l.ended {
			return nil, err
		}
		if len(bytes.TrimLeft(line, " \t\r")) > 0 {
			return line, nil
		}
	}
	return nil, io.EOF
}

// readLine returns nothing for a line over the limit. It gathers pieces and joins them once,
// since a growing slice would copy a long line many times.
func (l *lines) readLine() ([]byte, error) {
	var pieces [][]byte
	var size int64
	for {
		piece, err := l.in.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		size += int64(len(piece))
		over, partial := size > int64(l.maxLine), errors.Is(err, bufio.ErrBufferFull)
		switch {
		case over && partial:
			pieces = nil
		case partial:
			pieces = append(pieces, bytes.Clone(piece))
		case over:
			l.logger.Warn("dropped a line over the limit", "bytes", size, string(limits.StdioMaxLineBytes), l.maxLine)
			return nil, err
		case pieces == nil:
			return bytes.Clone(piece), err
		default:
			return bytes.Join(append(pieces, piece), nil), err
		}
	}
}

// Write leaves the flush to the last of the writers that are waiting, so that a burst takes few system calls.
func (l *lines) Write(message []byte) error {
	if l.writers.Add(1) == 1 {
		runtime.Gosched() // Handlers that are ready to run add their replies to the same write.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.out.Write(message)
	if err == nil {
		err = l.out.WriteByte('\n')
	}
	if l.writers.Add(-1) == 0 && err == nil {
		return l.out.Flush()
	}
	return err
}
