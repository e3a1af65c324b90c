package streamhttp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// A peer that takes less than writeStep in stallTimeout is dropped, or it would hold its slots for ever.
	writeStep    = 64 << 10
	stallTimeout = time.Minute
	// lingerTime lets a refusal reach a peer that is still sending, before the close resets the connection.
	lingerTime   = 500 * time.Millisecond
	shortestHead = len("A / HTTP/1.0\n\n")
	unlimited    = math.MaxInt64
)

var (
	errHeadTooLarge = errors.New("request head too large")
	errHeadTooShort = errors.New("request head too short")
)

// guard stands between a connection and net/http, whose own limit on a head is inexact and whose timeouts
// close without a status. It reads each head itself, and then hands over exactly that head and its body,
// so that the next head is still unread when its turn comes.
type guard struct {
	net.Conn
	in          *bufio.Reader
	maxHead     int
	headTimeout time.Duration
	idleTimeout time.Duration
	release     func()

	// accepted is zero after the first request, and head is what net/http has yet to read of the current one.
	accepted time.Time
	head     []byte
	// room holds a head of the usual size.
	room [1 << 10]byte

	mu        sync.Mutex
	wantsHead bool
	body      int64 // the bytes that may still be handed over
	draining  bool
	hijacked  bool
}

func newGuard(conn net.Conn, values limits.Values) *guard {
	return &guard{
		Conn:        conn,
		in:          bufio.NewReader(conn),
		maxHead:     values.Int(limits.HTTPMaxHeadBytes),
		headTimeout: values.Duration(limits.HTTPHeadTimeout),
		idleTimeout: values.Duration(limits.HTTPIdleTimeout),
		accepted:    time.Now(),
		wantsHead:   true,
	}
}

func (g *guard) enter(state http.ConnState) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch state {
	case http.StateIdle:
		g.wantsHead, g.body = true, 0
		if g.draining {
			_ = g.Conn.Close()
		}
	case http.StateHijacked:
		g.hijacked, g.body = true, unlimited
	default:
	}
}

// drain closes the connection as soon as no request is being served on it.
func (g *guard) drain() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.draining = true
	if g.wantsHead {
		_ = g.Conn.Close()
	}
}

// beginBody lets a body through. net/http clears the deadline when it has read the body to its end.
func (g *guard) beginBody(length int64) {
	if length == 0 {
		return
	}
	if length < 0 || length > int64(g.in.Buffered()) {
		g.readUntil(time.Now(), g.idleTimeout)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.body = length; length < 0 {
		g.body = unlimited
	}
}

func (g *guard) Read(p []byte) (int, error) {
	g.mu.Lock()
	wantsHead, body := g.wantsHead, g.body
	g.mu.Unlock()
	if wantsHead {
		if err := g.readHead(); err != nil {
			return 0, io.EOF
		}
	}
	if len(g.head) > 0 {
		n := copy(p, g.head)
		g.head = g.head[n:]
		return n, nil
	}
	if body == 0 {
		// net/http reads on during a request only to learn of a disconnect, and accepts an empty read.
		_, err := g.in.Peek(1)
		return 0, err
	}
	n, err := g.in.Read(p[:min(int64(len(p)), body)])
	g.mu.Lock()
	defer g.mu.Unlock()
	g.body -= int64(n)
	return n, err
}

func (g *guard) readHead() error {
	start := g.accepted
	g.accepted = time.Time{}
	if start.IsZero() || g.headTimeout == 0 {
		g.readUntil(time.Now(), g.idleTimeout)
		if _, err := g.in.Peek(1); err != nil {
			return g.end(err, 0)
		}
		start = time.Now()
	}
	// Most heads arrive in one piece, and so need no deadline.
	switch err := g.collectHead(func() { g.readUntil(start, g.headTimeout) }); {
	case errors.Is(err, errHeadTooLarge):
		return g.end(err, http.StatusRequestHeaderFieldsTooLarge)
	case errors.Is(err, errHeadTooShort):
		return g.end(err, http.StatusBadRequest)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return g.end(err, http.StatusRequestTimeout)
	case err != nil:
		return g.end(err, 0)
	}
	g.readUntil(start, 0)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wantsHead = false
	return nil
}

// collectHead reads up to and including the blank line. Blank lines before the request line count, and are dropped.
func (g *guard) collectHead(beforeWait func()) error {
	head := g.room[:0]
	for size := 0; ; {
		if g.in.Buffered() == 0 {
			beforeWait()
		}
		if _, err := g.in.Peek(1); err != nil {
			return err
		}
		piece, _ := g.in.Peek(g.in.Buffered())
		if end := bytes.IndexByte(piece, '\n'); end >= 0 {
			piece = piece[:end+1]
		}
		if size += len(piece); size > g.maxHead {
			return errHeadTooLarge
		}
		head = append(head, piece...)
		_, _ = g.in.Discard(len(piece)) // The bytes are buffered.
		switch {
		case string(head) == "\n" || string(head) == "\r\n":
			head = head[:0]
		case bytes.HasSuffix(head, []byte("\n\r\n")) || bytes.HasSuffix(head, []byte("\n\n")):
			if len(head) < shortestHead {
				return errHeadTooShort
			}
			g.head = maskControls(head)
			return nil
		}
	}
}

// end closes the connection, after a response if status is not zero, and returns cause.
// The connection is given up either way, so failures here change nothing.
func (g *guard) end(cause error, status int) error {
	if status != 0 {
		_ = g.SetDeadline(time.Now().Add(lingerTime))
		_, _ = fmt.Fprintf(g.Conn, "HTTP/1.1 %d %s\r\nDate: %s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
			status, http.StatusText(status), time.Now().UTC().Format(http.TimeFormat))
		_ = g.CloseWrite()
		_, _ = io.Copy(io.Discard, g.in)
	}
	_ = g.Conn.Close()
	return cause
}

// readUntil sets the read deadline, or clears it for a zero timeout. It fails only where the next read will too.
func (g *guard) readUntil(start time.Time, timeout time.Duration) {
	var deadline time.Time
	if timeout > 0 {
		deadline = start.Add(timeout)
	}
	_ = g.SetReadDeadline(deadline)
}

func (g *guard) Write(p []byte) (written int, err error) {
	g.mu.Lock()
	hijacked := g.hijacked
	g.mu.Unlock()
	if hijacked {
		return g.Conn.Write(p)
	}
	for written < len(p) && err == nil {
		if err = g.SetWriteDeadline(time.Now().Add(stallTimeout)); err == nil {
			var n int
			n, err = g.Conn.Write(p[written:min(len(p), written+writeStep)])
			written += n
		}
	}
	return written, err
}

// CloseWrite is what net/http looks for to close without losing a response to a reset.
func (g *guard) CloseWrite() error {
	if half, ok := g.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func (g *guard) Close() error {
	defer g.release()
	return g.Conn.Close()
}
