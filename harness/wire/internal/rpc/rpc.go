// Package rpc makes gRPC calls for the tunnel and the typed service. It leaves HTTP/2 to net/http, and does
// without grpc-go, which sends no malformed message and hides how a call ended.
package rpc

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const maxHeadBytes = 1 << 20

// Call is one RPC, whose Body holds its messages with their prefixes.
type Call struct {
	wire.Message
	// Decode turns a message of the reply into JSON-RPC.
	Decode func(data []byte) ([]byte, error)
	// Explain gives the JSON-RPC error behind a status other than OK, or nil.
	Explain func(status int, trailer http.Header) []byte
}

// Prepare turns a message into a call. Its error says why the binding cannot carry the message.
type Prepare func(context.Context, wire.Message) (Call, error)

// Prefix returns the five bytes before an uncompressed message of that length.
func Prefix(length int) []byte { return binary.BigEndian.AppendUint32([]byte{0}, uint32(length)) }

type conn struct {
	endpoint wire.Endpoint
	sink     wire.Sink
	prepare  Prepare
	ctx      context.Context
	cancel   context.CancelFunc
	aborts   sync.Map

	mu   sync.Mutex
	pool []*http.ClientConn
}

// New returns a Conn that shares a connection among calls, and dials another only when it is full or gone.
func New(endpoint wire.Endpoint, sink wire.Sink, prepare Prepare) wire.Conn {
	c := &conn{endpoint: endpoint, sink: sink, prepare: prepare}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *conn) Send(number int, message wire.Message) {
	ctx, abort := context.WithCancel(c.ctx)
	c.aborts.Store(number, abort)
	go func() {
		defer c.Abort(number)
		c.exchange(ctx, message, func(event wire.Event) {
			// After an abort, errors are of our own making.
			if event.Number = number; ctx.Err() == nil {
				c.sink(event)
			}
		})
	}()
}

func (c *conn) Abort(number int) {
	if abort, ok := c.aborts.LoadAndDelete(number); ok {
		abort.(context.CancelFunc)()
	}
}

func (c *conn) CloseWrite() {}

func (c *conn) Close() { c.cancel() }

func (c *conn) exchange(ctx context.Context, message wire.Message, emit wire.Sink) {
	call, err := c.prepare(ctx, message)
	if slices.ContainsFunc(call.Header, illegal) {
		err = errors.New("gRPC metadata cannot hold this header line")
	}
	if err != nil {
		emit(wire.Event{Kind: wire.Unfit, Reason: err.Error()})
		return
	}
	client, err := c.reserve()
	if err != nil {
		emit(wire.Broken(wire.Closed, 0, err))
		return
	}
	body, feed := io.Pipe()
	defer func() { _ = body.Close() }()
	go func() {
		out := bufio.NewWriterSize(feed, 16<<10)
		err := cmp.Or(call.Body.Write(ctx, out), out.Flush())
		_ = feed.CloseWithError(err)
		emit(wire.Broken(wire.Written, 0, err))
	}()
	response, err := client.RoundTrip(c.request(call, body).WithContext(ctx))
	if err != nil {
		emit(broken(err))
		return
	}
	// Closing the body waits for the request to end, which a cancelled call does at once.
	context.AfterFunc(ctx, func() { _ = response.Body.Close() })
	// Status 200 says nothing in gRPC, so that only another one is an HTTP answer.
	if response.StatusCode != http.StatusOK {
		emit(wire.Event{Kind: wire.Head, Status: response.StatusCode, Header: response.Header})
	}
	emit(readReply(call, response, emit))
}

func illegal(field wire.Field) bool {
	return !httpguts.ValidHeaderFieldName(field.Name) || !httpguts.ValidHeaderFieldValue(field.Value)
}

func (c *conn) request(call Call, body io.ReadCloser) *http.Request {
	location, header := c.endpoint.HTTPURL(), call.Header.HTTP()
	location.Path = cmp.Or(call.Path, location.Path)
	header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/grpc+proto"))
	header.Set("Te", "trailers")
	return &http.Request{Method: cmp.Or(call.Verb, http.MethodPost), URL: location, Host: header.Get("Host"),
		Header: header, Body: body}
}

func (c *conn) reserve() (*http.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pool = slices.DeleteFunc(c.pool, func(client *http.ClientConn) bool { return client.Err() != nil })
	for _, client := range c.pool {
		if client.Reserve() == nil {
			return client, nil
		}
	}
	// TLS is the endpoint's business, so the library sees HTTP/2 by prior knowledge.
	transport := &http.Transport{Protocols: new(http.Protocols), DisableCompression: true,
		MaxResponseHeaderBytes: maxHeadBytes, DialContext: c.dial}
	transport.Protocols.SetUnencryptedHTTP2(true)
	client, err := transport.NewClientConn(c.ctx, "http", "target:80")
	if err != nil {
		return nil, err
	}
	c.pool = append(c.pool, client)
	return client, client.Reserve()
}

func (c *conn) dial(context.Context, string, string) (net.Conn, error) {
	socket, err := c.endpoint.Connect(c.ctx, "h2")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c.ctx, func() { _ = socket.Close() })
	return struct{ net.Conn }{socket}, nil
}
