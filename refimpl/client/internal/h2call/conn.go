// Package h2call is the client side of an HTTP/2 connection (RFC 9113) that holds the grpc rows.
// Neither net/http nor grpc-go can: both let HPACK index the authorization field, and neither bounds a header block
// exactly.
package h2call

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	initialWindow = 65535
	// receiveWindow is all that a stream buffers.
	receiveWindow = 1 << 20
	// dataFrameBytes is the frame size that every peer accepts.
	dataFrameBytes  = 16384
	headerTableSize = 4096
	maxStreamID     = 1<<31 - 1
	// closeTimeout bounds the sending of GOAWAY.
	closeTimeout = 500 * time.Millisecond
)

// LimitError says which row the server has exceeded.
type LimitError struct{ Row limits.ID }

func (e LimitError) Error() string { return "the server exceeded " + string(e.Row) }

// ErrProtocol is matched by the error for any other breach of HTTP/2.
var ErrProtocol = errors.New("the server broke HTTP/2")

var errGoingAway = errors.New("the connection is closing")

// Conn is a connection to a server.
type Conn struct {
	socket net.Conn
	values limits.Values
	framer *http2.Framer

	// writing is taken before mu, never after.
	writing sync.Mutex
	encoder *hpack.Encoder
	encoded bytes.Buffer

	// These belong to the reading goroutine.
	decoder *hpack.Decoder
	block   headerBlock

	mu sync.Mutex
	// changed is broadcast after any change to what mu guards.
	changed              *sync.Cond
	streams              map[uint32]*Stream
	nextID               uint32
	open, maxOpen        uint32
	window, streamWindow int64
	draining             bool
	err                  error
}

// New starts HTTP/2 on a socket, which the connection then owns.
func New(socket net.Conn, values limits.Values) *Conn {
	c := &Conn{
		socket: socket, values: values, framer: http2.NewFramer(socket, bufio.NewReader(socket)),
		streams: map[uint32]*Stream{}, nextID: 1, window: initialWindow, streamWindow: initialWindow,
	}
	c.changed = sync.NewCond(&c.mu)
	c.encoder = hpack.NewEncoder(&c.encoded)
	c.decoder = hpack.NewDecoder(headerTableSize, c.collectField)
	c.framer.SetMaxReadFrameSize(c.setting(limits.GRPCMaxFrameBytes))
	go c.run()
	return c
}

func (c *Conn) setting(row limits.ID) uint32 { return uint32(min(c.values.Amount(row), 1<<24-1)) }

// Usable reports whether the connection takes new streams.
func (c *Conn) Usable() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.draining
}

// Drain takes no more streams, and closes the connection when the open ones have ended.
func (c *Conn) Drain() { c.onGoAway(maxStreamID) }

// Close fails every open stream.
func (c *Conn) Close() {
	c.goAway(http2.ErrCodeNo, errGoingAway)
	_ = c.socket.Close()
}

func (c *Conn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

// write reports no error, since the reading goroutine will then fail every stream.
func (c *Conn) write(frames func() error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if frames() != nil {
		_ = c.socket.SetReadDeadline(time.Now().Add(closeTimeout)) // A response may still wait to be read.
	}
}

func (c *Conn) goAway(code http2.ErrCode, cause error) {
	first := false
	c.update(func() {
		first, c.err, c.draining = c.err == nil, cmp.Or(c.err, cause), true
		for _, stream := range c.streams {
			stream.fail(c.err)
		}
	})
	if first {
		_ = c.socket.SetDeadline(time.Now().Add(closeTimeout))
		c.write(func() error { return c.framer.WriteGoAway(0, code, nil) })
	}
}

func (c *Conn) run() {
	c.write(func() error {
		_, err := io.WriteString(c.socket, http2.ClientPreface)
		return errors.Join(err, c.framer.WriteSettings(
			http2.Setting{ID: http2.SettingEnablePush},
			http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindow},
			http2.Setting{ID: http2.SettingMaxFrameSize, Val: max(c.setting(limits.GRPCMaxFrameBytes), dataFrameBytes)},
			http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: c.setting(limits.GRPCMaxHeaderListBytes)},
		), c.framer.WriteWindowUpdate(0, receiveWindow))
	})
	var err error
	for first := true; err == nil; first = false {
		err = c.readFrame(first)
	}
	code, isBreach := errors.AsType[http2.ConnectionError](err)
	switch _, isLimit := errors.AsType[LimitError](err); {
	case errors.Is(err, http2.ErrFrameTooLarge):
		c.goAway(http2.ErrCodeFrameSize, LimitError{limits.GRPCMaxFrameBytes})
	case isLimit:
		c.goAway(http2.ErrCodeProtocol, err)
	case isBreach:
		c.goAway(http2.ErrCode(code), fmt.Errorf("%w: %w", ErrProtocol, err))
	default: // Not wrapped, since io.EOF would pass for the end of a response.
		c.goAway(http2.ErrCodeNo, errors.New("the connection ended: "+err.Error()))
	}
	_, _ = io.Copy(io.Discard, c.socket) // Unread input would make TCP discard the GOAWAY. Its deadline ends this.
	_ = c.socket.Close()
}
