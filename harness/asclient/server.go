// Package asclient plays the client of a server under test: it discovers what the server speaks and offers, and
// holds sessions and exchanges with it, alike on every transport and in both eras.
//
// It reaches the target only through package wire, restarts it only through package instance, and gives no verdicts
// but skip and blocked. It calls no tool but the case's fixtures and those that the user has named.
package asclient

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Peer is what is kept of one copy of the server from case to case.
type Peer struct {
	discovery *Discovery
	instance  *instance.Instance
	// stream is the session of a stdio process, and hello the last answer to initialize.
	stream *Session
	hello  message.Reply
	// kept is a session on a network that one case has left for the next.
	kept *Session
}

// Peer returns the state for a copy of the server.
func (d *Discovery) Peer(on *instance.Instance) *Peer {
	p := &Peer{discovery: d, instance: on}
	on.OnStop(func() { p.stream, p.hello = nil, message.Reply{} })
	on.OnStop(p.dropKept)
	return p
}

// Server is the server under test, as one case sees it.
type Server struct {
	*Peer
	// Offline is set for a case of an inspection, which has only what discovery has listed.
	Offline bool

	t         *trial.Trial
	auth      *auth.Agent
	transport wire.Transport
	revision  message.Revision
	profile   *Profile
	// fixtures are the tools that the case may call.
	fixtures   []string
	testServer bool
	// discovering is set while it is not yet known what the server speaks.
	discovering bool
	// askedForContent is set once the case has asked for a real resource, prompt or result.
	askedForContent atomic.Bool
	step            atomic.Pointer[step]

	primary  *Session
	sessions []*Session
	// inherited is the session that the last case has kept, until it becomes the primary one.
	inherited *Session
}

// Begin gives the copy to a case that may call these fixtures, at one of the revisions that were discovered.
func (p *Peer) Begin(t *trial.Trial, revision message.Revision, fixtures []string) *Server {
	d := p.discovery
	s := &Server{Peer: p, t: t, transport: d.Transport, revision: revision, profile: d.Profile(revision),
		fixtures: fixtures, testServer: d.IsTestServer()}
	s.auth = d.config.Credentials.Agent(t, p.instance, s.probeWithoutToken)
	p.instance.Begin(t, s.probe)
	s.inheritSession()
	return s
}

// Profile returns what the server offers at this revision.
func (s *Server) Profile() *Profile { return s.profile }

// Speaks reports whether the run covers a revision of the given era.
func (s *Server) Speaks(modern bool) bool {
	return slices.ContainsFunc(s.discovery.Revisions, func(r message.Revision) bool { return r.Modern() == modern })
}

// Auth returns what gets tokens and metadata for this server.
func (s *Server) Auth() *auth.Agent { return s.auth }

// Endpoint returns the address of a network server, with the run's token.
func (s *Server) Endpoint() wire.Endpoint { return s.auth.Authorize(s.instance.Endpoint()) }

// Open returns the case's session, which has just served a control request.
// After damage that a checkup found, it restarts the target.
func (s *Server) Open() *Session {
	if s.Offline {
		panic("a case of an inspection has asked for a session")
	}
	if s.primary == nil {
		if err := s.openPrimary(); err != nil {
			s.t.Block("%v", err)
		}
	}
	return s.primary
}

// OpenWith returns a session in which the harness has declared these client capabilities.
func (s *Server) OpenWith(capabilities message.Object) *Session {
	if s.revision.Modern() {
		s.Open().Capabilities = capabilities
		return s.primary
	}
	session := s.Connect()
	session.Capabilities = capabilities
	return s.greeted(session)
}

// OpenAnother returns a further session with the same server. It is not for stdio.
func (s *Server) OpenAnother() *Session { return s.greeted(s.Connect()) }

func (s *Server) greeted(session *Session) *Session {
	if !s.revision.Modern() {
		s.t.Given(session.Handshake())
	}
	return session
}

// Connect returns a new connection on which nothing has been said. On stdio it is a new process, in place of the last.
func (s *Server) Connect() *Session {
	if s.transport == wire.Stdio {
		s.Relaunch()
	}
	s.skipSecondSession()
	return s.connect(s.transport)
}

// ConnectHTTP returns a session that speaks plain HTTP/1.1 to the server's address, for the requests
// with which a WebSocket or an event stream opens.
func (s *Server) ConnectHTTP() *Session {
	s.skipSecondSession()
	return s.connect(wire.HTTP)
}

// ConnectAs returns a new connection with this Authorization line in place of the run's, or with none for "".
// The query, if any, is added to the URL.
func (s *Server) ConnectAs(authorization string, query url.Values) *Session {
	endpoint := s.instance.Endpoint()
	if endpoint.Header.Del("Authorization"); authorization != "" {
		endpoint.Header.Add("Authorization", authorization)
	}
	if query != nil {
		location := *endpoint.URL
		location.RawQuery = strings.TrimPrefix(location.RawQuery+"&"+query.Encode(), "&")
		endpoint.URL = &location
	}
	return s.connectTo(s.transport, endpoint)
}

func (s *Server) connect(transport wire.Transport) *Session {
	session := s.connectTo(transport, s.Endpoint())
	session.renewsToken = true
	return session
}

func (s *Server) connectTo(transport wire.Transport, endpoint wire.Endpoint) *Session {
	session := newSession(s, transport, endpoint)
	s.sessions = append(s.sessions, session)
	return session
}

// Relaunch gives the case a process of a launched target that has seen nothing yet, and that no later case sees.
func (s *Server) Relaunch() {
	if len(s.sessions) > 0 && !s.instance.ExitAllowed() && !s.discovering {
		s.instance.Checkup() // What the case has done to the old process must not go unseen.
	}
	s.Close()
	s.instance.Replace()
	s.t.Transcribe(verdict.Note, "started a new process")
	if err := s.instance.Start(); err != nil {
		s.t.Block("%v", err)
	}
	s.instance.RequireRestart()
}

// Stop ends a launched target, so that the case can start a copy of its own. The next case gets a new one.
func (s *Server) Stop() {
	s.Close()
	s.instance.Stop()
}

// ApplyLimits relaunches the server with small limits, and reports whether it confirmed them.
// Earlier sessions end. A server that has not opted in is left alone.
func (s *Server) ApplyLimits(values limits.Values) bool {
	return s.applyLimits(values, func() (confirmed limits.Values) {
		session := s.Open()
		hello := s.hello
		if s.revision.Modern() {
			hello = session.Do(routine(session.Request("server/discover", nil)))
		}
		confirmed, _ = confirmedLimits(hello.Result.Get("capabilities"))
		return confirmed
	})
}

// applyLimits calls confirmed after each launch, which must make a control request.
func (s *Server) applyLimits(values limits.Values, confirmed func() limits.Values) bool {
	if !s.profile.AppliesLimits || !s.instance.Restartable() {
		return false
	}
	s.t.SetAppliedLimits(s.t.AppliedLimits().Merge(values))
	if s.Relaunch(); confirmed().Covers(s.t.AppliedLimits()) {
		return true
	}
	s.t.SetAppliedLimits(limits.Values{})
	s.Relaunch()
	confirmed()
	return false
}

// Control has the server serve a control request, and first starts it if it must.
func (s *Server) Control() error {
	if s.discovery.singleUse.spent || s.Offline {
		return nil
	}
	if s.stream != nil && s.stream.revision != s.revision {
		s.instance.Stop()
	}
	if s.discovery.LockedOut != nil {
		return s.controlWithoutToken()
	}
	return s.openPrimary()
}

// revive starts the target if it does not run, or in place of a damaged one.
func (s *Server) revive() error {
	if s.instance.Damaged() && s.instance.Restartable() {
		s.Close()
		s.instance.Replace()
	}
	if s.instance.Running() != nil {
		return nil
	}
	err := s.instance.Start()
	if len(s.t.AppliedLimits().IDs()) > 0 {
		s.instance.RequireRestart()
	}
	return err
}

func (s *Server) openPrimary() error {
	if err := s.revive(); err != nil {
		return err
	}
	session := s.stream
	if session != nil {
		session.handOver(s)
		s.sessions = append(s.sessions, session)
	} else if s.inherited != nil {
		session, s.inherited = s.inherited, nil
	} else if session = s.connect(s.transport); !s.revision.Modern() {
		if s.hello = session.Handshake(); s.hello.Outcome != message.Served {
			return s.controlFailure(s.hello)
		}
	} else if !s.transport.PerRequest() {
		session.commit()
	}
	if s.transport == wire.Stdio {
		s.stream = session
	}
	if reply := session.Sync(); reply.Outcome != message.Served {
		return s.controlFailure(reply)
	}
	s.primary = session
	s.instance.MarkServing()
	return nil
}

func (s *Server) controlFailure(reply message.Reply) error {
	if reply.Outcome == message.Closed && s.instance.ExitsSoon() {
		return fmt.Errorf("before the control request was served, %s", s.instance.Process().Ending())
	}
	if reply.Throttled() {
		return instance.ThrottledError("the control request got " + reply.String() + waitAdvice(reply))
	}
	return fmt.Errorf("the control request got %s", reply)
}

// Close ends what the case has opened, except the session of a stdio process.
func (s *Server) Close() {
	for _, session := range slices.Backward(s.sessions) {
		if s.transport != wire.Stdio {
			s.end(session)
		}
	}
	s.sessions, s.primary, s.inherited = nil, nil, nil
}

func (s *Server) end(session *Session) {
	wait := min(s.t.Timeout(), time.Second+s.profile.Latency)
	if s.instance.Damaged() || s.instance.NeedsRestart() {
		wait = 0
	}
	session.leave(wait)
}
