package server_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/grpc"
)

// naiveHTTP2 serves gRPC with no defence at all: it takes any frame and any header block, and ignores the client's windows.
type naiveHTTP2 struct {
	settings []http2.Setting
	// tableBytes is the size of the dynamic table, which it does not announce.
	tableBytes uint32
	// before sees each frame first, and reports whether it has dealt with it.
	before func(c *naiveConn, frame http2.Frame) bool
	// onBlock does the same for each finished header block.
	onBlock func(c *naiveConn, id uint32, block []byte) bool
}

type naiveRequest struct {
	fields []hpack.HeaderField
	body   bytes.Buffer
}

type naiveConn struct {
	*http2.Framer
	handler  http.Handler
	decoder  *hpack.Decoder
	block    []byte
	requests map[uint32]*naiveRequest
	// decoded is never freed, so that what a header bomb costs does not depend on the garbage collector.
	decoded [][]hpack.HeaderField
	// count and kept are for a fault's own use.
	count int
	kept  [][]byte
}

func (n naiveHTTP2) serve(ctx context.Context, config refimpl.Config) error {
	address, err := url.Parse(config.URLs[0])
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address.Host)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	handler := grpc.Handler(config.Server)
	if config.Middleware != nil {
		handler = config.Middleware(handler)
	}
	for {
		socket, err := listener.Accept()
		if err != nil {
			return nil
		}
		go n.converse(socket, handler)
	}
}

func (n naiveHTTP2) converse(socket net.Conn, handler http.Handler) {
	defer func() { _ = socket.Close() }()
	input := bufio.NewReader(socket)
	if _, err := input.Discard(len(http2.ClientPreface)); err != nil {
		return
	}
	c := &naiveConn{Framer: http2.NewFramer(socket, input), handler: handler, requests: map[uint32]*naiveRequest{},
		decoder: hpack.NewDecoder(cmp.Or(n.tableBytes, 4096), nil)}
	_ = c.WriteSettings(n.settings...)
	for {
		header, err := c.ReadFrameHeader()
		if err != nil {
			return
		}
		frame, err := c.ReadFrameForHeader(header)
		if err != nil {
			_ = c.WriteRSTStream(header.StreamID, http2.ErrCodeProtocol)
		} else if (n.before == nil || !n.before(c, frame)) && n.accept(c, frame) != nil {
			return
		}
	}
}

func (n naiveHTTP2) accept(c *naiveConn, frame http2.Frame) error {
	id := frame.Header().StreamID
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		if !frame.IsAck() {
			return c.WriteSettingsAck()
		}
	case *http2.PingFrame:
		return c.WritePing(true, frame.Data)
	case interface {
		HeaderBlockFragment() []byte
		HeadersEnded() bool
	}:
		if c.block = append(c.block, frame.HeaderBlockFragment()...); !frame.HeadersEnded() {
			return nil
		}
		block := c.block
		if c.block = nil; n.onBlock != nil && n.onBlock(c, id, block) {
			return nil
		}
		fields, err := c.decoder.DecodeFull(block)
		for i := range fields {
			fields[i].Value = strings.Clone(fields[i].Value)
		}
		c.requests[id], c.decoded = &naiveRequest{fields: fields}, append(c.decoded, fields)
		return err
	case *http2.DataFrame:
		if frame.Length > 0 {
			_ = c.WriteWindowUpdate(0, frame.Length)
			_ = c.WriteWindowUpdate(id, frame.Length)
		}
		if request := c.requests[id]; request != nil {
			if request.body.Write(frame.Data()); frame.StreamEnded() {
				c.respond(id)
			}
		}
	}
	return nil
}

func (c *naiveConn) respond(id uint32) {
	request, recorder := httptest.NewRequest(http.MethodPost, "/", &c.requests[id].body), httptest.NewRecorder()
	for _, field := range c.requests[id].fields {
		if field.Name == ":path" {
			request.URL.Path = field.Value
		} else if !field.IsPseudo() {
			request.Header.Add(field.Name, field.Value)
		}
	}
	delete(c.requests, id)
	c.handler.ServeHTTP(recorder, request)
	c.writeFields(id, false, ":status", strconv.Itoa(recorder.Code), "content-type", "application/grpc")
	for part := range slices.Chunk(recorder.Body.Bytes(), 16<<10) {
		_ = c.WriteData(id, false, part)
	}
	c.writeFields(id, true, "grpc-status", recorder.Header().Get(http.TrailerPrefix+"Grpc-Status"))
}

func (c *naiveConn) writeFields(id uint32, last bool, namesAndValues ...string) {
	var block bytes.Buffer
	for pair := range slices.Chunk(namesAndValues, 2) {
		_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1], Sensitive: true})
	}
	_ = c.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Bytes(), EndHeaders: true,
		EndStream: last})
}

// hoarding keeps a buffer for each frame of a type, for as long as the connection lasts.
func hoarding(kind http2.FrameType, size int) naiveHTTP2 {
	return naiveHTTP2{before: func(c *naiveConn, frame http2.Frame) bool {
		if frame.Header().Type == kind {
			c.kept = append(c.kept, bytes.Repeat([]byte{1}, size))
		}
		return false
	}}
}

// oneLoop is held by the connection that a single-threaded server is busy with.
var oneLoop sync.Mutex

// monopolised gives all its time to a connection once that has sent the picked frames, until that connection ends.
func monopolised(frames int, picked func(http2.Frame) bool) naiveHTTP2 {
	return naiveHTTP2{before: func(c *naiveConn, frame http2.Frame) bool {
		oneLoop.Lock()
		defer oneLoop.Unlock()
		if picked(frame) {
			c.count++
		}
		if c.count < frames {
			return false
		}
		for err := error(nil); err == nil; {
			_, err = c.ReadFrame()
		}
		return true
	}}
}

func ofType(kind http2.FrameType) func(http2.Frame) bool {
	return func(frame http2.Frame) bool { return frame.Header().Type == kind }
}
