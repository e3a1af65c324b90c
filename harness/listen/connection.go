package listen

import (
	"bufio"
	"context"
	"net"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// connection is the Channel of a socket that carries lines.
type connection struct {
	out    *outbox
	ctx    context.Context
	conn   net.Conn
	buffer *bufio.Writer
	sink   Sink
	// self is the Channel that events name.
	self Channel
}

func newConnection(ctx context.Context, conn net.Conn, sink Sink) *connection {
	c := &connection{out: newOutbox(), ctx: ctx, conn: conn, buffer: bufio.NewWriterSize(conn, pipeBytes), sink: sink}
	go func() { _ = c.out.run(ctx) }() // The reader reports the end of the connection.
	return c
}

func (c *connection) Head(int, http.Header) {}

func (c *connection) Send(payload wire.Payload) {
	c.out.add(func() error { return writeFramed(c.ctx, c.buffer, "", payload, "\n") })
}

func (c *connection) Finish(payload wire.Payload) { c.self.Send(payload) }

func (c *connection) Raw(payload wire.Payload) {
	c.out.add(func() error { return writeFramed(c.ctx, c.buffer, "", payload, "") })
}

func (c *connection) End() {}

func (c *connection) Drop() { c.out.add(c.conn.Close) }

func (c *connection) Mark() { c.out.mark(c.sink, c.self) }
