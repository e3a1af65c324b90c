package gateway

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// maxSessions bounds what a gateway can make the upstream remember.
const maxSessions = 4096

// session is what initialize has settled.
type session struct {
	revision     message.Revision
	capabilities message.JSON
	// stream carries what belongs to no request: the GET stream, or any message of a shared connection.
	stream            *asserver.Inbound
	subscribed, ended bool
}

func (u *Upstream) sessions() []*session {
	return slices.AppendSeq(slices.Collect(maps.Values(u.byID)), maps.Values(u.byLink))
}

func (u *Upstream) sessionOf(in *asserver.Inbound) *session {
	if u.transport == wire.HTTP {
		return u.byID[in.Header.Get(message.HeaderSession)]
	}
	return u.byLink[in.Link]
}

func (u *Upstream) initialize(r *Request) {
	asked := message.Revision(r.Params.Get("protocolVersion").Text())
	if r.Revision = u.server.Revision(); u.options.Revision == "" && asked.Known() && !asked.Modern() {
		r.Revision = asked
	}
	r.session = &session{revision: r.Revision, capabilities: r.Params.Get("capabilities")}
	if u.count++; len(u.byID)+len(u.byLink) >= maxSessions {
		r.Fail(object{"code": message.InternalError, "message": "Too many sessions"})
		return
	}
	if id := fmt.Sprintf("upstream-%d", u.count); u.transport == wire.HTTP {
		u.byID[id] = r.session
		r.Head(http.StatusOK, "application/json", message.HeaderSession, id)
	} else {
		u.byLink[r.Link], r.session.stream = r.session, r.Inbound
	}
	r.Reply(object{"protocolVersion": r.Revision, "capabilities": Capabilities(r.Revision), "serverInfo": serverInfo,
		"instructions": Instructions})
}

// serveSession takes the HTTP requests that are about a session, and reports whether this was one.
func (u *Upstream) serveSession(r *Request) bool {
	id := r.Header.Get(message.HeaderSession)
	switch {
	case u.transport != wire.HTTP || id == "" || r.Method == "initialize" || r.IsModern():
		return false
	case r.session == nil:
		r.Head(http.StatusNotFound, "")
		r.End()
	case r.Verb == http.MethodGet:
		r.Head(http.StatusOK, "text/event-stream")
		r.session.stream = r.Inbound
	case r.Verb == http.MethodDelete:
		u.endSession(id)
		r.Head(http.StatusOK, "")
		r.End()
	default:
		return false
	}
	return true
}

func (u *Upstream) endSession(id string) {
	s := u.byID[id]
	delete(u.byID, id)
	if s.ended = true; s.stream != nil {
		s.stream.End()
	}
}

func isOver(link *asserver.Link) bool { return !link.Closed.IsZero() || !link.InputEnded.IsZero() }

// Alive counts the processes, connections and HTTP sessions that the gateway holds.
func (u *Upstream) Alive() int {
	return len(u.byID) + len(slices.DeleteFunc(u.server.Links(), isOver))
}

// Crash ends every process, connection and session, as the death of a server does. New ones are served at once.
func (u *Upstream) Crash() {
	for id := range u.byID {
		u.endSession(id)
	}
	for _, link := range u.server.Links() {
		link.Channel.Drop()
	}
	for _, r := range slices.Concat(u.seen, u.listeners) {
		if r.IsRequest() && !r.answered {
			r.Drop()
		}
	}
	clear(u.byLink)
	u.listeners = nil
}
