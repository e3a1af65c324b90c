package h2

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// prefaceHead is the part of the client's preface that an HTTP/1 server takes for a request.
	prefaceHead = "PRI * HTTP/2.0\r\n\r\n"
	// Fewer streams than max_in_flight_requests, so that one connection cannot take every slot.
	httpStreams = 100
)

// Beside returns a handler for an HTTP/1 server, which takes over each connection that opens with the HTTP/2 preface.
// Both versions reach handler, within the http rows. HTTP/2 connections begin to close when the shutdown context is done.
func Beside(shutdown context.Context, handler http.Handler, values limits.Values) http.Handler {
	maxHead, maxBody := values.Int(limits.HTTPMaxHeadBytes), values.Amount(limits.HTTPMaxBodyBytes)
	server := &Server{
		Limits: limits.Values{}.
			WithInt(limits.GRPCMaxConcurrentStreams, httpStreams).
			WithInt(limits.GRPCMaxHeaderListBytes, maxHead).
			WithInt(limits.GRPCMaxHeaderBlockBytes, min(maxHead, maxWindow/4)*4).
			WithDuration(limits.HTTPHeadTimeout, values.Duration(limits.HTTPHeadTimeout)).
			WithDuration(limits.HTTPIdleTimeout, values.Duration(limits.HTTPIdleTimeout)).
			WithDuration(limits.ShutdownGrace, values.Duration(limits.ShutdownGrace)),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// A handler may reserve memory for a declared length, and streams cost a client almost nothing.
			if r.ContentLength <= maxBody {
				r.ContentLength = -1
			}
			handler.ServeHTTP(w, r)
		}),
		Oversized: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
		}),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != "PRI" || r.RequestURI != "*" || r.ProtoMajor != 2 || len(r.Header) > 0 {
			handler.ServeHTTP(w, r)
			return
		}
		socket, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(shutdown, cancel)()
		server.serve(ctx, socket, io.MultiReader(strings.NewReader(prefaceHead), buffered))
	})
}
