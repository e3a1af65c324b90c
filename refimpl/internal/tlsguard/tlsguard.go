// Package tlsguard serves TLS 1.3 with crypto/tls, and adds the tls rows that crypto/tls has no setting for.
package tlsguard

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const maxChainBytes = 64 << 10

var errKeyExhausted = fmt.Errorf("the connection has reached %s", limits.TLSMaxRecordsPerKey)

// NewListener returns a listener whose connections offer the given ALPN protocols, and shake hands on first use.
func NewListener(inner net.Listener, certificate tls.Certificate, values limits.Values, protocols ...string) net.Listener {
	return &listener{Listener: inner, values: values, config: &tls.Config{
		Certificates: []tls.Certificate{certificate},
		MinVersion:   tls.VersionTLS13,
		NextProtos:   protocols,
		// A client certificate is optional and grants nothing; only the size of its chain is judged.
		ClientAuth:            tls.RequestClientCert,
		VerifyPeerCertificate: chainCheck(values.Int(limits.TLSMaxChain)),
		// With these two, the records that go out under the traffic key can be counted from the writes.
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}}
}

// chainCheck returns a hook whose error crypto/tls reports as bad_certificate.
func chainCheck(maxCertificates int) func([][]byte, [][]*x509.Certificate) error {
	return func(chain [][]byte, _ [][]*x509.Certificate) error {
		size := 0
		for _, certificate := range chain {
			size += len(certificate)
		}
		if len(chain) > maxCertificates || size > maxChainBytes {
			return fmt.Errorf("a chain of %d certificates and %d bytes exceeds %s", len(chain), size, limits.TLSMaxChain)
		}
		return nil
	}
}

type listener struct {
	net.Listener
	config *tls.Config
	values limits.Values
}

func (l *listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	records := l.values.Amount(limits.TLSMaxRecordsPerKey)
	guarded := &conn{Conn: tls.Server(newRecordGuard(socket, l.values), l.config), recordsLeft: records,
		reserve: records / 4}
	guarded.retiring, guarded.retire = context.WithCancel(context.Background())
	return guarded, nil
}

// conn is a TLS connection that ends before its key has protected too many records,
// since crypto/tls cannot start a KeyUpdate.
type conn struct {
	*tls.Conn
	retiring context.Context
	retire   context.CancelFunc
	reserve  int64

	writing     sync.Mutex
	recordsLeft int64
}

// localAddr carries the signal to retire, since the local address is all that net/http shows a handler of its connection.
type localAddr struct {
	net.Addr
	retiring context.Context
}

// LocalAddr returns the address that UntilRetiring takes.
func (c *conn) LocalAddr() net.Addr { return localAddr{c.Conn.LocalAddr(), c.retiring} }

// Retiring returns a context that ends when the connection has a quarter of its key's records left.
func Retiring(socket net.Conn) context.Context {
	if guarded, ok := socket.(*conn); ok {
		return guarded.retiring
	}
	return context.Background()
}

// UntilRetiring returns a context that also ends when the connection with this local address has a quarter of its
// key's records left, so that its protocol can close in its own way. Without TLS that never happens.
func UntilRetiring(ctx context.Context, local net.Addr) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if guarded, ok := local.(localAddr); ok {
		stop := context.AfterFunc(guarded.retiring, cancel)
		context.AfterFunc(ctx, func() { stop() })
	}
	return ctx, cancel
}

// CloseWhenRetiring makes an HTTP/1 response the last of its connection once that is retiring.
func CloseWhenRetiring(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if guarded, ok := r.Context().Value(http.LocalAddrContextKey).(localAddr); ok && guarded.retiring.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// Write keeps the key's last record for close_notify.
func (c *conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	records := int64(len(p)+maxRecordBytes-1) / maxRecordBytes
	if records >= c.recordsLeft {
		_ = c.CloseWrite()
		return 0, errKeyExhausted
	}
	if c.recordsLeft -= records; c.recordsLeft <= c.reserve {
		c.retire()
	}
	return c.Conn.Write(p)
}
