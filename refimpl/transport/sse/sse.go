// Package sse serves the HTTP+SSE transport of revision 2024-11-05, which Streamable HTTP replaced:
// https://modelcontextprotocol.io/specification/2024-11-05/basic/transports#http-with-sse
package sse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/serving"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
)

const sessionParameter = "sessionId"

// Options configures a Handler.
type Options struct {
	// Path is the endpoint; others get 404. The default is /mcp.
	Path string
	// Trusted adds to the loopback names that Host and Origin may hold.
	Trusted streamhttp.Trusted
}

// Serve is streamhttp.Serve, and also ends the streams of a Handler in good order when ctx is done.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, values limits.Values) error {
	return streamhttp.Serve(ctx, listener, serving.WithShutdown(ctx, handler), values)
}

// Handler returns the endpoint of srv, behind streamhttp.CheckOrigin. A session lasts as long as its stream.
// Middleware passes on a principal with server.WithPrincipal in the request's context.
func Handler(srv *server.Server, options Options) http.Handler {
	return streamhttp.CheckOrigin(&handler{srv: srv, path: cmp.Or(options.Path, "/mcp"),
		sessions: map[string]*session{}}, options.Trusted)
}

type handler struct {
	srv  *server.Server
	path string

	mu       sync.Mutex
	sessions map[string]*session
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch id := r.URL.Query().Get(sessionParameter); {
	case r.URL.Path != h.path:
		http.NotFound(w, r)
	case id == "" && r.Method == http.MethodGet:
		h.stream(w, r)
	case id == "":
		// This is what sends a client of Streamable HTTP to its fallback.
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "Open the event stream with GET", http.StatusMethodNotAllowed)
	case r.Method == http.MethodPost:
		h.post(w, r, id)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Send messages with POST", http.StatusMethodNotAllowed)
	}
}

func (h *handler) stream(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(serving.CallerContext(r))
	defer cancel()
	ending, stop := serving.Ending(r)
	defer stop()
	context.AfterFunc(ending, cancel)

	id := rand.Text()
	s := newSession(ctx, w, h.srv.Limits().Duration(limits.HTTPSSEKeepalive))
	defer s.close()
	h.mu.Lock()
	h.sessions[id] = s
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.sessions, id)
	}()

	endpoint := url.URL{Path: h.path, RawQuery: sessionParameter + "=" + id}
	err := s.event("endpoint", []byte(endpoint.String()))
	if err == nil {
		err = h.srv.Serve(ctx, s)
	}
	if err != nil {
		h.srv.Logger().Debug("event stream failed", "error", err)
	}
}

func (h *handler) post(w http.ResponseWriter, r *http.Request, id string) {
	h.mu.Lock()
	s := h.sessions[id]
	h.mu.Unlock()
	if s == nil || server.PrincipalFrom(s.ctx) != server.PrincipalFrom(r.Context()) {
		http.Error(w, "Unknown session", http.StatusNotFound)
		return
	}
	message, status := h.readBody(w, r)
	if status != 0 {
		w.Header().Set("Connection", "close")
		http.Error(w, http.StatusText(status), status)
		return
	}
	select {
	case s.inbox <- message:
		w.WriteHeader(http.StatusAccepted)
	case <-s.ctx.Done():
		http.Error(w, "The session has ended", http.StatusNotFound)
	case <-r.Context().Done():
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (h *handler) readBody(w http.ResponseWriter, r *http.Request) (body []byte, refusal int) {
	if mediaType, _, err := mime.ParseMediaType(r.Header.Get("Content-Type")); err != nil ||
		mediaType != "application/json" {
		return nil, http.StatusUnsupportedMediaType
	}
	limit := h.srv.Limits().Amount(limits.HTTPMaxBodyBytes)
	if r.ContentLength > limit {
		return nil, http.StatusRequestEntityTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return nil, http.StatusRequestEntityTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, http.StatusRequestTimeout
	case err != nil:
		return nil, http.StatusBadRequest
	}
	return body, 0
}
