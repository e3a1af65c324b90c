package server

import (
	"errors"
	"io"
	"os"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var tlsHandshakeCases = []harness.Case{
	{
		ID:    "tls/oversized-handshake",
		Title: "A handshake message that declares 16 MiB is turned away before it is complete",
		Rows:  rows{limits.TLSMaxHandshakeBytes},
		Fix:   "hold the length that a handshake message declares against a limit before you buffer it",
		Needs: hugeOnTLS,
		Run: func(t *harness.T) {
			hello := attacks.Redeclare(clientHello(t, 0), largestHandshake)
			reply := sendHandshake(t, hello[:len(hello)-1],
				"all but the last byte of a ClientHello that declares "+common.Comma(largestHandshake)+" bytes")
			requireAlive(t, reply)
			if reply.Outcome == message.Silent {
				t.NoBound("the server waited for the rest")
			}
		},
	},
	{
		ID:    "tls/stalled-handshake",
		Title: "A handshake that is never finished is cut off, and holds up no other client",
		Rows:  rows{limits.HTTPHeadTimeout},
		Fix:   "start the deadline for the first request at the accept, and shake hands outside the accept loop",
		Needs: needs{Transports: common.OnNetwork, TLS: true, Once: true, Load: harness.SlowInput},
		Run:   stallHandshake,
	},
}

// stallHandshake passes an early close, since a handshake may have a shorter deadline of its own.
func stallHandshake(t *harness.T) {
	records, row := attacks.HandshakeRecords(clientHello(t, 0)), limits.HTTPHeadTimeout
	if t.Transport() == wire.WebSocket {
		row = limits.WebSocketHandshakeTimeout
	}
	declared, wait := limit.Time(t, row)
	t.Open()
	started, socket := time.Now(), dialPlain(t, wait)
	_, _ = socket.Write(records[:len(records)/2])
	t.Sent("half of a ClientHello, and then nothing")
	t.Transcribe(verdict.Sent, "half of a ClientHello")
	closed := make(chan error, 1)
	go func() {
		_, err := io.CopyN(io.Discard, socket, 64*kib)
		closed <- err
	}()
	_, err := shakeHands(t, tlsConfig(t), 1)
	t.Require(errors.Is(err, os.ErrDeadlineExceeded)).To(BeFalse(),
		"meanwhile the handshake of another client got no answer")
	stillOpen, reference := errors.Is(<-closed, os.ErrDeadlineExceeded), limits.Values{}.Duration(row)
	if declared > 0 {
		t.Require(stillOpen).To(BeFalse(),
			"the connection was still open %s after the declared %s of %s", limit.Lateness, declared, row)
	}
	switch {
	case !stillOpen:
		t.Observe("closed after %s", limit.Roughly(time.Since(started)))
	case reference > wait:
		t.Skip("the connection was still open after %s, as with the reference; pass --patience %s to look further",
			wait, reference+limit.Lateness)
	default:
		t.NoBound("the connection was still open after %s", wait)
	}
}
