package cases_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

type middleware = func(http.Handler) http.Handler

// peek reads the body of a request and puts it back.
func peek(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// repair changes each request before the server sees it.
func repair(change func(r *http.Request)) middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			change(r)
			next.ServeHTTP(w, r)
		})
	}
}

// corrupt changes each finished response. It does not suit a stream that stays open.
func corrupt(change func(r *http.Request, body string, response *httptest.ResponseRecorder)) middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, response := peek(r), httptest.NewRecorder()
			next.ServeHTTP(response, r)
			change(r, body, response)
			maps.Copy(w.Header(), response.Header())
			w.Header().Del("Content-Length")
			w.WriteHeader(response.Code)
			_, _ = w.Write(response.Body.Bytes())
		})
	}
}

// restatus sends one status in place of another.
func restatus(from, to int) middleware {
	return corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		if response.Code == from {
			response.Code = to
		}
	})
}

// intercept answers the picked requests with a bare status.
func intercept(picked func(*http.Request) bool, status int) middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if picked(r) {
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

// crashOnRequest ends the process, as crashOn does.
func crashOnRequest(picked func(*http.Request) bool) middleware {
	return repair(func(r *http.Request) {
		if picked(r) {
			os.Exit(3)
		}
	})
}

// throwing answers the picked bodies with 500, as a handler does that has no catch.
func throwing(id string, picked test) mutant {
	return mutant{Case: id, Fault: "throws", Says: "HTTP 500", Warns: true, On: wire.HTTP,
		HTTP: intercept(func(r *http.Request) bool { return picked(peek(r)) }, http.StatusInternalServerError)}
}
