package server

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"net"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// smallRecords stands in for a limit that no budget can reach.
const smallRecords = 128

// recordReader hands crypto/tls one record at a time, and counts them.
type recordReader struct {
	net.Conn
	input         *bufio.Reader
	left, records int
}

func (r *recordReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		header, err := r.input.Peek(tlsHeaderBytes)
		if err != nil {
			return 0, err
		}
		r.left, r.records = tlsHeaderBytes+int(binary.BigEndian.Uint16(header[3:])), r.records+1
	}
	n, err := r.input.Read(p[:min(len(p), r.left)])
	r.left -= n
	return n, err
}

// keyWatcher follows the use of the server's key. crypto/tls handles a KeyUpdate in silence, so it shows
// only as a record that holds no data. Session tickets look the same, but come before the first data.
type keyWatcher struct {
	*tls.Conn
	below         *recordReader
	sawData       bool
	used, updates atomic.Int64
}

func (w *keyWatcher) Read(p []byte) (int, error) {
	before := w.below.records
	n, err := w.Conn.Read(p)
	if records := w.below.records - before; records > 1 && w.sawData && n > 0 {
		w.updates.Add(1)
	} else if w.updates.Load() == 0 {
		w.used.Add(int64(records))
	}
	w.sawData = w.sawData || n > 0
	return n, err
}

func recordLimit(t *harness.T) int {
	const row = limits.TLSMaxRecordsPerKey
	if t.Limits().Int(row) >= harness.MaxRequests && !t.ApplyLimits(limits.Values{}.WithInt(row, smallRecords)) {
		t.Skip("needs a declared limit below %s records, or a launched server that applies small limits; see "+
			"docs/fixtures.md", common.Comma(harness.MaxRequests))
	}
	return t.Limits().Int(row)
}

func wearKey(t *harness.T) {
	dialHTTP2(t).Close()
	limit, session := recordLimit(t), t.Open()
	socket := dialPlain(t, t.Timeout())
	below := &recordReader{Conn: socket, input: bufio.NewReader(socket)}
	key := &keyWatcher{Conn: tls.Client(below, tlsConfig(t)), below: below}
	if err := key.Handshake(); err != nil {
		t.Given(tlsReply(t, "a plain handshake", err))
	}
	_ = socket.SetDeadline(time.Time{})
	p := greetHTTP2(t, session, key)
	t.Sent("requests on one connection, one after another, where a key may protect %s records", common.Comma(limit))
	for deadline := time.Now().Add(t.Effort()); time.Now().Before(deadline); {
		reply := p.call()
		state, used := p.State(), int(key.used.Load())
		t.Require(used).To(BeNumerically("<=", limit), "more than %s records came under one key", common.Comma(limit))
		switch {
		case key.updates.Load() > 0:
			t.Observe("a KeyUpdate came before the limit")
			return
		case state.WentAway && state.GoAway == http2.ErrCodeNo:
			t.Observe("the connection was retired with GOAWAY NO_ERROR before the limit")
			return
		}
		if !t.Prefer(reply.Outcome).NotTo(BeElementOf(message.Closed, message.Silent),
			"after %s records a request was lost without warning: %s", common.Comma(used), reply) {
			return
		}
	}
	t.Skip("only %s records came within the patience; pass a longer --patience", common.Comma(int(key.used.Load())))
}
