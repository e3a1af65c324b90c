package server_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl"
)

// clientFrame is a frame on its way to the server, unmasked.
type clientFrame struct {
	first   byte
	payload string
	// client is the connection that the frame came on.
	client net.Conn
}

func (f clientFrame) opcode() byte { return f.first & 0x0f }

// editFrames is a Listen whose server gets each frame as edit leaves it, masked, unless edit returns false.
func editFrames(edit func(*clientFrame) bool) listenFunc {
	return func(address string) (net.Listener, error) {
		listener, err := net.Listen("tcp", address)
		return frameListener{listener, edit}, err
	}
}

type frameListener struct {
	net.Listener
	edit func(*clientFrame) bool
}

func (l frameListener) Accept() (net.Conn, error) {
	client, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	served, relay := net.Pipe()
	go func() {
		_, _ = io.Copy(client, relay)
		_ = client.Close()
	}()
	go func() {
		l.relay(client, relay)
		_ = relay.Close()
	}()
	return served, nil
}

func (l frameListener) relay(client net.Conn, server io.Writer) {
	in := bufio.NewReader(client)
	for line := ""; line != "\r\n"; {
		var err error
		if line, err = in.ReadString('\n'); err != nil {
			return
		}
		_, _ = io.WriteString(server, line)
	}
	for {
		frame, err := readClientFrame(in)
		if err != nil {
			return
		}
		if frame.client = client; l.edit(&frame) {
			_, _ = io.WriteString(server, attacks.WSFrame(frame.first, frame.payload))
		}
	}
}

func readClientFrame(in io.Reader) (frame clientFrame, err error) {
	read := func(n int64) (data []byte) {
		if err == nil {
			if data, err = io.ReadAll(io.LimitReader(in, n)); err == nil && int64(len(data)) < n {
				err = io.ErrUnexpectedEOF
			}
		}
		if err != nil {
			return make([]byte, 8)
		}
		return data
	}
	head, key := read(2), make([]byte, 4)
	length := int64(head[1] & 0x7f)
	switch length {
	case 126:
		length = int64(binary.BigEndian.Uint16(read(2)))
	case 127:
		length = int64(binary.BigEndian.Uint64(read(8)) &^ (1 << 63))
	}
	if head[1]&0x80 != 0 {
		key = read(4)
	}
	payload := read(length)
	for i := range payload {
		payload[i] ^= key[i%4]
	}
	return clientFrame{first: head[0], payload: string(payload)}, err
}

// serveInflating is a Serve that accepts compression and closes at a message that inflates beyond the server's limit.
func serveInflating(ctx context.Context, config refimpl.Config) error {
	location, err := url.Parse(config.URLs[0])
	if err != nil {
		return err
	}
	upgrader := websocket.Upgrader{EnableCompression: true, Subprotocols: []string{"mcp"}}
	return http.ListenAndServe(location.Host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if socket, err := upgrader.Upgrade(w, r, nil); err == nil {
			_ = config.Server.Serve(ctx, &socketDuplex{socket: socket,
				limit: config.Server.Limits().Amount(limits.WebSocketMaxMessageBytes)})
			_ = socket.Close()
		}
	}))
}

type socketDuplex struct {
	socket  *websocket.Conn
	limit   int64
	writing sync.Mutex
}

func (d *socketDuplex) Read() ([]byte, error) {
	_, inflating, err := d.socket.NextReader()
	if err != nil {
		return nil, err
	}
	message, err := io.ReadAll(io.LimitReader(inflating, d.limit+1))
	if int64(len(message)) > d.limit {
		_ = d.socket.WriteControl(websocket.CloseMessage,
			websocket.FormatCloseMessage(websocket.CloseMessageTooBig, ""), time.Time{})
		return nil, websocket.ErrReadLimit
	}
	return message, err
}

func (d *socketDuplex) Write(message []byte) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	return d.socket.WriteMessage(websocket.TextMessage, message)
}
