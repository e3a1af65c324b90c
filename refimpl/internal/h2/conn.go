// Package h2 is the server side of an HTTP/2 connection (RFC 9113) that holds the grpc rows.
// Neither net/http nor grpc-go can: both treat a header block on any closed stream as a connection error.
package h2

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
)

const (
	initialWindow    = 65535
	maxWindow        = math.MaxInt32
	minFrameBytes    = 1 << 14
	maxFrameBytes    = 1<<24 - 1
	headerTableBytes = 4096

	// Handlers wait while this much output is queued, and reading waits at twice as much.
	maxQueuedBytes = 64 << 10
	// Connections times streams times the largest body would be far more than any machine has.
	maxHeldBytes = 512 << 20
	// stallTimeout ends a connection that is not read, and a stream whose window stays shut.
	stallTimeout = 30 * time.Second
	// A closing connection reads on a little, or the kernel's reset could overtake the GOAWAY.
	lingerTime  = 500 * time.Millisecond
	lingerBytes = 1 << 20
)

// Server holds what the connections of one listener share.
type Server struct {
	Handler http.Handler
	Limits  limits.Values
	// Oversized answers a request whose header list is too long. If it is nil, the stream is reset instead.
	Oversized http.Handler

	// held counts the body bytes of the requests being handled.
	held atomic.Int64
}

// conn has one goroutine that reads, one that writes, and one for each handler.
// All of them queue frames under mu, so that frames leave in the order of the changes that they announce.
type conn struct {
	*Server
	socket   net.Conn
	ctx      context.Context
	framer   *http2.Framer
	handlers sync.WaitGroup

	mu       sync.Mutex
	queue    bytes.Buffer
	queued   sync.Cond // there is output, or the connection is closed
	writable sync.Cond // there is room in the queue or a window, or a stream is closed
	encoder  *hpack.Encoder
	encoded  bytes.Buffer
	decoder  *hpack.Decoder
	block    headerBlock
	flood    floodGuard

	streams      map[uint32]*stream
	running      int
	lastStreamID uint32
	resets       []uint32 // the latest streams that this side reset, oldest first

	receive           receiveWindow
	sendWindow        int64
	peerInitialWindow int64

	headDeadline, idleDeadline time.Time
	greeted, acknowledged      bool
	draining, closed           bool
}

// Serve speaks HTTP/2 on socket, and returns once it is closed and its handlers have ended.
// When ctx ends it takes no new stream, and gives those that are open shutdown_grace.
func (server *Server) Serve(ctx context.Context, socket net.Conn) { server.serve(ctx, socket, socket) }

func (server *Server) serve(ctx context.Context, socket net.Conn, source io.Reader) {
	ctx, cancel := tlsguard.UntilRetiring(ctx, socket.LocalAddr())
	defer cancel()
	c := &conn{
		Server:            server,
		socket:            socket,
		ctx:               context.WithValue(context.WithoutCancel(ctx), http.LocalAddrContextKey, socket.LocalAddr()),
		decoder:           hpack.NewDecoder(headerTableBytes, nil),
		flood:             newFloodGuard(),
		streams:           map[uint32]*stream{},
		sendWindow:        initialWindow,
		peerInitialWindow: initialWindow,
	}
	c.queued.L, c.writable.L = &c.mu, &c.mu
	c.encoder = hpack.NewEncoder(&c.encoded)
	input := bufio.NewReader(source)
	c.framer = http2.NewFramer(&c.queue, input)
	c.framer.SetMaxReadFrameSize(c.setting(limits.GRPCMaxFrameBytes))
	c.greet()

	var background sync.WaitGroup
	served := make(chan struct{})
	background.Go(c.writeLoop)
	background.Go(func() { c.drainWhenDone(ctx, served) })
	c.close(c.readLoop(input))
	close(served)
	background.Wait()

	if half, ok := socket.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = socket.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, input, lingerBytes)
	}
	_ = socket.Close()
	c.handlers.Wait()
}

func (c *conn) setting(row limits.ID) uint32 { return uint32(min(c.Limits.Amount(row), maxWindow)) }

// after returns the deadline that a time row sets from now, or none if the row is off.
func (c *conn) after(row limits.ID) time.Time {
	if timeout := c.Limits.Duration(row); timeout > 0 {
		return time.Now().Add(timeout)
	}
	return time.Time{}
}

// greet queues the server's preface. Here and elsewhere a frame goes to a buffer, so that writing it cannot fail.
func (c *conn) greet() {
	_ = c.framer.WriteSettings(
		http2.Setting{ID: http2.SettingHeaderTableSize, Val: headerTableBytes},
		http2.Setting{ID: http2.SettingEnablePush, Val: 0},
		http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: c.setting(limits.GRPCMaxConcurrentStreams)},
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: c.setting(limits.GRPCStreamWindowBytes)},
		http2.Setting{ID: http2.SettingMaxFrameSize,
			Val: min(max(c.setting(limits.GRPCMaxFrameBytes), minFrameBytes), maxFrameBytes)},
		http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: c.setting(limits.GRPCMaxHeaderListBytes)},
	)
	// A connection's window cannot be set, only raised; a smaller one comes about by withholding credit.
	c.receive = receiveWindow{available: initialWindow,
		owed: int64(c.setting(limits.GRPCConnectionWindowBytes)) - initialWindow}
	if c.receive.owed > 0 {
		_ = c.framer.WriteWindowUpdate(0, c.receive.settle())
	}
	c.headDeadline, c.idleDeadline = c.after(limits.HTTPHeadTimeout), c.after(limits.HTTPIdleTimeout)
	c.armRead()
}

// armRead sets the deadline that fits the connection's state.
func (c *conn) armRead() {
	var deadline time.Time
	switch {
	case c.closed, c.draining && len(c.streams) == 0:
		deadline = time.Now()
	case !c.greeted, c.block.streamID != 0:
		deadline = c.headDeadline
	case len(c.streams) == 0:
		deadline = c.idleDeadline
	}
	_ = c.socket.SetReadDeadline(deadline)
}

func (c *conn) readLoop(input io.Reader) error {
	for _, want := range []byte(http2.ClientPreface) {
		var got [1]byte
		if _, err := io.ReadFull(input, got[:]); err != nil {
			return err
		}
		if got[0] != want {
			return errProtocol
		}
	}
	for {
		header, err := c.framer.ReadFrameHeader()
		if err != nil {
			return err
		}
		frame, err := c.framer.ReadFrameForHeader(header)
		if err := c.accept(header, frame, err); err != nil {
			return err
		}
	}
}

// accept acts on a frame, or on the error from parsing it, and returns an error that ends the connection.
func (c *conn) accept(header http2.FrameHeader, frame http2.Frame, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.queue.Len() > 2*maxQueuedBytes && !c.closed {
		c.writable.Wait()
	}
	if c.closed {
		return net.ErrClosed
	}
	defer c.queued.Signal()
	var fault http2.StreamError
	switch {
	case err == nil:
		err = c.onFrame(frame)
	case errors.As(err, &fault) && (header.Type == http2.FrameHeaders || c.isIdle(header.StreamID)):
		// A header block that goes undecoded leaves HPACK out of step, and an idle stream cannot be reset.
		return errProtocol
	}
	if errors.As(err, &fault) {
		c.reset(fault.StreamID, fault.Code)
		return c.flood.onReset()
	}
	return err
}

func (c *conn) writeLoop() {
	var output []byte
	for {
		c.mu.Lock()
		for c.queue.Len() == 0 && !c.closed {
			c.queued.Wait()
		}
		output = append(output[:0], c.queue.Bytes()...)
		c.queue.Reset()
		c.writable.Broadcast()
		if !c.closed {
			_ = c.socket.SetWriteDeadline(time.Now().Add(stallTimeout))
		}
		c.mu.Unlock()
		if len(output) == 0 {
			return
		}
		if _, err := c.socket.Write(output); err != nil {
			c.close(net.ErrClosed)
			return
		}
	}
}

func (c *conn) drainWhenDone(ctx context.Context, served <-chan struct{}) {
	select {
	case <-served:
		return
	case <-ctx.Done():
	}
	c.mu.Lock()
	if !c.closed {
		c.draining = true
		_ = c.framer.WriteGoAway(c.lastStreamID, http2.ErrCodeNo, nil)
		c.queued.Signal()
		c.armRead()
	}
	c.mu.Unlock()
	select {
	case <-served:
	case <-time.After(c.Limits.Duration(limits.ShutdownGrace)):
		c.close(net.ErrClosed)
	}
}

// close cancels every stream, and tells the peer why if the cause is one that it can still hear of.
func (c *conn) close(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	var fault http2.ConnectionError
	switch {
	case errors.As(cause, &fault):
		_ = c.framer.WriteGoAway(c.lastStreamID, http2.ErrCode(fault), nil)
	case errors.Is(cause, http2.ErrFrameTooLarge):
		_ = c.framer.WriteGoAway(c.lastStreamID, http2.ErrCodeFrameSize, nil)
	case errors.Is(cause, os.ErrDeadlineExceeded) && !c.draining:
		_ = c.framer.WriteGoAway(c.lastStreamID, http2.ErrCodeNo, nil)
	}
	c.closed = true
	for _, s := range c.streams {
		c.remove(s)
	}
	c.armRead()
	_ = c.socket.SetWriteDeadline(time.Now().Add(lingerTime))
	c.queued.Signal()
	c.writable.Broadcast()
}
