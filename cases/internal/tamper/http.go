// Package tamper builds faults for the mutants of servers and of authorization servers. Only tests may import it.
// It touches nothing but the requests, responses and limits that it is handed.
package tamper

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
)

// Middleware wraps the handler of a mutant.
type Middleware = func(http.Handler) http.Handler

// Peek reads the body of a request and puts it back.
func Peek(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// Repair changes each request before the server sees it.
func Repair(change func(r *http.Request)) Middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			change(r)
			next.ServeHTTP(w, r)
		})
	}
}

// Corrupt changes each finished response. It does not suit a stream that stays open.
func Corrupt(change func(r *http.Request, body string, response *httptest.ResponseRecorder)) Middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, response := Peek(r), httptest.NewRecorder()
			next.ServeHTTP(response, r)
			change(r, body, response)
			maps.Copy(w.Header(), response.Header())
			w.Header().Del("Content-Length")
			w.WriteHeader(response.Code)
			_, _ = w.Write(response.Body.Bytes())
		})
	}
}

// Restatus sends one status in place of another.
func Restatus(from, to int) Middleware {
	return Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
		if response.Code == from {
			response.Code = to
		}
	})
}

// Intercept answers the picked requests with a bare status.
func Intercept(picked func(*http.Request) bool, status int) Middleware {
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

// RewriteAt replaces the first such text in each response whose request has this in its path.
// RewriteAt changes the responses on the paths that hold this text.
func RewriteAt(path, from, to string) Middleware {
	return Corrupt(func(r *http.Request, _ string, response *httptest.ResponseRecorder) {
		if strings.Contains(r.URL.Path, path) {
			changed := strings.Replace(response.Body.String(), from, to, 1)
			response.Body.Reset()
			response.Body.WriteString(changed)
		}
	})
}
