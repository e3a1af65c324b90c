package listen

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

// openBothVersions serves Streamable HTTP in the version that each connection begins with.
func openBothVersions(config Config) (Listener, error) {
	socket, connect, err := config.listenTCP("http", "/mcp", "h2", "http/1.1")
	if err != nil {
		return Listener{}, err
	}
	opening, serveNew := new(Opening), serveHTTP2(config.Sink, newExchange)
	old := handedOver{socket, make(chan net.Conn), make(chan struct{})}
	stopOld := serveHTTP(old, httpHandler(config.Sink, config.frameBytes()))
	stop := acceptAll(socket, func(ctx context.Context, conn net.Conn) {
		peeked := peekedConn{conn, bufio.NewReader(conn)}
		if start, _ := peeked.input.Peek(3); string(start) == http2.ClientPreface[:3] {
			serveNew(ctx, opening.apply(peeked))
			return
		}
		select {
		case old.conns <- peeked:
			<-ctx.Done() // A return would close the connection.
		case <-ctx.Done():
		}
	})
	return Listener{Connect: connect, Opening: opening, Close: func() {
		stop()
		stopOld()
	}}, nil
}

type peekedConn struct {
	net.Conn
	input *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.input.Read(p) }

// handedOver is a listener for connections that another has accepted.
type handedOver struct {
	net.Listener
	conns  chan net.Conn
	closed chan struct{}
}

func (l handedOver) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l handedOver) Close() error {
	close(l.closed)
	return nil
}

// exchange is the Channel of one request of Streamable HTTP on HTTP/2.
type exchange struct {
	*Stream
	*response
}

func newExchange(s *Stream) StreamChannel {
	x := &exchange{Stream: s}
	x.response = &response{outbox: s.out, ctx: s.ctx, sink: s.Conn.sink, self: x, writeHead: x.writeFields,
		buffer: bufio.NewWriterSize(dataWriter{s}, h2.FrameBytes)}
	return x
}

// writeFields does nothing after a HEADERS frame of the case's own.
func (x *exchange) writeFields(status int, header http.Header) error {
	if x.Stream.begun {
		return nil
	}
	fields := []hpack.HeaderField{{Name: ":status", Value: strconv.Itoa(status)}}
	for name, values := range header {
		for _, value := range values {
			fields = append(fields, hpack.HeaderField{Name: strings.ToLower(name), Value: value})
		}
	}
	return x.writeFrames(h2.Headers(x.ID, Block(fields...), false))
}

func (x *exchange) take(event Event, ended bool) bool {
	if event.Verb, event.Truncated = x.verb, x.overflows(); !ended && !event.Truncated {
		return false
	}
	x.sink(event)
	return true
}

func (x *exchange) End() {
	x.out.add(func() error {
		return errors.Join(x.begin(http.StatusOK, nil), x.writeFrames(h2.Data(x.ID, nil, true)), errEnded)
	})
}

func (x *exchange) Drop() { x.Stream.Drop() }

func (x *exchange) Mark() { x.Stream.Mark() }
