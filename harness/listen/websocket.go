package listen

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func openWebSocket(config Config) (Listener, error) {
	socket, connect, err := config.listenTCP("ws", "/mcp", "http/1.1")
	if err != nil {
		return Listener{}, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	upgrader := websocket.Upgrader{Subprotocols: []string{"mcp"}, WriteBufferSize: pipeBytes, HandshakeTimeout: headTimeout,
		CheckOrigin: func(*http.Request) bool { return true }}
	opening := new(Opening)
	stop := serveHTTP(openingListener{socket, opening}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		channel := &WebSocket{connection: newConnection(ctx, conn.NetConn(), config.Sink), frames: conn}
		channel.self = channel
		config.Sink.emit(Opened, channel)
		defer config.Sink.emit(Closed, channel)
		channel.read(r.Header, config.frameBytes())
	}))
	return Listener{Connect: connect, Opening: opening, Close: func() {
		stop()
		cancel()
	}}, nil
}

// WebSocket is the Channel of an upgraded connection. Raw sends frames as they are.
type WebSocket struct {
	*connection
	frames    *websocket.Conn
	closeCode atomic.Int64
	pong      atomic.Pointer[string]
}

// CloseCode returns the code of the client's close frame, or 0 if it has sent none.
func (w *WebSocket) CloseCode() int { return int(w.closeCode.Load()) }

// Ponged reports whether the latest pong had this payload.
func (w *WebSocket) Ponged(payload string) bool {
	latest := w.pong.Load()
	return latest != nil && *latest == payload
}

func (w *WebSocket) read(upgrade http.Header, frameBytes int) {
	echoClose := w.frames.CloseHandler()
	w.frames.SetCloseHandler(func(code int, text string) error {
		w.closeCode.Store(int64(code))
		return echoClose(code, text)
	})
	w.frames.SetPongHandler(func(payload string) error {
		w.pong.Store(&payload)
		w.sink.emit(Control, w)
		return nil
	})
	// A pong must not land inside a raw frame, so it takes its turn. One answers all the pings that came before it.
	var unanswered atomic.Pointer[string]
	w.frames.SetPingHandler(func(payload string) error {
		if unanswered.Swap(&payload) == nil {
			w.out.add(func() error { return w.frames.WriteMessage(websocket.PongMessage, []byte(*unanswered.Swap(nil))) })
		}
		return nil
	})
	for {
		_, message, err := w.frames.NextReader()
		if err != nil {
			return
		}
		data, err := io.ReadAll(io.LimitReader(message, int64(frameBytes)+1))
		if err != nil {
			return
		}
		w.sink(Event{Kind: Frame, At: time.Now(), Channel: w, Data: data, Truncated: len(data) > frameBytes,
			Header: upgrade})
	}
}

// Send writes a text message, in fragments if it is long.
func (w *WebSocket) Send(payload wire.Payload) {
	w.out.add(func() error {
		message, err := w.frames.NextWriter(websocket.TextMessage)
		if err != nil {
			return err
		}
		if err := writeFramed(w.ctx, bufio.NewWriter(message), "", payload, ""); err != nil {
			return err
		}
		return message.Close()
	})
}
