package h2call

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	breach     = http2.ConnectionError(http2.ErrCodeProtocol)
	overflowed = http2.ConnectionError(http2.ErrCodeFlowControl)
)

// readFrame handles one frame, and returns an error only if it ends the connection.
func (c *Conn) readFrame(first bool) error {
	frame, err := c.framer.ReadFrame()
	if fault, ok := errors.AsType[http2.StreamError](err); ok {
		c.reset(fault.StreamID, fault.Code, fmt.Errorf("%w: %w", ErrProtocol, err))
		return nil
	} else if err != nil {
		return err
	}
	if first && frame.Header().Type != http2.FrameSettings {
		return breach
	}
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		return c.onSettings(frame, first)
	case *http2.HeadersFrame:
		c.block = headerBlock{fields: http.Header{}, endsStream: frame.StreamEnded()}
		return c.onFragment(frame.StreamID, frame.HeaderBlockFragment(), frame.HeadersEnded())
	case *http2.ContinuationFrame:
		return c.onFragment(frame.StreamID, frame.HeaderBlockFragment(), frame.HeadersEnded())
	case *http2.DataFrame:
		c.onData(frame)
	case *http2.WindowUpdateFrame:
		return c.onWindowUpdate(frame)
	case *http2.RSTStreamFrame:
		c.onStream(frame.StreamID, func(s *Stream) {
			s.wasReset = true
			s.fail(fmt.Errorf("the server reset the stream with %s", frame.ErrCode))
		})
	case *http2.PingFrame:
		if !frame.IsAck() {
			c.write(func() error { return c.framer.WritePing(true, frame.Data) })
		}
	case *http2.GoAwayFrame:
		c.onGoAway(frame.LastStreamID)
	case *http2.PushPromiseFrame:
		return breach
	}
	return nil
}

// onStream changes a stream unless it has been closed, in which case late frames for it are ignored.
func (c *Conn) onStream(id uint32, change func(*Stream)) {
	c.update(func() {
		if s := c.streams[id]; s != nil {
			change(s)
		}
	})
}

func (c *Conn) reset(id uint32, code http2.ErrCode, cause error) {
	needed := false
	c.onStream(id, func(s *Stream) { needed, s.wasReset = !s.wasReset, true })
	if needed {
		c.write(func() error { return c.framer.WriteRSTStream(id, code) })
	}
	c.onStream(id, func(s *Stream) { s.fail(cause) })
}

func (c *Conn) onSettings(frame *http2.SettingsFrame, first bool) error {
	if frame.IsAck() {
		return nil
	}
	if err := frame.ForeachSetting(http2.Setting.Valid); err != nil {
		return err
	}
	c.write(func() error {
		if size, ok := frame.Value(http2.SettingHeaderTableSize); ok {
			c.encoder.SetMaxDynamicTableSizeLimit(min(size, headerTableSize))
		}
		c.update(func() {
			if streams, ok := frame.Value(http2.SettingMaxConcurrentStreams); ok {
				c.maxOpen = streams
			} else if first {
				c.maxOpen = math.MaxUint32
			}
			if window, ok := frame.Value(http2.SettingInitialWindowSize); ok {
				for _, s := range c.streams {
					s.window += int64(window) - c.streamWindow
				}
				c.streamWindow = int64(window)
			}
		})
		return c.framer.WriteSettingsAck()
	})
	return nil
}

func (c *Conn) onWindowUpdate(frame *http2.WindowUpdateFrame) (err error) {
	c.update(func() {
		window := &c.window
		if s := c.streams[frame.StreamID]; s != nil {
			window = &s.window
		} else if frame.StreamID != 0 {
			return
		}
		if *window += int64(frame.Increment); *window > math.MaxInt32 {
			err = overflowed
		}
	})
	return err
}

func (c *Conn) onGoAway(lastServed uint32) {
	c.update(func() {
		c.draining = true
		for id, s := range c.streams {
			if id > lastServed {
				s.fail(errGoingAway)
			}
		}
	})
	c.closeIfDrained()
}

func (c *Conn) closeIfDrained() {
	c.mu.Lock()
	drained := c.draining && c.open == 0 && c.err == nil
	c.mu.Unlock()
	if drained {
		c.Close()
	}
}

func (c *Conn) onData(frame *http2.DataFrame) {
	var fault http2.ErrCode
	var padding uint32
	c.onStream(frame.StreamID, func(s *Stream) {
		switch {
		case s.err != nil:
		case s.head == nil:
			fault = http2.ErrCodeProtocol
		case s.body.Len()+len(frame.Data()) > receiveWindow:
			fault = http2.ErrCodeFlowControl
		default:
			s.body.Write(frame.Data())
			padding = frame.Length - uint32(len(frame.Data()))
			if frame.StreamEnded() {
				s.fail(io.EOF)
			}
		}
	})
	if fault != http2.ErrCodeNo {
		c.reset(frame.StreamID, fault, fmt.Errorf("%w: %s", ErrProtocol, fault))
	}
	c.credit(0, frame.Length)
	c.credit(frame.StreamID, padding)
}

func (c *Conn) credit(id, amount uint32) {
	if amount > 0 {
		c.write(func() error { return c.framer.WriteWindowUpdate(id, amount) })
	}
}

// headerBlock is a HEADERS frame and its CONTINUATION frames, while they arrive.
type headerBlock struct {
	fields                  http.Header
	encodedBytes, listBytes int64
	endsStream              bool
}

// collectField stops collecting over the limit. Decoding goes on, so that the dynamic table stays in step.
func (c *Conn) collectField(field hpack.HeaderField) {
	if c.block.listBytes += int64(field.Size()); c.block.listBytes <= c.values.Amount(limits.GRPCMaxHeaderListBytes) {
		c.block.fields.Add(field.Name, field.Value)
	}
}

func (c *Conn) onFragment(id uint32, fragment []byte, last bool) error {
	cost := int64(len(fragment))
	if !last {
		cost = max(cost, 1) // Or empty frames could go on for ever.
	}
	if c.block.encodedBytes += cost; c.block.encodedBytes > c.values.Amount(limits.GRPCMaxHeaderBlockBytes) {
		return LimitError{limits.GRPCMaxHeaderBlockBytes}
	}
	if _, err := c.decoder.Write(fragment); err != nil || last && c.decoder.Close() != nil {
		return http2.ConnectionError(http2.ErrCodeCompression)
	}
	if !last {
		return nil
	}
	if c.block.listBytes > c.values.Amount(limits.GRPCMaxHeaderListBytes) {
		c.reset(id, http2.ErrCodeEnhanceYourCalm, LimitError{limits.GRPCMaxHeaderListBytes})
		return nil
	}
	status, malformed := c.block.fields.Get(":status"), false
	c.onStream(id, func(s *Stream) {
		if malformed = s.err == nil && s.head == nil && status == ""; malformed || s.err != nil ||
			strings.HasPrefix(status, "1") {
			return
		}
		if s.head == nil {
			s.head = c.block.fields
		}
		if c.block.endsStream {
			s.trailer = c.block.fields
			s.fail(io.EOF)
		}
	})
	if malformed {
		c.reset(id, http2.ErrCodeProtocol, fmt.Errorf("%w: the response has no status", ErrProtocol))
	}
	return nil
}
