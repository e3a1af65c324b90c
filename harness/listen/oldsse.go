package listen

import (
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// openOldSSE serves https://modelcontextprotocol.io/specification/2024-11-05/basic/transports#http-with-sse.
// A POST to the stream's URL gets 405, which is what leads a client of Streamable HTTP here.
func openOldSSE(config Config) (Listener, error) {
	socket, connect, err := config.listenTCP("http", "/sse", "http/1.1")
	if err != nil {
		return Listener{}, err
	}
	var sessions sync.Map
	routes := http.NewServeMux()
	routes.HandleFunc("GET /sse", func(w http.ResponseWriter, r *http.Request) {
		id := rand.Text()
		channel := &eventStream{newResponse(w, r, config.Sink)}
		sessions.Store(id, channel)
		defer sessions.Delete(id)
		config.Sink(Event{Kind: Opened, At: time.Now(), Channel: channel, Verb: r.Method, Path: r.URL.RequestURI(),
			Header: r.Header})
		defer config.Sink.emit(Closed, channel)
		channel.Raw(wire.Text("event: endpoint\ndata: /messages?session=" + id + "\n\n"))
		if errors.Is(channel.run(r.Context()), errDropped) {
			panic(http.ErrAbortHandler)
		}
	})
	routes.HandleFunc("POST /messages", func(w http.ResponseWriter, r *http.Request) {
		session, _ := sessions.Load(r.URL.Query().Get("session"))
		channel, known := session.(Channel)
		frame, err := readFrame(r, channel, config.frameBytes())
		if !known || err != nil {
			http.NotFound(w, r)
			return
		}
		config.Sink(frame)
		w.WriteHeader(http.StatusAccepted)
	})
	return Listener{Connect: connect, Close: serveHTTP(socket, routes)}, nil
}

// eventStream is the one response that carries all that the server sends.
type eventStream struct{ *response }

func (e *eventStream) Head(int, http.Header) {}

func (e *eventStream) Send(payload wire.Payload) {
	e.add(func() error { return e.write("event: message\ndata: ", payload, "\n\n") })
}

func (e *eventStream) Finish(payload wire.Payload) { e.Send(payload) }

func (e *eventStream) End() {}

func (e *eventStream) Mark() { e.mark(e.sink, e) }
