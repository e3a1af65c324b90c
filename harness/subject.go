package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// hostCopies are fewer than those of a driver, as each costs seconds to start.
const hostCopies = 3

// subject is the target of a run, with what it has shown of itself.
type subject struct {
	options     Options
	started     time.Time
	secrets     *secret.Set
	credentials *auth.Credentials
	monitor     *monitor.Monitor
	first       *instance.Instance
	// oneCopy overrides the number of copies that the options allow.
	oneCopy bool
	// One of these is set, by the role.
	server *asclient.Discovery
	client *contract.Discovery
	// upstream is behind the first copy of a gateway.
	upstream *gateway.Upstream
}

// newSubject starts no target.
func newSubject(options Options, secrets *secret.Set) (*subject, error) {
	s := &subject{options: options, started: time.Now(), secrets: secrets, monitor: &monitor.Monitor{}}
	var err error
	if s.credentials, err = auth.Open(options.Access, options.Target, secrets); err != nil {
		return nil, err
	}
	launcher, err := instance.NewLauncher(options.Target, options.supervisor(), s.credentials.Environment()...)
	if err != nil {
		s.credentials.Close()
		return nil, err
	}
	s.first = launcher.NewInstance()
	return s, nil
}

// discover returns the target, ready for cases. The caller closes it.
func discover(ctx context.Context, options Options, secrets *secret.Set, cases []Case) (*subject, error) {
	transport, err := options.transport()
	if err != nil {
		return nil, err
	}
	s, err := newSubject(options, secrets)
	if err != nil {
		return nil, err
	}
	switch options.Role {
	case ClientRole:
		s.client, err = contract.Discover(s.clientConfig(ctx), s.first)
	case GatewayRole:
		err = s.discoverGateway(ctx, transport)
	case AuthServerRole:
		s.server, err = asclient.DiscoverAuthServer(s.serverConfig(ctx, transport), s.first)
	default:
		config := s.serverConfig(ctx, transport)
		config.FindGuards = !options.Inspect &&
			slices.ContainsFunc(cases, func(c Case) bool { return c.Needs.Auth != 0 || c.Needs.EvenLockedOut })
		config.Once, config.WholeLists = options.Inspect, options.Inspect || options.WholeLists
		config.ListsOnly = options.Inspect && !slices.ContainsFunc(cases, func(c Case) bool { return c.Step != nil })
		if s.server, err = asclient.Discover(config, s.first); err == nil {
			s.showToolNames()
		}
	}
	if err == nil {
		return s, nil
	}
	s.close()
	if cause := wire.ShortageSince(s.started); cause != "" {
		err = fmt.Errorf("%s\n%w", verdict.ShortageText(cause), err)
	}
	return nil, err
}

func (s *subject) showToolNames() {
	for _, revision := range s.server.Revisions {
		for name := range s.server.Profile(revision).Tools {
			s.secrets.AddToolName(name)
		}
	}
}

func (s *subject) serverConfig(ctx context.Context, transport wire.Transport) asclient.Config {
	return asclient.Config{Transport: transport, Revisions: s.options.revisions(), Allowance: s.options.allowance(),
		Credentials: s.credentials,
		NewTrial: func(transport wire.Transport, revision message.Revision) *trial.Trial {
			return trial.New(ctx, s.terms(), trial.Setting{Transport: transport, Revision: revision})
		}}
}

func (s *subject) clientConfig(ctx context.Context) contract.Config {
	return contract.Config{Options: s.options.Client, Revisions: s.options.revisions(), Monitor: s.monitor,
		NewTrial: func(revision message.Revision, tap monitor.Tap) *trial.Trial {
			return trial.New(ctx, s.terms(),
				trial.Setting{Transport: s.options.Client.Transport, Revision: revision, Monitor: tap})
		}}
}

func (s *subject) close() {
	s.first.Stop()
	s.credentials.Close()
	if host := s.host(); host != nil {
		host.Close()
	}
}

// host returns nil unless a person operates the target.
func (s *subject) host() *contract.Host {
	if s.client == nil {
		return nil
	}
	return s.client.Host
}

// terms adds the limits that a driver declares to those of the user, which win.
func (s *subject) terms() trial.Terms {
	terms := s.options.terms()
	if terms.Secrets = s.secrets; s.client != nil {
		terms.Limits = s.client.Limits.Merge(terms.Limits)
	}
	return terms
}

func (s *subject) transport() wire.Transport {
	if s.client != nil {
		return s.options.Client.Transport
	}
	return s.server.Transport
}

func (s *subject) revisions() []message.Revision {
	if s.client != nil {
		return s.client.Revisions
	}
	return s.server.Revisions
}

func (s *subject) implementation() string {
	if s.client != nil {
		return s.client.Name
	}
	return s.server.Profile(s.revisions()[0]).Implementation()
}

// copies is how many may take cases at once. Those of a real server would race on its files.
func (s *subject) copies() int {
	if s.options.Gateway.Port != 0 || s.oneCopy {
		return 1
	}
	if s.options.Client.Contract == contract.Agent {
		return cmp.Or(s.options.Parallel, hostCopies)
	}
	if s.client != nil || s.server.IsTestServer() && !s.options.Inspect {
		return cmp.Or(s.options.Parallel, DefaultParallel)
	}
	return cmp.Or(s.options.Parallel, 1)
}

// waitingCopies is lower for a gateway and an agent host, whose starts cost more than most of their waits.
func (s *subject) waitingCopies() int {
	if s.upstream != nil || s.options.Client.Contract == contract.Agent {
		return 3
	}
	return 8
}

// unmet says why a case does not apply to this target under the run's options, or returns "".
func (s *subject) unmet(step Step) string {
	needs, target := step.Case.Needs, ""
	switch {
	case (s.host() != nil || s.options.Client.Contract == contract.Agent) && step.Case.Watches == monitor.Pairing &&
		step.Revision.Modern() && s.transport().PerRequest():
		target = "a host may run several clients, whose ids cannot be told apart without sessions"
	case s.client != nil:
		target = s.client.Unmet(needs.Client)
	case s.upstream != nil:
		target = s.unmetByGateway(step)
	case needs.EvenLockedOut && s.server.LockedOut != nil:
	case s.options.Role == ServerRole && s.server.Obstacle(step.Case.ID) != "":
		target = s.server.Obstacle(step.Case.ID)
	case s.options.Role == ServerRole:
		if target = s.server.Unmet(needs.Auth); s.server.LockedOut == nil {
			target = cmp.Or(target, needs.unmetBy(s.server.Profile(step.Revision)))
		}
	}
	return cmp.Or(target, needs.unmetUnder(s.options, s.terms().Limits))
}

// begin returns what gives a copy of the target to each case in turn.
func (s *subject) begin(on *instance.Instance) func(*trial.Trial, Needs) *T {
	if s.client != nil {
		peer := s.client.Peer(on)
		return func(t *trial.Trial, needs Needs) *T {
			return &T{Trial: t, instance: on, driver: peer.Begin(t, needs.Client)}
		}
	}
	if s.upstream != nil {
		return s.beginGateway(on)
	}
	peer := s.server.Peer(on)
	return func(t *trial.Trial, needs Needs) *T {
		if s.options.Role == AuthServerRole {
			issuer := peer.BeginAuthServer(t, t.Revision())
			return &T{Trial: t, instance: on, server: issuer.Server, authServer: issuer}
		}
		server := peer.Begin(t, t.Revision(), needs.Tools)
		server.Offline = s.options.Inspect && needs.Listed
		return &T{Trial: t, instance: on, server: server,
			mayLoad: Needs{Load: HugeInput}.unmetUnder(s.options, t.Limits()) == ""}
	}
}
