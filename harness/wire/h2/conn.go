// Package h2 is an HTTP/2 client (RFC 9113) that works frame by frame, so that a case can break any rule.
//
// One goroutine uses a Conn. Another reads, and only records what the server does.
package h2

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// The values that hold until a server announces others.
const (
	InitialWindow = 65535
	FrameBytes    = 1 << 14
	TableBytes    = 4096
)

// OpenWindow is more than a case ever receives, so that the client need not return credit.
const OpenWindow = 1 << 30

// writeBytes is how much must get through within one timeout.
const writeBytes = 64 << 10

// Options configure a Conn.
type Options struct {
	// Timeout is the longest wait for the server to read or to give credit.
	Timeout time.Duration
	// Log gets a line for each frame, from any goroutine. It never holds the value of a request's field.
	Log func(direction, text string)
}

// State is what the server has done to the connection so far.
type State struct {
	// Greeted is set by the server's first SETTINGS frame, and Acknowledged by its answer to the client's.
	Greeted, Acknowledged bool
	// Window is the credit that is left on the connection, and PeakWindow the most that it has been.
	Window, PeakWindow int
	// Resets counts the RST_STREAM frames that carried an error, of which LastReset is the latest.
	Resets    int
	LastReset http2.ErrCode
	// GoAway is the first error that a GOAWAY has carried, if WentAway is set.
	GoAway   http2.ErrCode
	WentAway bool
	// Closed is set when reading has ended, and Reason says how unless that was orderly.
	Closed bool
	Reason string
	// Stalled is set when the server has not read for the length of the timeout.
	Stalled bool

	settings   map[http2.SettingID]uint32
	lastServed uint32
	pong       [8]byte
}

// Setting returns a value that the server has announced, or the fallback.
func (s State) Setting(id http2.SettingID, fallback int) int {
	if value, ok := s.settings[id]; ok {
		return int(min(value, 1<<31-1))
	}
	return fallback
}

func (s State) failed() bool { return s.Closed || s.GoAway != http2.ErrCodeNo }

// Ending says how the connection has become unusable for new requests, or is empty.
func (s State) Ending() string {
	switch {
	case s.WentAway:
		return "GOAWAY " + s.GoAway.String()
	case s.Closed && s.Reason != "":
		return "the connection failed (" + s.Reason + ")"
	case s.Closed:
		return "the connection closed"
	case s.Stalled:
		return "the server stopped reading"
	}
	return ""
}

// Conn is the client side of one connection.
type Conn struct {
	ctx     context.Context
	socket  net.Conn
	options Options
	changed chan struct{}

	nextID, pings uint32
	tableSized    bool
	// inBlock is set while a header block is unfinished, which no other frame may interrupt.
	inBlock, broken bool

	mu      sync.Mutex
	state   State
	streams map[uint32]*Stream
	// owed holds the acknowledgements that go out ahead of the next frames.
	owed []Frame
}

// New sends the preface on a socket, which it closes when ctx ends. It does not wait for the server.
func New(ctx context.Context, socket net.Conn, options Options) *Conn {
	c := &Conn{ctx: ctx, socket: socket, options: options, changed: make(chan struct{}, 1), nextID: 1,
		streams: map[uint32]*Stream{}, state: State{Window: InitialWindow, PeakWindow: InitialWindow}}
	stop := context.AfterFunc(ctx, c.Close)
	// Reading starts afterwards, or an acknowledgement could overtake the preface.
	c.write([]byte(http2.ClientPreface))
	c.Send(Settings(http2.Setting{ID: http2.SettingEnablePush},
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: OpenWindow}),
		WindowUpdate(0, OpenWindow))
	go func() {
		defer stop()
		err := c.read()
		c.update(func() { c.state.Closed, c.state.Reason = true, wire.Broken(wire.Closed, 0, err).Reason })
	}()
	return c
}

// Close drops the connection.
func (c *Conn) Close() { _ = c.socket.Close() }

// State returns a snapshot.
func (c *Conn) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.settings = maps.Clone(state.settings)
	return state
}

func (c *Conn) update(change func()) {
	c.mu.Lock()
	// A server that has given the connection up may never read again, and a write must not wait for it.
	if change(); c.state.failed() {
		_ = c.socket.SetWriteDeadline(time.Now())
	}
	c.mu.Unlock()
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Send writes frames as they are, whatever the windows, and reports whether they all went out.
func (c *Conn) Send(frames ...Frame) bool {
	var output []byte
	c.mu.Lock()
	if !c.inBlock {
		frames, c.owed = append(c.owed, frames...), nil
	}
	for _, frame := range frames {
		switch frame.Type {
		case http2.FrameData:
			c.state.Window -= len(frame.Payload)
			if s := c.streams[frame.Stream]; s != nil {
				s.credit -= len(frame.Payload)
			}
		case http2.FrameHeaders, http2.FrameContinuation:
			c.inBlock = !frame.Flags.Has(http2.FlagHeadersEndHeaders)
		}
		output = frame.appendTo(output)
	}
	c.mu.Unlock()
	if len(frames) > 0 && !c.broken {
		c.options.Log("sent", Describe(frames))
	}
	return c.write(output)
}

func (c *Conn) write(output []byte) bool {
	for len(output) > 0 && !c.broken {
		_ = c.socket.SetWriteDeadline(time.Now().Add(c.options.Timeout))
		if c.broken = c.State().failed(); c.broken {
			break
		}
		n, err := c.socket.Write(output[:min(len(output), writeBytes)])
		if output, c.broken = output[n:], err != nil; errors.Is(err, os.ErrDeadlineExceeded) {
			c.update(func() { c.state.Stalled = !c.state.failed() })
		}
	}
	return !c.broken
}

// Wait reports whether the condition came to hold in time and before the connection closed.
// Meanwhile it acknowledges the server's settings and pings.
func (c *Conn) Wait(wait time.Duration, condition func() bool) bool {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		c.Send()
		if state, held := c.State(), condition(); held || state.Closed || state.Stalled {
			return held
		}
		select {
		case <-c.changed:
		case <-timer.C:
			return condition()
		case <-c.ctx.Done():
			return false
		}
	}
}

// Sync reports whether a PING came back, which shows that the server has read all that went before.
func (c *Conn) Sync() bool {
	c.pings++
	data := [8]byte(fmt.Appendf(nil, "sync%04x", uint16(c.pings)))
	c.Send(Frame{Type: http2.FramePing, Payload: data[:]})
	return c.Wait(c.options.Timeout, func() bool { state := c.State(); return state.pong == data || state.WentAway }) &&
		!c.State().WentAway
}

// NextID reserves a stream id, for a stream whose fate is only counted in State.
func (c *Conn) NextID() uint32 {
	c.nextID += 2
	return c.nextID - 2
}

// Encode returns a header block that leaves the dynamic table as it is.
func (c *Conn) Encode(fields []hpack.HeaderField) (block []byte) {
	// A table below the default must be confirmed at the start of the next block: RFC 7541, 4.2.
	if size := c.State().Setting(http2.SettingHeaderTableSize, TableBytes); size < TableBytes && !c.tableSized {
		block, c.tableSized = TableSize(size), true
	}
	for _, field := range fields {
		block = append(block, Literal(field)...)
	}
	return block
}
