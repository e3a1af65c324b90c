package server

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// entrance is a path on the server's origin, with the transport that is tried there.
type entrance struct {
	transport wire.Transport
	path      string
}

func mainEntrance(t *harness.T) entrance {
	return entrance{t.Transport(), t.Server().Endpoint().URL.Path}
}

func (e entrance) overHTTP() entrance { return entrance{wire.HTTP, e.path} }

func (e entrance) connect(t *harness.T, revision message.Revision, credentials bool) *asclient.Session {
	return t.Server().ConnectFor(
		asclient.Visit{Transport: e.transport, Revision: revision, Path: e.path, Credentials: credentials})
}

// visitor is someone who tries to use the server. The zero visitor is a program with no credentials.
type visitor struct {
	credentials bool
	origin      string
	// page holds the visitor to what a browser lets a page of that origin send and read.
	page *page
}

// visit is how far a visitor got.
type visit struct {
	hello message.Reply
	// greeted is set if it could read the answer to its greeting, and admitted if that to a real request too.
	greeted, admitted bool
}

// visit tries both eras, since an intruder takes whichever is open.
func (v visitor) visit(t *harness.T, e entrance) visit {
	first := v.visitAt(t, e, min(t.Revision(), legacy))
	if first.admitted || !t.Modern() || e.transport != wire.HTTP || first.hello.Outcome == message.Silent {
		return first
	}
	if second := v.visitAt(t, e, t.Revision()); second.admitted || !first.greeted {
		return second
	}
	return first
}

func (v visitor) visitAt(t *harness.T, e entrance, revision message.Revision) (got visit) {
	s := e.connect(t, revision, v.credentials)
	defer endSession(t, s)
	knowsSession := true
	send := func(r *asclient.Request) (reply message.Reply, readable bool) {
		if r.WithHeader("Origin", v.origin); !knowsSession {
			r.WithHeader(message.HeaderSession, "")
		}
		if v.page == nil {
			return tryBriefly(t, s, r), true
		}
		reply = tryBriefly(t, s, v.page.restrict(r))
		if e.transport == wire.SSE {
			return reply, v.page.mayRead(s.OpeningHeader())
		}
		return reply, v.page.mayRead(reply.Header)
	}
	hello, readable := send(s.Greeting())
	served := hello.Outcome == message.Served && hello.Result.Get("capabilities").Exists()
	if got = (visit{hello: hello, greeted: served && readable}); served && !revision.Modern() {
		s.Adopt(hello)
	}
	if !got.greeted {
		return got
	}
	if knowsSession = v.page == nil || v.page.mayReadHeader(hello.Header, message.HeaderSession); !revision.Modern() {
		initialized := s.Notification("notifications/initialized", nil)
		if e.transport == wire.SSE {
			s.Start(initialized.WithHeader("Origin", v.origin)) // Nothing answers it there.
		} else {
			send(initialized)
		}
	}
	method := v.realMethod(t, hello)
	reply, readable := send(s.Harmless(method))
	got.admitted = readable && asclient.Admitted(method, reply)
	return got
}

// realMethod is one that shows the server to be in use: the first that needs a token, or else a list.
// Where only some things need a token, a page that can call the other tools has got in.
func (v visitor) realMethod(t *harness.T, hello message.Reply) string {
	offered := (&asclient.Profile{Hello: hello.Result}).Guardable()
	callsAreOpen := slices.Contains(offered, "tools/call") && !slices.Contains(t.Server().Guards(), "tools/call")
	switch {
	case firstGuard(t) != asclient.Greeting && v.page != nil && callsAreOpen:
		return "tools/call"
	case firstGuard(t) != asclient.Greeting:
		return firstGuard(t)
	case len(offered) > 0:
		return offered[0]
	case hello.Result.Get("protocolVersion").Exists():
		return "ping"
	}
	return "server/discover"
}

// endSession reports whether the server has been told, by a DELETE that it took or by the end of the connection.
func endSession(t *harness.T, s *asclient.Session) (ended bool) {
	defer s.Close()
	if s.ID == "" || t.Context().Err() != nil {
		return s.ID == ""
	}
	status := tryBriefly(t, s, s.Bodiless(http.MethodDelete)).Status
	return status >= http.StatusOK && status < http.StatusMultipleChoices
}
