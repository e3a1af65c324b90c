package listen

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

// Stream is one request on HTTP/2, below the binding that it belongs to.
type Stream struct {
	Conn *HTTP2
	ID   uint32

	channel    StreamChannel
	out        *outbox
	ctx        context.Context
	cancel     context.CancelFunc
	verb, path string
	header     http.Header

	// These belong to the connection's reader, until it has emitted the Frame.
	body              []byte
	withheld, emitted bool
	// window is guarded by the connection; begun and inBlock belong to the outbox.
	window         int64
	begun, inBlock bool
}

// StreamChannel is a Channel on HTTP/2.
type StreamChannel interface {
	Channel
	HTTP2Stream() *Stream
	// take is told of the request so far, and reports whether it has dealt with it.
	take(event Event, ended bool) bool
}

// HTTP2Stream returns the stream itself.
func (s *Stream) HTTP2Stream() *Stream { return s }

// Block encodes fields without the dynamic table, so that blocks can be sent in any order.
func Block(fields ...hpack.HeaderField) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range fields {
		field.Sensitive = !field.IsPseudo()
		_ = encoder.WriteField(field) // A bytes.Buffer does not fail.
	}
	return block.Bytes()
}

func (s *Stream) run() {
	defer s.cancel()
	err := s.out.run(s.ctx)
	if s.inBlock {
		s.Conn.writing.Unlock()
	}
	if !errors.Is(err, errEnded) {
		s.Conn.sink.emit(Closed, s.channel)
	}
}

func (s *Stream) receive(data []byte, ended bool) {
	if !s.emitted {
		s.body = append(s.body, data...)
		s.emitted = s.channel.take(Event{Kind: Frame, At: time.Now(), Channel: s.channel, Path: s.path, Header: s.header,
			Data: s.body}, ended)
	}
}

// overflows reports a request of which no more will be kept, or of which no more can come for want of credit.
func (s *Stream) overflows() bool {
	return len(s.body) > maxFrameBytes || s.withheld && len(s.body) > h2.InitialWindow/2
}

// Frames sends frames as they are, with no other between them and no regard to flow control.
// A HEADERS frame among them takes the place of the ordinary one.
func (s *Stream) Frames(frames ...h2.Frame) {
	s.out.add(func() error { return s.writeFrames(frames) })
}

// write keeps the connection to itself while a header block is unfinished, since no other frame may come inside one.
func (s *Stream) write(frames func() error) error {
	if !s.inBlock {
		s.Conn.writing.Lock()
	}
	err := frames()
	if !s.inBlock {
		s.Conn.writing.Unlock()
	}
	return err
}

func (s *Stream) writeFrames(frames []h2.Frame) error {
	return s.write(func() error {
		for _, frame := range frames {
			s.begun = s.begun || frame.Type == http2.FrameHeaders
			s.inBlock = (frame.Type == http2.FrameHeaders || frame.Type == http2.FrameContinuation) &&
				!frame.Flags.Has(http2.FlagHeadersEndHeaders)
			if err := s.Conn.framer.WriteRawFrame(frame.Type, frame.Flags, frame.Stream, frame.Payload); err != nil {
				return err
			}
		}
		return nil
	})
}

// dataWriter sends DATA frames as the client's windows allow.
type dataWriter struct{ stream *Stream }

func (w dataWriter) Write(data []byte) (written int, err error) {
	stream, conn := w.stream, w.stream.Conn
	for err == nil && written < len(data) {
		var size int64
		conn.update(func() {
			for stream.ctx.Err() == nil && min(conn.window, stream.window) <= 0 {
				conn.credited.Wait()
			}
			if err = stream.ctx.Err(); err == nil {
				size = min(int64(len(data)-written), h2.FrameBytes, conn.window, stream.window)
				conn.window, stream.window = conn.window-size, stream.window-size
			}
		})
		if err == nil {
			err = stream.write(func() error { return conn.framer.WriteData(stream.ID, false, data[written:][:size]) })
			written += int(size)
		}
	}
	return written, err
}

// Drop closes the connection, with every stream on it.
func (s *Stream) Drop() {
	s.out.add(func() error { return errors.Join(s.Conn.conn.Close(), errEnded) })
}

// Mark asks for a Flushed event.
func (s *Stream) Mark() { s.out.mark(s.Conn.sink, s.channel) }
