package listen

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"reflect"
	"sync"
)

// The record layer: https://www.rfc-editor.org/rfc/rfc8446#section-5.1
const (
	recordHeaderBytes = 5
	alertRecord       = 21
	handshakeRecord   = 22
	alertBytes        = 2
	fatalAlert        = 2
)

// TLS is how a listener shakes hands, and what it has seen of that. It serves one listener.
type TLS struct {
	// Certificate gives what the server presents.
	Certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Authority is the PEM that the client is told to trust.
	Authority string
	// Rewrite returns what goes out in place of each record of the server.
	Rewrite func(record []byte) []byte
	// OffersHTTP2 has a listener for Streamable HTTP speak that version too.
	OffersHTTP2 bool

	mu   sync.Mutex
	seen Handshakes
}

// Handshakes is what clients have shown under TLS so far.
type Handshakes struct {
	// Begun is set by the first record from a client.
	Begun bool
	// Retried is set by an unencrypted handshake record after the server's first answer: in TLS 1.3, a second hello.
	Retried bool
	// Alerted is set by a fatal alert, and Alert is the first.
	Alerted bool
	Alert   tls.AlertError
	// MostRecords is the most records of data that one key of a client has protected.
	MostRecords int
}

// Seen returns what clients have shown so far. A new alert is announced by a Control event.
func (t *TLS) Seen() Handshakes {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen
}

func (t *TLS) note(change func(*Handshakes)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.seen)
}

type secureListener struct {
	net.Listener
	config   Config
	settings *tls.Config
}

func (l *secureListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	below := &recordConn{Conn: conn, listener: l, input: bufio.NewReader(conn)}
	secured := tls.Server(below, l.settings)
	return &dataConn{Conn: secured, below: below, handshake: sync.OnceValue(func() error {
		defer func() { below.judged = below.records }()
		return secured.Handshake()
	})}, nil
}

func (l *secureListener) noteAlert(alert tls.AlertError) {
	first := false
	l.config.TLS.note(func(seen *Handshakes) {
		if first = !seen.Alerted; first {
			seen.Alerted, seen.Alert = true, alert
		}
	})
	if first {
		l.config.Sink.emit(Control, nil)
	}
}

// recordConn lies under crypto/tls, and hands it one record at a time.
type recordConn struct {
	net.Conn
	listener *secureListener
	input    *bufio.Reader
	answered sync.Once
	// These belong to the reader. Of the records so far, those up to judged have been counted against a key.
	left, records, judged int
	helloOver             bool
}

func (c *recordConn) Read(p []byte) (int, error) {
	if c.left == 0 {
		if err := c.beginRecord(); err != nil {
			return 0, err
		}
	}
	n, err := c.input.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

func (c *recordConn) beginRecord() error {
	header, err := c.input.Peek(recordHeaderBytes)
	if err != nil {
		return err
	}
	kind, size := header[0], int(binary.BigEndian.Uint16(header[3:]))
	c.left, c.records = recordHeaderBytes+size, c.records+1
	c.listener.config.TLS.note(func(seen *Handshakes) {
		seen.Begun, seen.Retried = true, seen.Retried || kind == handshakeRecord && c.helloOver
	})
	// crypto/tls would fail to decrypt an alert that a client sends before it has keys.
	if kind == alertRecord && size == alertBytes {
		if record, err := c.input.Peek(c.left); err == nil && record[recordHeaderBytes] == fatalAlert {
			c.listener.noteAlert(tls.AlertError(record[recordHeaderBytes+1]))
		}
	}
	return nil
}

// Write relies on crypto/tls to write whole records, and the first of them from within the handshake.
func (c *recordConn) Write(p []byte) (int, error) {
	c.answered.Do(func() { c.helloOver = true })
	rewrite := c.listener.config.TLS.Rewrite
	if rewrite == nil {
		return c.Conn.Write(p)
	}
	var rewritten []byte
	for rest := p; len(rest) > 0; {
		size := recordHeaderBytes + int(binary.BigEndian.Uint16(rest[3:]))
		rewritten, rest = append(rewritten, rewrite(rest[:size:size])...), rest[size:]
	}
	_, err := c.Conn.Write(rewritten)
	return len(p), err
}

// dataConn lies above crypto/tls, which handles a KeyUpdate in silence: it shows only as a record that yields no data.
type dataConn struct {
	net.Conn
	below     *recordConn
	handshake func() error
	underKey  int
}

func (c *dataConn) Read(p []byte) (n int, err error) {
	if err = c.handshake(); err == nil {
		n, err = c.Conn.Read(p)
	}
	below := c.below
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		// crypto/tls gives the alert's number in a type that it does not export.
		if alert := reflect.ValueOf(failure.Err); alert.CanUint() {
			below.listener.noteAlert(tls.AlertError(alert.Uint()))
		}
	}
	if n > 0 && below.records > below.judged {
		if c.underKey++; below.records > below.judged+1 {
			c.underKey = 1
		}
		below.judged = below.records
		below.listener.config.TLS.note(func(seen *Handshakes) { seen.MostRecords = max(seen.MostRecords, c.underKey) })
	}
	return n, err
}
