package asclient

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Unmet says why the server's protection rules a case out, or returns "".
func (d *Discovery) Unmet(need auth.Need) string {
	switch {
	case d.onlyDPoP && (need == auth.Protection || need == auth.BoundToken):
	case d.onlyDPoP && (d.LockedOut != nil || need != 0):
		return "the server takes only DPoP-bound tokens, which only the cases auth/dpop/* send"
	case d.LockedOut != nil && need != auth.Protection:
		return "the server demands a token; " + auth.HowToAuthorize
	case need != 0 && !d.Protected && (need != auth.AnyToken || !d.config.Credentials.HasToken()):
		return "the server asks for no bearer token"
	}
	return ""
}

// findProtection follows the search for revisions, which ended with that failure. With no credentials, a server
// that shows OAuth or sends a Bearer challenge is still open to the cases that need none.
func (d *Discovery) findProtection(peer *Peer, failure error) error {
	tokenless, hasToken := d.Transport == wire.Stdio || d.Transport == wire.Unix, d.config.Credentials.HasToken()
	_, unreached := errors.AsType[unreachable](failure)
	mayBind := d.Transport == wire.HTTP && d.config.Credentials.GetsTokens()
	switch {
	case peer.instance.Running() == nil || tokenless || unreached || failure != nil && hasToken && !mayBind:
		return failure
	case failure == nil && !hasToken && !d.config.FindGuards:
		return nil
	}
	revision := slices.Concat(d.Revisions, d.config.Revisions, message.Revisions())[0]
	// If this step fails, the server counts as not protected.
	_ = d.step(peer, revision, func(s *Server) error {
		refusal, guards := s.findGuards(true)
		if guarded := s.turnedAway(refusal) || hasToken && refusal.Outcome != message.Served; !guarded {
			return nil
		}
		leads := s.leadsToMetadata(refusal)
		if d.onlyDPoP = leads && s.requiresDPoP(refusal); failure != nil && hasToken && !d.onlyDPoP {
			return nil
		}
		oauth := leads || speaksOfOAuth(refusal) || s.showsOAuth()
		invites := oauth || refusal.Challenge() != nil
		if failure != nil && (!invites || s.instance.Target().Header.Get("Authorization") != "") {
			return nil
		}
		d.Protected, d.guards, d.oauth = true, guards, oauth
		if failure != nil && d.onlyDPoP {
			failure = errors.New("the server takes only DPoP-bound tokens, so only its authorization was tested")
		}
		if failure != nil {
			d.LockedOut, d.Untestable, d.Revisions, failure = failure, !leads, nil, nil
			d.add(revision, &Profile{})
		}
		return nil
	})
	return failure
}

// UsesOAuth is that of the discovery.
func (s *Server) UsesOAuth() bool { return s.discovery.UsesOAuth() }

// OnlyDPoP reports whether the server's metadata says that it takes no bearer tokens.
func (s *Server) OnlyDPoP() bool { return s.discovery.onlyDPoP }

func (s *Server) requiresDPoP(refusal message.Reply) bool {
	metadata, _ := s.auth.FindResourceMetadata(refusal.Challenge()) // An address that is not followed says nothing.
	return string(metadata.Result.Get(dpop.RequiredMember).Raw) == "true"
}

// leadsToMetadata reports whether a server that has refused a request says where to get a token.
func (s *Server) leadsToMetadata(refusal message.Reply) bool {
	if s.transport.OverGRPC() {
		return false
	}
	if refusal.Challenge()["resource_metadata"] != "" {
		return true
	}
	// An address that is not followed leads nowhere, and some servers answer any path with some JSON.
	metadata, _ := s.auth.FindResourceMetadata(nil)
	return metadata.Result.Get("resource").Exists() || metadata.Result.Get("authorization_servers").Exists()
}

// speaksOfOAuth reports a challenge that names an authorization server, which a static key has no use for.
func speaksOfOAuth(refusal message.Reply) bool {
	return slices.ContainsFunc([]string{"authorization_uri", "authorization_server", "as_uri", "issuer"},
		func(name string) bool { return refusal.Challenge()[name] != "" })
}

// showsOAuth is for a server with no metadata of its own. At 2025-03-26 its origin is that of its issuer.
func (s *Server) showsOAuth() bool {
	if access := s.auth.Access(); access.GetsTokens() || access.Issuer != "" {
		return true
	}
	if s.transport.OverGRPC() {
		return false
	}
	metadata, _ := s.auth.FindIssuerMetadata(&url.URL{Scheme: s.auth.Resource().Scheme, Host: s.auth.Resource().Host})
	return metadata.Result.Get("token_endpoint").Exists() || metadata.Result.Get("authorization_endpoint").Exists()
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
