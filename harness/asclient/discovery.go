package asclient

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Config is what the user has said about the server.
type Config struct {
	Transport wire.Transport
	// Revisions are those to test at, newest first. With none, the newest that the server speaks in each era is found.
	Revisions   []message.Revision
	Allowance   Allowance
	Credentials *auth.Credentials
	// FindGuards allows a look for single methods that need a token, with names that no server has.
	FindGuards bool
	// Once keeps to the first revision that is served, and to as few connections as an ordinary client makes.
	Once bool
	// ListsOnly says that no case will send anything. WholeLists waits as long for templates as for any answer.
	ListsOnly, WholeLists bool
	// Own, if set, tells the listed items that the harness itself serves from behind the target. They are fixtures.
	Own func(item message.JSON) bool
	// NewTrial begins a step of the discovery.
	NewTrial func(wire.Transport, message.Revision) *trial.Trial
}

// Discovery is what a server has shown of itself before any case runs. Afterwards it learns only about the
// server's rate limit, and what cases ask it to remember.
type Discovery struct {
	// Transport is the configured one, unless an HTTP server has turned out to speak HTTP+SSE.
	Transport wire.Transport
	// Revisions are newest first.
	Revisions []message.Revision
	// Protected is set if the server demands a token. If the harness has none, LockedOut says so.
	Protected bool
	LockedOut error
	// onlyDPoP is set if its metadata says that it takes no bearer tokens.
	onlyDPoP bool
	// Untestable is set if the server does not even lead to its metadata, so that too little can be judged for a pass.
	Untestable bool

	config   Config
	profiles map[message.Revision]*Profile
	ledger   ledger
	// sawStream is set once an endpoint event has shown the server to speak HTTP+SSE.
	sawStream bool
	// guards are the methods that need a token, where the greeting does not. oauth is set if the tokens are OAuth's.
	guards []string
	oauth  bool
	// redirects have been followed, and moved is the next.
	redirects  []Redirect
	moved      *Redirect
	limitError limitError
	// spent holds the methods whose rate limit the harness has waited for in vain, until one is admitted again.
	spent sync.Map
	// memories are those of Remember.
	memories  sync.Map
	first     *firstAnswer
	singleUse SingleUse
	// waitedForOwn is set once discovery has waited for the items of Config.Own to be listed.
	waitedForOwn bool
}

// The failures that decide what is tried next.
type (
	// unreachable cannot be mended by trying the other era.
	unreachable struct{ error }
	// declined is a JSON-RPC error to the first request.
	declined struct{ error }
	// refusedPost is a status that may come from a server of HTTP+SSE.
	refusedPost struct{ error }
)

func (r refusedPost) Unwrap() error { return r.error }

func newDiscovery(config Config) *Discovery {
	return &Discovery{Transport: config.Transport, config: config, profiles: map[message.Revision]*Profile{}}
}

// Discover finds the revisions that a server speaks and what it offers at each, as
// https://modelcontextprotocol.io/specification/2026-07-28/basic/versioning describes. It sends only the requests
// of an ordinary client, calls no tool, and may leave the instance running.
func Discover(config Config, on *instance.Instance) (*Discovery, error) {
	d, err := discoverAt(config, on, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range config.Allowance.Names {
		switch profile := d.Profile(d.Revisions[0]); {
		case d.LockedOut != nil || d.singleUse.spent || profile.Tools[name].Exists():
		case profile.Withholds("tools/list"):
			return nil, fmt.Errorf("--call %q: the server lists its tools only for a token; %s", name, auth.HowToAuthorize)
		case profile.Refuses("tools/list"):
			return nil, fmt.Errorf("--call %q: tools/list got %s", name, profile.Lists["tools/list"].Pages[0])
		default:
			return nil, fmt.Errorf("--call %q: the server lists no such tool", name)
		}
	}
	return d, nil
}

// discoverAt begins anew after each redirect, since the tokens too are for the endpoint's own URL.
func discoverAt(config Config, on *instance.Instance, followed []Redirect) (*Discovery, error) {
	d := newDiscovery(config)
	d.redirects = followed
	peer := d.Peer(on)
	err := d.findTransport(peer)
	if d.singleUse.spent || err != nil && d.moved == nil && d.servesOneRequest(peer) {
		return d, nil
	}
	if err == nil || d.moved == nil {
		return d, d.findProtection(peer, err)
	}
	if len(followed) == maxRedirects {
		return nil, fmt.Errorf("the URL still redirects after %d redirects", maxRedirects)
	}
	on.Stop()
	on.Launcher().Move(d.moved.To)
	return discoverAt(config, on, append(followed, *d.moved))
}

// Profile returns what the server offers at a revision, which is nothing at one that was not discovered.
func (d *Discovery) Profile(revision message.Revision) *Profile {
	if profile := d.profiles[revision]; profile != nil {
		return profile
	}
	return &Profile{}
}

// UsesOAuth reports whether the server's tokens are those of OAuth, and not static keys.
func (d *Discovery) UsesOAuth() bool { return d.oauth }

// IsTestServer reports whether the server has shown at any revision that it was built to be tested.
func (d *Discovery) IsTestServer() bool {
	return slices.ContainsFunc(d.Revisions, func(r message.Revision) bool { return d.profiles[r].IsTestServer() })
}

func (d *Discovery) add(revision message.Revision, profile *Profile) {
	d.profiles[revision], d.Revisions = profile, append(d.Revisions, revision)
}

func (d *Discovery) findTransport(peer *Peer) error {
	err := d.findRevisions(peer)
	if d.Transport != wire.HTTP || len(d.Revisions) > 0 || !errors.As(err, new(refusedPost)) {
		return err
	}
	// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#backwards-compatibility
	d.Transport = wire.SSE
	if fallbackErr := d.findRevisions(peer); fallbackErr == nil || d.sawStream {
		return fallbackErr
	}
	return err
}

func (d *Discovery) findRevisions(peer *Peer) error {
	for _, revision := range d.config.Revisions {
		if err := d.tryRevision(peer, revision, true); err != nil {
			return fmt.Errorf("at revision %s: %w", revision, err)
		}
	}
	if len(d.config.Revisions) > 0 {
		return nil
	}
	modernErr := d.tryRevision(peer, message.V20260728, false)
	if errors.As(modernErr, new(unreachable)) || d.Transport == wire.GRPCTyped || d.config.Once && modernErr == nil {
		return modernErr
	}
	var legacyErr error
	for _, revision := range message.Revisions()[1:] {
		err := d.tryRevision(peer, revision, false)
		if legacyErr == nil {
			legacyErr = err
		}
		// Some servers answer a revision that they lack with an error, not with an offer.
		if !errors.As(err, new(declined)) {
			break
		}
	}
	if len(d.Revisions) > 0 {
		return nil
	}
	return legacyErr
}

// step runs a part of the discovery. What would end a case there is a failure that no other era can mend.
func (d *Discovery) step(peer *Peer, revision message.Revision, part func(*Server) error) error {
	t := d.config.NewTrial(d.Transport, revision)
	defer t.Close()
	s := peer.Begin(t, revision, nil)
	s.discovering = true
	defer t.Guard(s.Close)
	completed, err := t.Step(func() error { return part(s) })
	if err != nil && d.moved == nil && len(d.Revisions) == 0 {
		d.moved = s.redirect()
	}
	if !completed || err != nil && d.moved != nil {
		return unreachable{err}
	}
	return err
}

// tryRevision takes another revision of the era that the server offers, unless it must be exact.
func (d *Discovery) tryRevision(peer *Peer, revision message.Revision, exact bool) error {
	return d.step(peer, revision, func(s *Server) error {
		if err := s.startForDiscovery(); err != nil {
			return unreachable{err}
		}
		if d.Transport == wire.Stdio && !d.config.ListsOnly {
			// Whatever comes of this step, its session keeps the pipes. The first case needs a process of its own.
			s.instance.RequireRestart()
		}
		describe := func() (*Session, *Profile, error) { return s.describe(exact) }
		if d.Transport == wire.GRPCTyped {
			describe = s.describeTyped
		}
		session, profile, err := describe()
		if err != nil {
			return err
		}
		profile.takeInventory(session)
		d.findOwn(session, profile)
		if d.add(session.revision, profile); profile.IsTestServer() {
			s.instance.Target().Supervisor.MarkDisposable()
		}
		if s.profile = profile; !d.config.Once {
			s.trySecondSession(session)
		} else if d.config.ListsOnly && d.Transport == wire.Stdio {
			_ = s.instance.Process().Stdin.Close() // It can end while its lists are judged.
		}
		return nil
	})
}
