package client

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/gorilla/websocket"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const subprotocol = "mcp"

// closeLinger is how long a WebSocket is still read after its close frame, lest unread input make TCP discard that frame.
const closeLinger = 500 * time.Millisecond

func openWebSocket(ctx context.Context, s *session) (link, error) {
	c := s.client
	token, err := c.options.token(ctx)
	if err != nil {
		return nil, err
	}
	header := c.options.head(token, nil)
	if token != "" {
		if err := c.prover.Prove(http.MethodGet, c.endpoint, header); err != nil {
			return nil, err
		}
	}
	socket, err := c.dial(ctx, "http/1.1")
	if err != nil {
		return nil, lost(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	guard := &frameGuard{Conn: socket, input: bufio.NewReader(socket), headLeft: maxResponseHeadBytes, client: c}
	connected := func(context.Context, string, string) (net.Conn, error) { return guard, nil }
	dialer := websocket.Dialer{NetDialContext: connected, NetDialTLSContext: connected, Subprotocols: []string{subprotocol}}
	conn, response, err := dialer.Dial(c.endpoint.String(), header)
	if response != nil {
		c.prover.Learn(c.endpoint, response.Header)
	}
	switch {
	case response != nil && response.StatusCode != http.StatusSwitchingProtocols:
		err = &StatusError{HTTP: response.StatusCode, Header: response.Header}
	case response == nil:
		err = lost(ctx, err)
	case err != nil || conn.Subprotocol() != subprotocol || response.Header.Get("Sec-WebSocket-Extensions") != "":
		err = because(ErrInvalidResponse, "the server did not accept the upgrade as it was offered")
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	guard.upgraded = true
	conn.SetReadLimit(c.options.Limits.Amount(limits.WebSocketMaxMessageBytes))

	drained := make(chan struct{})
	go func() {
		defer close(drained)
		code, err := s.readMessages(conn)
		sendClose(conn, code)
		s.end(err)
		if code != websocket.CloseNormalClosure {
			_, _ = io.Copy(io.Discard, guard.input)
		}
	}()
	write := func(frame []byte) error { return conn.WriteMessage(websocket.TextMessage, frame) }
	return newDuplex(s, write, func() {
		sendClose(conn, websocket.CloseNormalClosure)
		select {
		case <-drained:
		case <-time.After(closeLinger):
		}
		_ = socket.Close()
	}), nil
}

// sendClose does nothing if a close frame has already been sent.
func sendClose(conn *websocket.Conn, code int) {
	_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Now().Add(closeLinger))
}

// readMessages returns the code with which to close, and why.
func (s *session) readMessages(conn *websocket.Conn) (int, error) {
	for {
		kind, reader, err := conn.NextReader()
		var message []byte
		if kind == websocket.TextMessage {
			message, err = io.ReadAll(reader)
		}
		switch closed, byPeer := errors.AsType[*websocket.CloseError](err); {
		case kind == websocket.BinaryMessage:
			return websocket.CloseUnsupportedData, because(ErrInvalidResponse, "the server sent a binary message")
		case errors.Is(err, websocket.ErrReadLimit):
			return websocket.CloseMessageTooBig, s.client.over(ErrTooLarge, limits.WebSocketMaxMessageBytes)
		case errors.Is(err, ErrTooLarge):
			return websocket.CloseMessageTooBig, err
		case byPeer:
			return websocket.CloseNormalClosure,
				because(ErrConnectionLost, "the WebSocket closed with code %d", closed.Code)
		case err != nil:
			return websocket.CloseProtocolError, because(ErrConnectionLost, "the WebSocket broke: %s", excerpt(err.Error()))
		case !utf8.Valid(message):
			return websocket.CloseInvalidFramePayloadData, because(ErrInvalidResponse, "a message is not UTF-8")
		case s.ctx.Err() == nil:
			s.receive(message, nil)
		}
	}
}

// frameGuard lies under the library, which bounds neither the response to the upgrade nor a single frame.
type frameGuard struct {
	net.Conn
	input    *bufio.Reader
	client   *Client
	upgraded bool
	headLeft int
	// frameLeft is what remains to be passed on of a frame that has been measured.
	frameLeft uint64
}

func (g *frameGuard) Read(p []byte) (int, error) {
	if !g.upgraded {
		if g.headLeft--; g.headLeft < 0 {
			return 0, errors.New("the response to the upgrade is too long")
		}
		return g.input.Read(p[:1]) // Any more, and the library might buffer a frame unmeasured.
	}
	if g.frameLeft == 0 {
		if err := g.measure(); err != nil {
			return 0, err
		}
	}
	n, err := g.input.Read(p[:min(uint64(len(p)), g.frameLeft)])
	g.frameLeft -= uint64(n)
	return n, err
}

// measure reads a frame's header, https://www.rfc-editor.org/rfc/rfc6455#section-5.2. The library refuses a masked one.
func (g *frameGuard) measure() error {
	const controlBit, lengthBits = 0x08, 0x7f
	header, err := g.input.Peek(2)
	if err != nil {
		return err
	}
	length := uint64(header[1] & lengthBits)
	if extra := map[uint64]int{126: 2, 127: 8}[length]; extra > 0 {
		if header, err = g.input.Peek(2 + extra); err != nil {
			return err
		}
		var wide [8]byte
		copy(wide[8-extra:], header[2:])
		length = binary.BigEndian.Uint64(wide[:])
	}
	if header[0]&controlBit == 0 && length > uint64(g.client.options.Limits.Amount(limits.WebSocketMaxFrameBytes)) {
		return g.client.over(ErrTooLarge, limits.WebSocketMaxFrameBytes)
	}
	g.frameLeft = uint64(len(header)) + min(length, math.MaxInt64)
	return nil
}
