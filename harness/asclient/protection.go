package asclient

import (
	"fmt"
	"net/http"

	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// Unmet says why the server's protection rules a case out, or returns "".
func (d *Discovery) Unmet(need auth.Need) string {
	switch {
	case d.LockedOut != nil && need != auth.Protection:
		return "the server demands a token; " + auth.HowToAuthorize
	case need != 0 && !d.Protected && (need != auth.AnyToken || !d.config.Credentials.HasToken()):
		return "the server asks for no token"
	}
	return ""
}

// probeWithoutToken greets the server with none. A server may turn down the revision before it looks for one.
func (s *Server) probeWithoutToken() message.Reply {
	session := s.ConnectAs("", nil)
	defer session.Close()
	reply := session.Do(suspectRoutine(session.Greeting()))
	if reply.Outcome != message.Served && !s.turnedAway(reply) && s.revision.Modern() && !s.transport.OverGRPC() {
		reply = session.Do(suspectRoutine(session.Initialize(message.V20251125)))
	}
	return reply
}

func (s *Server) turnedAway(reply message.Reply) bool {
	return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden ||
		s.transport.OverGRPC() && hasCode(reply, codes.Unauthenticated)
}

func hasCode(reply message.Reply, code codes.Code) bool { return reply.TransportCode == int(code) }

// leadsToMetadata reports whether a server that the harness has no token for says where to get one.
func (s *Server) leadsToMetadata() bool {
	refusal := s.probeWithoutToken()
	if !s.turnedAway(refusal) || s.transport.OverGRPC() || s.instance.Target().Header.Get("Authorization") != "" {
		return false
	}
	metadata, _ := s.auth.FindResourceMetadata(refusal.Challenge()) // An address that is not followed leads nowhere.
	return refusal.Challenge()["resource_metadata"] != "" || metadata.Outcome == message.Served
}

// controlWithoutToken takes a refusal for the sign of life of a server that the harness has no token for.
func (s *Server) controlWithoutToken() error {
	if err := s.revive(); err != nil {
		return err
	}
	if reply := s.probeWithoutToken(); !s.turnedAway(reply) {
		return fmt.Errorf("a request without a token got %s", reply)
	}
	s.instance.MarkServing()
	return nil
}

func (s *Server) probeLocked() verdict.Health {
	reply := s.probeWithoutToken()
	if s.turnedAway(reply) {
		return verdict.Healthy()
	}
	return s.instance.Diagnose(reply)
}
