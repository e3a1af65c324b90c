package server

import (
	"crypto/tls"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	// largestHello is what the length of the extensions can express.
	largestHello     = 1<<16 - 1
	largestHandshake = 1<<24 - 1
	longestChain     = 1024
	maxChainBytes    = 64 * kib

	fixCompatRecords = "count the change_cipher_spec records of a handshake, and send unexpected_message after a few"
	fixChain         = "bound the number and size of certificates before you parse them, and send bad_certificate"
)

var (
	hugeOnTLS  = needs{Transports: common.OnNetwork, TLS: true, Once: true, Load: harness.HugeInput}
	floodOnTLS = needs{Transports: common.OnNetwork, TLS: true, Once: true, Load: harness.Flood}
)

func tlsLimitCases() []harness.Case {
	wentOn := func() OmegaMatcher { return HaveOutcome(message.Accepted) }
	hello := limit.ServerSize{
		Size: limit.Size{
			Row: limits.TLSMaxHandshakeBytes, What: "a ClientHello", Needs: hugeOnTLS, Floor: kib,
			Ceiling: largestHello, Refusal: "gets a decode_error alert",
			Fix: "hold the length that a handshake message declares against a limit, and send decode_error",
		},
		Send:    sendLongHello,
		Taken:   wentOn,
		Refused: func() OmegaMatcher { return beWorded(alertWith(decodeError)) },
	}
	chain := limit.ServerSize{
		Size: limit.Size{
			Row: limits.TLSMaxChain, What: "a certificate chain", Needs: hugeOnTLS, Floor: 1, Ceiling: longestChain,
			Refusal: "gets a bad_certificate alert",
			Fix:     fixChain,
		},
		Send:    func(t *harness.T, count int) message.Reply { return sendChain(t, count, 0) },
		Taken:   wentOn,
		Refused: func() OmegaMatcher { return beWorded(alertWith(badCertificate)) },
	}
	compat := limit.ServerSize{
		Size: limit.Size{
			Row: limits.TLSMaxCompatRecords, What: "a run of compatibility records", Needs: floodOnTLS, Floor: 1,
			Ceiling: harness.MaxRequests, Refusal: "gets an unexpected_message alert",
			Fix: fixCompatRecords,
		},
		Send:    sendCompatRecords,
		Taken:   wentOn,
		Refused: func() OmegaMatcher { return beWorded(alertWith(unexpectedMessage)) },
	}
	// The format bounds a valid ClientHello, so to take them all is no finding; tls/oversized-handshake goes beyond.
	hello.Measure = func(t *harness.T) { findBoundary(t, hello) }
	return slices.Concat(hello.Cases(), chain.Cases(), compat.Cases())
}

var tlsCases = []harness.Case{
	{
		ID:    limit.CaseID(limits.TLSMaxChain, "over", "bytes"),
		Title: "A certificate chain of over 64 KiB gets a bad_certificate alert",
		Rows:  rows{limits.TLSMaxChain},
		Fix:   fixChain,
		Needs: needs{Transports: common.OnNetwork, TLS: true, Once: true, Load: harness.HugeInput, Declared: limits.TLSMaxChain},
		Run: func(t *harness.T) {
			t.Expect(sendChain(t, 1, maxChainBytes)).To(beWorded(alertWith(badCertificate)))
		},
	},
	{
		ID:    limit.CaseID(limits.TLSMaxCompatRecords, "over", "flood"),
		Title: "A flood of compatibility records is turned away",
		Rows:  rows{limits.TLSMaxCompatRecords},
		Fix:   fixCompatRecords,
		// Without a declared value, the search for the boundary ends with this flood.
		Needs: needs{Transports: common.OnNetwork, TLS: true, Once: true, Load: harness.Flood, Declared: limits.TLSMaxCompatRecords},
		Run: func(t *harness.T) {
			if t.Limits().Int(limits.TLSMaxCompatRecords) >= harness.MaxRequests {
				t.Skip("the declared limit is beyond the budget of %s records", common.Comma(harness.MaxRequests))
			}
			expectTurnedAway(t, sendCompatRecords(t, harness.MaxRequests))
		},
	},
	{
		ID:    limit.CaseID(limits.TLSMaxRecordsPerKey, "over", ""),
		Title: "Before a key has protected too many records, it is updated or the connection is retired",
		Rows:  rows{limits.TLSMaxRecordsPerKey},
		Fix:   "count the records that you send, and send KeyUpdate or close in good order before the limit",
		Needs: needs{Transports: onHTTP2, TLS: true, Once: true, Load: harness.Flood},
		Run:   wearKey,
	},
	{
		ID:    "tls/oversized-handshake",
		Title: "A handshake message that declares 16 MiB is turned away before it is complete",
		Rows:  rows{limits.TLSMaxHandshakeBytes},
		Fix:   "hold the length that a handshake message declares against a limit before you buffer it",
		Needs: hugeOnTLS,
		Run: func(t *harness.T) {
			hello := attacks.Redeclare(clientHello(t, 0), largestHandshake)
			reply := sendHandshake(t, hello[:len(hello)-1], "all but the last byte of a ClientHello that declares "+common.Comma(largestHandshake)+" bytes")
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

func sendLongHello(t *harness.T, size int) message.Reply {
	return sendHandshake(t, clientHello(t, size), "a valid ClientHello of "+common.Comma(size)+" bytes")
}

// sendHandshake reads while it writes, since a server may answer and leave long before the end.
func sendHandshake(t *harness.T, message []byte, sent string) message.Reply {
	socket := dialPlain(t, t.Timeout())
	defer func() { _ = socket.Close() }()
	go func() { _, _ = socket.Write(attacks.HandshakeRecords(message)) }()
	return tlsReply(t, sent, readServerHello(socket))
}

// shakeHands sends the compatibility record of TLS 1.3 that many times.
func shakeHands(t *harness.T, config *tls.Config, compatRecords int) (version uint16, err error) {
	socket := dialPlain(t, t.Timeout())
	defer func() { _ = socket.Close() }()
	secure := tls.Client(attacks.RepeatCompatRecord(socket, compatRecords), config)
	err = finishHandshake(t, secure)
	return secure.ConnectionState().Version, err
}

func sendCompatRecords(t *harness.T, count int) message.Reply {
	config := tlsConfig(t)
	switch version, err := shakeHands(t, config, 1); {
	case err != nil:
		t.Given(tlsReply(t, "a plain handshake", err))
	case version < tls.VersionTLS13:
		t.Skip("the server speaks %s, and only TLS 1.3 has compatibility records", tls.VersionName(version))
	}
	_, err := shakeHands(t, config, count)
	return tlsReply(t, "a handshake with "+common.Comma(count)+" change_cipher_spec records", err)
}

func sendChain(t *harness.T, count, padding int) message.Reply {
	config, asked := tlsConfig(t), false
	present := func(count, padding int) error {
		chain, err := attacks.Chain(count, padding)
		if err != nil {
			panic(err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			asked = true
			return &chain, nil
		}
		_, err = shakeHands(t, config, 1)
		return err
	}
	switch err := present(1, 0); {
	case !asked:
		t.Skip("the server asks for no client certificate; have it request an optional one")
	case err != nil:
		t.Skip("even one certificate from an unknown authority got %s, so the length of a chain cannot be seen", tlsReply(t, "one certificate", err))
	}
	sent := "a client chain of " + common.Comma(count) + " certificates"
	if padding > 0 {
		sent = "a client certificate of over " + common.Comma(padding) + " bytes"
	}
	return tlsReply(t, sent, present(count, padding))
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
