package asclient

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// AuthServer is an authorization server under test, as one case sees it. Its URL is its issuer identifier,
// and its control request is the one for its metadata.
type AuthServer struct {
	*Server
	metadata message.Reply
}

// DiscoverAuthServer finds an authorization server's metadata. It may leave the instance running.
func DiscoverAuthServer(config Config, on *instance.Instance) (*Discovery, error) {
	revision := slices.Concat(config.Revisions, message.Revisions())[0]
	d := newDiscovery(config)
	t := config.NewTrial(d.Transport, revision)
	defer t.Close()
	server := d.Peer(on).BeginAuthServer(t, revision)
	if _, err := t.Step(server.Control); err != nil {
		return nil, err
	}
	applies := on.Target().Launched() && server.metadata.Result.Get(limits.Capability).Type() == "object"
	d.add(revision, &Profile{AppliesLimits: applies})
	return d, nil
}

// BeginAuthServer is Begin for an authorization server.
func (p *Peer) BeginAuthServer(t *trial.Trial, revision message.Revision) *AuthServer {
	s := &AuthServer{Server: p.Begin(t, revision, nil)}
	s.auth = p.discovery.config.Credentials.Agent(t, p.instance, nil)
	p.instance.Begin(t, s.probe)
	return s
}

// Control has the server serve its metadata, and first starts it if it must.
func (s *AuthServer) Control() (err error) {
	if err := s.revive(); err != nil {
		return err
	}
	if s.metadata, err = s.auth.FindIssuerMetadata(s.auth.Resource()); err != nil {
		return err
	}
	if s.metadata.Outcome != message.Served {
		return s.instance.Explain(fmt.Errorf("found no authorization server metadata: %s got %s",
			s.metadata.Sent, s.metadata))
	}
	s.instance.MarkServing()
	return nil
}

func (s *AuthServer) probe() verdict.Health {
	reply, _ := s.auth.FindIssuerMetadata(s.auth.Resource()) // The control request was allowed the same way.
	return s.instance.Diagnose(reply)
}

// Metadata returns the answer that holds the metadata. After damage that a checkup found, it restarts the target.
func (s *AuthServer) Metadata() message.Reply {
	if s.instance.Damaged() || s.metadata.Outcome != message.Served {
		if err := s.Control(); err != nil {
			s.t.Block("%v", err)
		}
	}
	return s.metadata
}

// Relaunch gives the case a process that has seen nothing yet, and that no later case sees.
func (s *AuthServer) Relaunch() {
	s.Server.Relaunch()
	s.metadata = message.Reply{}
}

// ApplyLimits relaunches the server with small limits, and reports whether its metadata confirmed them.
func (s *AuthServer) ApplyLimits(values limits.Values) bool {
	return s.applyLimits(values, func() (confirmed limits.Values) {
		s.metadata = message.Reply{}
		if json.Unmarshal(s.Metadata().Result.Get(limits.Capability).Raw, &confirmed) != nil {
			return limits.Values{}
		}
		return confirmed
	})
}
