package listen

import (
	"bufio"
	"context"
	"io"
	"math"
	"net"
	"net/http"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

const maxStreams = 256

// HTTP2 is the server's end of one connection.
type HTTP2 struct {
	ctx  context.Context
	conn net.Conn
	sink Sink
	// bind gives a new stream the Channel of its binding.
	bind func(*Stream) StreamChannel

	writing sync.Mutex
	framer  *http2.Framer
	// replies holds the reader's own frames, so that it goes on reading while the client does not.
	replies chan func() error

	mu sync.Mutex
	// credited is broadcast when a window grows or a stream ends.
	credited             *sync.Cond
	streams              map[uint32]*Stream
	window, streamWindow int64
	objection            Objection
	indexed              map[string]bool
	withholding, ended   bool
}

func serveHTTP2(sink Sink, bind func(*Stream) StreamChannel) func(context.Context, net.Conn) {
	return func(ctx context.Context, conn net.Conn) {
		input := bufio.NewReader(conn)
		c := &HTTP2{ctx: ctx, conn: conn, sink: sink, bind: bind, framer: http2.NewFramer(conn, input),
			replies: make(chan func() error, 1024),
			streams: map[uint32]*Stream{}, window: h2.InitialWindow, streamWindow: h2.InitialWindow,
			indexed: map[string]bool{}}
		c.credited = sync.NewCond(&c.mu)
		preface := make([]byte, len(http2.ClientPreface))
		if _, err := io.ReadFull(input, preface); err == nil && string(preface) == http2.ClientPreface {
			c.serve()
			c.update(func() { c.ended = true })
			c.sink.emit(Control, nil)
		}
	}
}

// Objection is a client's RST_STREAM or GOAWAY with an error code. A cancellation is none.
type Objection struct {
	Frame http2.FrameType
	Code  http2.ErrCode
}

func (o Objection) String() string { return o.Frame.String() + " " + o.Code.String() }

// Objection returns the client's first, or the zero Objection.
func (c *HTTP2) Objection() Objection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objection
}

// Ended reports whether the connection is over: closed, or given up by a GOAWAY with an error.
func (c *HTTP2) Ended() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ended
}

// Indexable reports whether the client has sent a field of that name in any form but "never indexed".
func (c *HTTP2) Indexable(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.indexed[name]
}

// Withhold gives later streams no credit beyond their first window. One that fills most of it is a truncated Frame.
func (c *HTTP2) Withhold(on bool) { c.update(func() { c.withholding = on }) }

func (c *HTTP2) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.credited.Broadcast()
}

func (c *HTTP2) write(frames func() error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return frames()
}

func (c *HTTP2) reply(frames func() error) {
	select {
	case c.replies <- frames:
	case <-c.ctx.Done():
	}
}

func (c *HTTP2) serve() {
	c.framer.ReadMetaHeaders, c.framer.MaxHeaderListSize = hpack.NewDecoder(h2.TableBytes, nil), maxHeadBytes
	c.framer.SetMaxReadFrameSize(h2.FrameBytes)
	if c.framer.WriteSettings(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: maxStreams}) != nil {
		return
	}
	go func() {
		for {
			select {
			case frames := <-c.replies:
				_ = c.write(frames) // The reader reports the end of the connection.
			case <-c.ctx.Done():
				return
			}
		}
	}()
	for {
		frame, err := c.framer.ReadFrame()
		if err != nil {
			return
		}
		c.take(frame)
		// A real server would hang up now, and a client may wait for that.
		if goAway, ok := frame.(*http2.GoAwayFrame); ok && goAway.ErrCode != http2.ErrCodeNo {
			return
		}
	}
}

func (c *HTTP2) take(frame http2.Frame) {
	c.mu.Lock()
	stream, open := c.streams[frame.Header().StreamID], len(c.streams)
	c.mu.Unlock()
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		if !frame.IsAck() {
			c.settle(frame)
		}
	case *http2.PingFrame:
		if data := frame.Data; !frame.IsAck() {
			c.reply(func() error { return c.framer.WritePing(true, data) })
		}
	case *http2.MetaHeadersFrame:
		if id := frame.StreamID; open >= 2*maxStreams {
			c.reply(func() error { return c.framer.WriteRSTStream(id, http2.ErrCodeRefusedStream) })
		} else if stream == nil {
			c.begin(frame)
		}
	case *http2.DataFrame:
		c.credit(0, frame.Length)
		if stream == nil {
			break
		}
		if !stream.withheld && !frame.StreamEnded() {
			c.credit(stream.ID, frame.Length)
		}
		stream.receive(frame.Data(), frame.StreamEnded())
	case *http2.WindowUpdateFrame:
		c.update(func() {
			if frame.StreamID == 0 {
				c.window = min(c.window+int64(frame.Increment), math.MaxInt32)
			} else if stream != nil {
				stream.window = min(stream.window+int64(frame.Increment), math.MaxInt32)
			}
		})
	case *http2.RSTStreamFrame:
		if c.object(http2.FrameRSTStream, frame.ErrCode); stream != nil {
			stream.cancel()
		}
	case *http2.GoAwayFrame:
		c.object(http2.FrameGoAway, frame.ErrCode)
	}
}

func (c *HTTP2) settle(frame *http2.SettingsFrame) {
	if window, ok := frame.Value(http2.SettingInitialWindowSize); ok {
		c.update(func() {
			for _, stream := range c.streams {
				stream.window += int64(window) - c.streamWindow
			}
			c.streamWindow = int64(window)
		})
	}
	c.reply(c.framer.WriteSettingsAck)
}

func (c *HTTP2) credit(stream, amount uint32) {
	if amount > 0 {
		c.reply(func() error { return c.framer.WriteWindowUpdate(stream, amount) })
	}
}

func (c *HTTP2) object(frame http2.FrameType, code http2.ErrCode) {
	first := false
	c.update(func() {
		if first = c.objection == (Objection{}) && code != http2.ErrCodeNo && code != http2.ErrCodeCancel; first {
			c.objection = Objection{frame, code}
		}
	})
	if first {
		c.sink.emit(Control, nil)
	}
}

func (c *HTTP2) begin(frame *http2.MetaHeadersFrame) {
	stream := &Stream{Conn: c, ID: frame.StreamID, out: newOutbox(), verb: frame.PseudoValue("method"),
		path: frame.PseudoValue("path"), header: http.Header{}}
	stream.ctx, stream.cancel = context.WithCancel(c.ctx)
	c.update(func() {
		stream.window, stream.withheld, c.streams[stream.ID] = c.streamWindow, c.withholding, stream
		for _, field := range frame.RegularFields() {
			if stream.header.Add(field.Name, field.Value); !field.Sensitive && len(c.indexed) < maxStreams {
				c.indexed[field.Name] = true
			}
		}
	})
	context.AfterFunc(stream.ctx, func() { c.update(func() { delete(c.streams, stream.ID) }) })
	stream.channel = c.bind(stream)
	go stream.run()
	if frame.StreamEnded() {
		stream.receive(nil, true)
	}
}
