package listen

import (
	"net"
	"sync"
	"sync/atomic"
)

// Opening is the first thing that a server writes on a connection: its response to a WebSocket upgrade, or its
// first HTTP/2 frame.
type Opening struct {
	rewrite atomic.Pointer[func(string) string]
}

// Rewrite changes the opening of each later connection.
func (o *Opening) Rewrite(rewrite func(opening string) string) { o.rewrite.Store(&rewrite) }

type openingListener struct {
	net.Listener
	opening *Opening
}

func (l openingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.opening.apply(conn), nil
}

func (o *Opening) apply(conn net.Conn) net.Conn {
	if rewrite := o.rewrite.Load(); rewrite != nil {
		return &openingConn{Conn: conn, rewrite: *rewrite}
	}
	return conn
}

type openingConn struct {
	net.Conn
	rewrite func(string) string
	opened  sync.Once
}

func (c *openingConn) Write(p []byte) (int, error) {
	data := p
	c.opened.Do(func() { data = []byte(c.rewrite(string(p))) })
	if _, err := c.Conn.Write(data); err != nil {
		return 0, err
	}
	return len(p), nil
}
