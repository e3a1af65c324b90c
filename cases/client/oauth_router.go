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
	// maxVisits is how many requests one router serves.
	maxVisits = 500
	// keptVisitBytes is the most that is kept of the body of each.
	keptVisitBytes = 16 * kib
)

type visit = asserver.HTTPRequest

// router answers the HTTP requests to all origins of an OAuth fixture, and records them.
type router struct {
	// routes holds what answers a URL.
	routes map[string]func(*visit)
	visits []*visit
}

// publish serves a document as it is at the time of each request.
func (w *router) publish(address string, document object) {
	w.routes[address] = func(v *visit) { answerVisit(v, http.StatusOK, document) }
}

// move has another URL answer in place of one.
func (w *router) move(from, to string) {
	handler := w.routes[from]
	delete(w.routes, from)
	w.routes[to] = handler
}

func (w *router) keep(v *visit) bool {
	if len(w.visits) == maxVisits {
		answerVisit(v, http.StatusServiceUnavailable, object{"error": "temporarily_unavailable"})
		return false
	}
	v.Body = slices.Clone(v.Body[:min(len(v.Body), keptVisitBytes)])
	w.visits = append(w.visits, v)
	return true
}

func (w *router) route(v *visit) {
	switch handler := w.routes[v.Origin+v.Path]; {
	case !w.keep(v):
	case handler == nil:
		answerVisit(v, http.StatusNotFound, object{"error": "not_found"})
	default:
		handler(v)
	}
}

// visitsTo returns the requests for a URL so far.
func (w *router) visitsTo(address string) []*visit {
	return where(w.visits, func(v *visit) bool { return v.Origin+v.Path == address })
}

// visitsAt returns the requests to an origin so far.
func (w *router) visitsAt(origin string) []*visit {
	return where(w.visits, func(v *visit) bool { return v.Origin == origin })
}

func answerVisit(v *visit, status int, body object, fields ...string) {
	v.Answer(status, wire.Text(encode(body)), fields...)
}

func redirectTo(address string) func(*visit) {
	return func(v *visit) { answerVisit(v, http.StatusTemporaryRedirect, object{}, "Location", address) }
}

// visitHolds reports whether one of the texts is anywhere in a request, in Basic credentials too.
func visitHolds(v *visit, texts ...string) bool {
	user, password, _ := (&http.Request{Header: v.Header}).BasicAuth()
	return holdsAny(fmt.Sprint(v.Query, v.Header, string(v.Body), user, password), texts)
}

// holding matches a request for which visitHolds is true.
func holding(texts ...string) OmegaMatcher {
	return Satisfy(func(v *visit) bool { return visitHolds(v, texts...) })
}

// firstVisit is firstOf for a note that reads a field.
func firstVisit(visits []*visit) *visit { return cmp.Or(common.FirstOf(visits), &visit{}) }

func holdsAny(whole string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(whole, text) })
}
