package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// The record layer and alerts: https://www.rfc-editor.org/rfc/rfc8446#section-5.1
const (
	tlsHeaderBytes     = 5
	tlsAlertRecord     = 21
	tlsHandshakeRecord = 22

	unexpectedMessage tls.AlertError = 10
	badCertificate    tls.AlertError = 42
	decodeError       tls.AlertError = 50
)

// tlsConfig returns settings that a case may change.
func tlsConfig(t *harness.T) *tls.Config {
	t.Open()
	config := t.Server().Endpoint().TLS.Clone()
	config.NextProtos, config.ClientSessionCache = []string{http2.NextProtoTLS, "http/1.1"}, nil
	return config
}

// dialPlain returns a socket below TLS, on which all must be done within the wait.
func dialPlain(t *harness.T, wait time.Duration) net.Conn {
	ctx, cancel := context.WithTimeout(t.Context(), t.Timeout())
	defer cancel()
	socket, err := t.Server().Endpoint().Dial(ctx)
	if err != nil {
		t.Block("no further connection could be made: %s", ending(err))
	}
	_ = socket.SetDeadline(time.Now().Add(wait))
	stop := context.AfterFunc(t.Context(), func() { _ = socket.Close() })
	t.Cleanup(func() {
		stop()
		_ = socket.Close()
	})
	return socket
}

func clientHello(t *harness.T, size int) []byte {
	hello, err := attacks.ClientHello(tlsConfig(t), size)
	if err != nil {
		panic(err)
	}
	return hello
}

// alertWith words an alert as crypto/tls does, whose own errors carry only that text.
func alertWith(alert error) string { return "the alert \"" + alert.Error() + "\"" }

// tlsReply words how a handshake ended, where nil means that the server went on.
func tlsReply(t *harness.T, sent string, err error) message.Reply {
	outcome, detail := message.Closed, ending(err)
	var alert tls.AlertError
	var failure *net.OpError
	switch {
	case err == nil:
		outcome, detail = message.Accepted, "the handshake went on"
	case errors.As(err, &failure) && failure.Op == "remote error":
		outcome, detail = message.Rejected, alertWith(failure.Err)
	case errors.As(err, &alert):
		outcome, detail = message.Rejected, alertWith(alert)
	case errors.Is(err, os.ErrDeadlineExceeded):
		outcome, detail = message.Silent, "no answer"
	}
	t.Sent("%s", sent)
	t.Observe("%s", detail)
	t.Transcribe(verdict.Sent, sent)
	t.Transcribe(verdict.Received, detail)
	return message.RawReply(outcome, sent, detail)
}

// readServerHello returns nil for the start of a handshake message, and an alert as the error.
func readServerHello(socket net.Conn) error {
	var start [tlsHeaderBytes + 2]byte
	switch _, err := io.ReadFull(socket, start[:]); {
	case err != nil:
		return err
	case start[0] == tlsHandshakeRecord:
		return nil
	case start[0] == tlsAlertRecord:
		return tls.AlertError(start[len(start)-1])
	}
	return errors.New("the answer is not TLS")
}

// finishHandshake returns nil once the server has sent data. In TLS 1.3 a client is done before the server has judged
// its flight.
func finishHandshake(t *harness.T, secure *tls.Conn) error {
	if err := secure.Handshake(); err != nil {
		return err
	}
	greeting := "OPTIONS * HTTP/1.1\r\nHost: " + t.Server().Endpoint().URL.Host + "\r\n\r\n"
	if secure.ConnectionState().NegotiatedProtocol == http2.NextProtoTLS {
		const emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
		greeting = http2.ClientPreface + emptySettings
	}
	// This fails if the server has already left, and its alert is then still there to read.
	_, _ = io.WriteString(secure, greeting)
	_, err := io.ReadFull(secure, make([]byte, 1))
	return err
}
