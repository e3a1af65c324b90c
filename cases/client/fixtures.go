package client

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness"
)

// tripwire listens until the case ends, and notes any connection.
func tripwire(t *harness.T) (address string, touched *atomic.Bool) {
	socket := orPanic(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = socket.Close() })
	touched = new(atomic.Bool)
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			touched.Store(true)
			_ = conn.Close()
		}
	}()
	return socket.Addr().String(), touched
}

// otherOrigin serves on a loopback port of its own until the case ends, and returns its URL.
func otherOrigin(t *harness.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return server.URL
}

// tempFile returns the path of a file that lasts until the case ends.
func tempFile(t *harness.T, name, content string) string {
	directory := orPanic(os.MkdirTemp("", "mcp-conform"))
	t.Cleanup(func() { _ = os.RemoveAll(directory) })
	path := filepath.Join(directory, name)
	return orPanic(path, os.WriteFile(path, []byte(content), 0o600))
}
