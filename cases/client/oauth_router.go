package client

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	// maxRoutedRequests is how many requests one router serves.
	maxRoutedRequests = 500
	// keptBodyBytes is the most that is kept of the body of each.
	keptBodyBytes = 16 * kib
)

type httpRequest = asserver.HTTPRequest

// router answers the HTTP requests to all origins of an OAuth fixture, and records them.
type router struct {
	// routes holds what answers a URL.
	routes   map[string]func(*httpRequest)
	requests []*httpRequest
}

// publish serves a document as it is at the time of each request.
func (w *router) publish(address string, document object) {
	w.routes[address] = func(req *httpRequest) { answerJSON(req, http.StatusOK, document) }
}

// move has another URL answer in place of one.
func (w *router) move(from, to string) {
	handler := w.routes[from]
	delete(w.routes, from)
	w.routes[to] = handler
}

func (w *router) keep(req *httpRequest) bool {
	if len(w.requests) == maxRoutedRequests {
		answerJSON(req, http.StatusServiceUnavailable, object{"error": "temporarily_unavailable"})
		return false
	}
	req.Body = slices.Clone(req.Body[:min(len(req.Body), keptBodyBytes)])
	w.requests = append(w.requests, req)
	return true
}

func (w *router) route(req *httpRequest) {
	switch handler := w.routes[req.Origin+req.Path]; {
	case !w.keep(req):
	case handler == nil:
		answerJSON(req, http.StatusNotFound, object{"error": "not_found"})
	default:
		handler(req)
	}
}

// requestsTo returns the requests for a URL so far.
func (w *router) requestsTo(address string) []*httpRequest {
	return where(w.requests, func(req *httpRequest) bool { return req.Origin+req.Path == address })
}

// requestsAt returns the requests to an origin so far.
func (w *router) requestsAt(origin string) []*httpRequest {
	return where(w.requests, func(req *httpRequest) bool { return req.Origin == origin })
}

func answerJSON(req *httpRequest, status int, body object, fields ...string) {
	req.Answer(status, wire.Text(encode(body)), fields...)
}

func redirectTo(address string) func(*httpRequest) {
	return func(req *httpRequest) { answerJSON(req, http.StatusTemporaryRedirect, object{}, "Location", address) }
}

// requestHolds reports whether one of the texts is anywhere in a request, in Basic credentials too.
func requestHolds(req *httpRequest, texts ...string) bool {
	user, password, _ := (&http.Request{Header: req.Header}).BasicAuth()
	return holdsAny(fmt.Sprint(req.Query, req.Header, string(req.Body), user, password), texts)
}

// holding matches a request for which requestHolds is true.
func holding(texts ...string) OmegaMatcher {
	return Satisfy(func(req *httpRequest) bool { return requestHolds(req, texts...) })
}

// firstRequest is common.FirstOf for a note that reads a field.
func firstRequest(requests []*httpRequest) *httpRequest {
	return cmp.Or(common.FirstOf(requests), &httpRequest{})
}

func holdsAny(whole string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(whole, text) })
}
