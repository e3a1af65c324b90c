package listen

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	maxHeadBytes = 64 << 10
	headTimeout  = 30 * time.Second
)

// errEnded and errDropped stop the outbox of a response.
var (
	errEnded   = errors.New("ended")
	errDropped = errors.New("dropped")
)

func openHTTP(config Config) (Listener, error) {
	if config.TLS != nil && config.TLS.OffersHTTP2 {
		return openBothVersions(config)
	}
	socket, connect, err := config.listenTCP("http", "/mcp", "http/1.1")
	if err != nil {
		return Listener{}, err
	}
	return Listener{Connect: connect, Close: serveHTTP(socket, httpHandler(config.Sink, config.frameBytes()))}, nil
}

func serveHTTP(socket net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{Handler: handler, MaxHeaderBytes: maxHeadBytes, ReadHeaderTimeout: headTimeout,
		ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(netutil.LimitListener(wire.Watched(socket), maxConnections)) }() // It ends only by Close.
	return func() { _ = server.Close() }
}

// httpHandler turns each request, whatever its verb and path, into a Frame with a Channel of its own.
func httpHandler(sink Sink, frameBytes int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		channel := newResponse(w, r, sink)
		frame, err := readFrame(r, channel, frameBytes)
		if err != nil {
			return
		}
		sink(frame)
		if err = channel.run(r.Context()); errors.Is(err, errEnded) {
			return
		}
		if !errors.Is(err, errDropped) {
			sink.emit(Closed, channel)
		}
		// A return would end the body in good order, and a client that is hanging up could take it for whole.
		panic(http.ErrAbortHandler)
	})
}

func readFrame(r *http.Request, channel Channel, frameBytes int) (Event, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(frameBytes)+1))
	return Event{Kind: Frame, At: time.Now(), Channel: channel, Data: body, Truncated: len(body) > frameBytes,
		Verb: r.Method, Path: r.URL.RequestURI(), Header: r.Header}, err
}

// flushing puts each write on the wire, so that a payload decides where the bytes are split.
type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}

// response is the Channel of one request in either version of HTTP.
type response struct {
	*outbox
	ctx  context.Context
	sink Sink
	// self is the Channel that events name.
	self      Channel
	writeHead func(status int, header http.Header) error
	buffer    *bufio.Writer
	// streaming is set if the response has begun as an event stream.
	begun, streaming bool
}

func newResponse(w http.ResponseWriter, r *http.Request, sink Sink) *response {
	channel := &response{outbox: newOutbox(), ctx: r.Context(), sink: sink, buffer: bufio.NewWriter(flushing{w}),
		writeHead: func(status int, header http.Header) error {
			maps.Copy(w.Header(), header)
			w.WriteHeader(status)
			return http.NewResponseController(w).Flush()
		}}
	channel.self = channel
	return channel
}

func (r *response) begin(status int, header http.Header) error {
	if r.begun {
		return nil
	}
	r.begun, r.streaming = true, header.Get("Content-Type") == "text/event-stream"
	return r.writeHead(status, header)
}

func (r *response) write(before string, payload wire.Payload, after string) error {
	if err := r.begin(http.StatusOK,
		http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}); err != nil {
		return err
	}
	return writeFramed(r.ctx, r.buffer, before, payload, after)
}

func (r *response) Head(status int, header http.Header) {
	r.add(func() error { return r.begin(status, header) })
}

func (r *response) Send(payload wire.Payload) {
	r.add(func() error { return r.write("data: ", payload, "\n\n") })
}

func (r *response) Finish(payload wire.Payload) {
	r.add(func() error {
		if r.streaming {
			return r.write("data: ", payload, "\n\n")
		}
		header := http.Header{"Content-Type": {"application/json"}, "Content-Length": {strconv.FormatInt(payload.Size, 10)}}
		if err := r.begin(http.StatusOK, header); err != nil {
			return err
		}
		return r.write("", payload, "")
	})
	r.self.End()
}

func (r *response) Raw(payload wire.Payload) {
	r.add(func() error { return r.write("", payload, "") })
}

func (r *response) End() { r.add(func() error { return errEnded }) }

func (r *response) Drop() { r.add(func() error { return errDropped }) }

func (r *response) Mark() { r.mark(r.sink, r.self) }
