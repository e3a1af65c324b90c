package client

import (
	"fmt"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// protectedServer stands in front of the MCP endpoint, and lets in only requests with a valid token.
type protectedServer struct {
	web         *router
	origin, url string
	// metadata is the resource metadata, and challenge holds the WWW-Authenticate fields of a 401.
	metadata  object
	challenge []string
	// valid holds the access tokens that the server takes.
	valid []string
	// lacks gives the scope that a request with a valid token still needs, or "".
	lacks func(*httpRequest) string
	// refuses may answer a request with a valid token itself, and reports whether it has.
	refuses func(*httpRequest) bool
	// atCall runs once, as the first tools/call with a valid token arrives.
	atCall func()
	// admitted is set once the server has let a request in since then.
	admitted bool
}

func protect(client *contract.Client, web *router) *protectedServer {
	s := &protectedServer{web: web, origin: client.Origin(), url: client.URL(), metadata: object{"resource": client.URL()}}
	client.Guard(s.admit)
	web.publish(s.metadataURL(), s.metadata)
	s.challengeWith("")
	return s
}

func (s *protectedServer) accept(token string) { s.valid = append(s.valid, token) }

func (s *protectedServer) metadataURL() string { return s.origin + resourceWellKnown + "/mcp" }

// challengeWith has the server name its metadata in a 401, and a scope if there is one.
func (s *protectedServer) challengeWith(scope string) {
	s.challenge = []string{fmt.Sprintf("Bearer resource_metadata=%q", s.metadataURL())}
	if scope != "" {
		s.challenge[0] += fmt.Sprintf(", scope=%q", scope)
	}
}

// revoke has the server refuse every token so far.
func (s *protectedServer) revoke() { s.valid = nil }

func (s *protectedServer) admit(req *httpRequest) bool {
	if req.Origin+req.Path != s.url {
		s.web.route(req)
		return false
	}
	if change := s.atCall; change != nil && isToolCall(req) && requestHolds(req, s.valid...) {
		s.atCall, s.admitted = nil, false
		change()
	}
	switch {
	case !s.web.keep(req):
	case s.web.routes[s.url] != nil:
		s.web.routes[s.url](req)
	case !requestHolds(req, s.valid...):
		var fields []string
		for _, challenge := range s.challenge {
			fields = append(fields, "WWW-Authenticate", challenge)
		}
		answerJSON(req, http.StatusUnauthorized, object{"error": "invalid_token"}, fields...)
	case s.refuses != nil && s.refuses(req):
	case s.lacks != nil && s.lacks(req) != "":
		answerJSON(req, http.StatusForbidden, object{"error": "insufficient_scope"}, "WWW-Authenticate",
			fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q, resource_metadata=%q`, s.lacks(req), s.metadataURL()))
	default:
		s.admitted = true
		return true
	}
	return false
}

// hideMetadata moves the metadata to a URL that only a challenge can lead to.
func (s *protectedServer) hideMetadata() (address string) {
	address = s.origin + "/about/resource.json"
	s.web.move(s.metadataURL(), address)
	return address
}

func isToolCall(req *httpRequest) bool {
	return message.JSON{Raw: req.Body}.Get("method").Text() == "tools/call"
}
