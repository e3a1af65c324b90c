package asclient

import (
	"net/http"
	"net/url"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Visit is a connection to the server's origin on terms that a case chooses.
type Visit struct {
	Transport wire.Transport
	Revision  message.Revision
	Path      string
	// Credentials adds the run's token, and the user's header lines and query. A stranger has none of them.
	Credentials bool
}

// ConnectFor returns a new connection on which a demand for a token is an answer like any other.
func (s *Server) ConnectFor(v Visit) *Session {
	endpoint := s.Endpoint()
	location := *endpoint.URL
	if v.Path != location.Path {
		location.Path, location.RawPath = v.Path, ""
		// Whatever else the origin serves may be a user's content.
		s.askedForContent.Store(true)
	}
	endpoint.Header.Del("Origin")
	if !v.Credentials {
		host := endpoint.Header.Get("Host")
		if endpoint.Header, location.RawQuery = nil, ""; host != "" {
			endpoint.Header.Add("Host", host)
		}
	}
	endpoint.URL = &location
	session := s.connectTo(v.Transport, endpoint)
	session.mu.Lock()
	defer session.mu.Unlock()
	session.revision, session.elsewhere = v.Revision, v.Path != s.instance.Endpoint().URL.Path
	return session
}

// URL returns the address that the session speaks to.
func (s *Session) URL() *url.URL { return s.endpoint.HTTPURL() }

// OpeningHeader returns that of the answer which opened a shared channel, or nil.
func (s *Session) OpeningHeader() http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opening.Header
}

// LockedOut reports whether the server demands a token from the first request on, and the run has none.
func (s *Server) LockedOut() bool { return s.discovery.LockedOut != nil }

// Protected reports whether the server demands a token for anything.
func (s *Server) Protected() bool { return s.discovery.Protected }

// HasToken reports whether the user has given the run a token or a way to get one.
func (s *Server) HasToken() bool { return s.discovery.config.Credentials.HasToken() }
