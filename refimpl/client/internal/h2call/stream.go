package h2call

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Stream is one request and its response. The connection's mutex guards it.
type Stream struct {
	conn     *Conn
	id       uint32
	window   int64
	uploaded chan struct{}
	detach   func() bool

	head, trailer http.Header
	body          bytes.Buffer
	// unacknowledged counts the bytes read since the last WINDOW_UPDATE.
	unacknowledged int
	// err is io.EOF once the response is complete, and nothing that follows changes it.
	err                         error
	admitted, sentAll, wasReset bool
}

func (s *Stream) fail(err error) { s.err = cmp.Or(s.err, err) }

// Start starts a request, which ends with ctx. It is sent while the response is read. The caller closes the stream.
func (c *Conn) Start(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) *Stream {
	s := &Stream{conn: c, uploaded: make(chan struct{})}
	s.detach = context.AfterFunc(ctx, func() { c.update(func() { s.fail(context.Cause(ctx)) }) })
	fields := []hpack.HeaderField{
		{Name: ":method", Value: method},
		{Name: ":scheme", Value: target.Scheme},
		{Name: ":authority", Value: target.Host},
		{Name: ":path", Value: target.RequestURI()},
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			secret := slices.Contains([]string{"Authorization", "Cookie", "Dpop"}, name)
			fields = append(fields, hpack.HeaderField{Name: strings.ToLower(name), Value: value, Sensitive: secret})
		}
	}
	go func() {
		defer close(s.uploaded)
		if s.admit() {
			c.write(func() error { return s.writeHead(fields, len(body) == 0) })
			s.writeBody(body)
		}
	}()
	return s
}

// admit waits for the server's settings, and until they allow one more stream.
func (s *Stream) admit() (admitted bool) {
	c := s.conn
	c.update(func() {
		for s.err == nil && !c.draining && c.open >= c.maxOpen {
			c.changed.Wait()
		}
		if c.draining {
			s.fail(cmp.Or(c.err, errGoingAway))
		}
		if admitted = s.err == nil; admitted {
			s.admitted = true
			c.open++
		}
	})
	return admitted
}

// writeHead takes an id under the write lock, since ids must reach the server in order.
func (s *Stream) writeHead(fields []hpack.HeaderField, last bool) error {
	c := s.conn
	c.update(func() {
		if c.draining {
			s.fail(cmp.Or(c.err, errGoingAway))
		} else {
			s.id, s.window, s.sentAll, c.streams[c.nextID] = c.nextID, c.streamWindow, last, s
			c.nextID += 2
			c.draining = c.nextID > maxStreamID
		}
	})
	if s.id == 0 {
		return nil
	}
	c.encoded.Reset()
	for _, field := range fields {
		_ = c.encoder.WriteField(field) // A bytes.Buffer does not fail.
	}
	first := c.encoded.Next(dataFrameBytes)
	err := c.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: s.id, BlockFragment: first,
		EndHeaders: c.encoded.Len() == 0, EndStream: last})
	for err == nil && c.encoded.Len() > 0 {
		fragment := c.encoded.Next(dataFrameBytes)
		err = c.framer.WriteContinuation(s.id, c.encoded.Len() == 0, fragment)
	}
	return err
}

func (s *Stream) writeBody(body []byte) {
	c := s.conn
	for len(body) > 0 {
		var size int64
		c.update(func() {
			for s.err == nil && min(c.window, s.window) <= 0 {
				c.changed.Wait()
			}
			if s.err == nil {
				size = min(int64(len(body)), dataFrameBytes, c.window, s.window)
				c.window, s.window, s.sentAll = c.window-size, s.window-size, size == int64(len(body))
			}
		})
		if size == 0 {
			return
		}
		c.write(func() error { return c.framer.WriteData(s.id, size == int64(len(body)), body[:size]) })
		body = body[size:]
	}
}

// Head waits for the response's header fields, among them ":status".
func (s *Stream) Head() (http.Header, error) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	for s.head == nil && s.err == nil {
		s.conn.changed.Wait()
	}
	if s.head == nil {
		return nil, s.err
	}
	return s.head, nil
}

func (s *Stream) Read(p []byte) (int, error) {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	for s.body.Len() == 0 && s.err == nil {
		c.changed.Wait()
	}
	if s.body.Len() == 0 {
		return 0, s.err
	}
	n, _ := s.body.Read(p)
	if s.unacknowledged += n; s.unacknowledged >= receiveWindow/4 && s.err == nil {
		go c.credit(s.id, uint32(s.unacknowledged)) // A server that has stopped reading must not hold up the caller.
		s.unacknowledged = 0
	}
	return n, nil
}

// Trailer returns the fields that ended the response, once Read has returned io.EOF.
func (s *Stream) Trailer() http.Header {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	return s.trailer
}

// Close frees the stream, and cancels it unless both sides have finished.
func (s *Stream) Close() {
	c := s.conn
	s.detach()
	c.update(func() { s.fail(net.ErrClosed) })
	go func() {
		<-s.uploaded
		c.mu.Lock()
		finished := s.sentAll && errors.Is(s.err, io.EOF) || c.err != nil
		c.mu.Unlock()
		if !finished {
			c.reset(s.id, http2.ErrCodeCancel, net.ErrClosed)
		}
		c.update(func() {
			if delete(c.streams, s.id); s.admitted {
				c.open--
			}
		})
		c.closeIfDrained()
	}()
}
