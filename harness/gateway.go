package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// discoverGateway finds the revisions in front, and has one call go through, so that a failed set-up is no finding.
func (s *subject) discoverGateway(ctx context.Context, transport wire.Transport) (err error) {
	s.upstream = gateway.Behind(s.first, s.options.Gateway)
	config := s.serverConfig(ctx, transport)
	config.Own = gateway.IsOwn
	if s.server, err = asclient.Discover(config, s.first); err == nil {
		s.showToolNames()
		err = s.tryGateway(config)
	}
	if err != nil {
		return s.upstream.Explain(err)
	}
	return nil
}

func (s *subject) tryGateway(config asclient.Config) error {
	if s.server.LockedOut != nil {
		return errors.New("it demands a token; give one with --header 'Authorization: Bearer ${TOKEN}'")
	}
	i := slices.IndexFunc(s.revisions(), s.listsUpstream)
	if i < 0 {
		why := cmp.Or(s.server.Profile(s.revisions()[0]).Gap("tools/list"), "it lists none of the upstream's tools")
		return s.first.Explain(errors.New(why))
	}
	t := config.NewTrial(s.transport(), s.revisions()[i])
	defer t.Close()
	if s.first.NeedsRestart() {
		s.first.Stop()
	}
	g := s.beginGateway(s.first)(t, Needs{}).gateway
	defer t.Guard(g.Close)
	if _, err := t.Step(g.Control); err != nil {
		return s.first.Explain(fmt.Errorf("at revision %s, %w", t.Revision(), err))
	}
	// The session of a stdio process belongs to this step, and cannot be handed to the cases.
	if s.transport() == wire.Stdio {
		s.first.RequireRestart()
	}
	return nil
}

func (s *subject) listsUpstream(revision message.Revision) bool {
	return gateway.ToolName(s.server.Profile(revision), gateway.Plain) != ""
}

func (s *subject) beginGateway(on *instance.Instance) func(*trial.Trial, Needs) *T {
	peer, upstream := s.server.Peer(on), s.upstream
	if on != s.first {
		upstream = gateway.Behind(on, s.options.Gateway)
	}
	return func(t *trial.Trial, _ Needs) *T {
		front := peer.Begin(t, t.Revision(), nil)
		return &T{Trial: t, instance: on, server: front, gateway: gateway.Begin(t, on, front, upstream)}
	}
}

func (s *subject) unmetByGateway(step Step) string {
	if !s.listsUpstream(step.Revision) {
		return "at this revision the gateway lists none of the upstream's tools"
	}
	return step.Case.Needs.unmetBy(s.server.Profile(step.Revision))
}
