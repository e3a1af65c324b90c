package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// discoverWait is how long server/discover stands alone before initialize follows it, for servers that ignore it.
const discoverWait = 2 * time.Second

// survey finds the revisions that the target speaks and what it offers at each, as
// https://modelcontextprotocol.io/specification/2026-07-28/basic/versioning describes.
func (b *bench) survey(ctx context.Context, l *lane) error {
	wanted := b.Revisions
	err := b.surveyAll(ctx, l, wanted)
	if b.transport != wire.HTTP || len(b.Revisions) > 0 || !errors.As(err, new(refusedPost)) {
		return err
	}
	// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#backwards-compatibility
	b.transport = wire.SSE
	if fallbackErr := b.surveyAll(ctx, l, wanted); fallbackErr == nil || b.sawStream {
		return fallbackErr
	}
	return err
}

func (b *bench) surveyAll(ctx context.Context, l *lane, wanted []Revision) error {
	b.Revisions = nil
	for _, revision := range wanted {
		if err := b.surveyRevision(ctx, l, revision, true); err != nil {
			return fmt.Errorf("at revision %s: %w", revision, err)
		}
	}
	if len(wanted) > 0 {
		return nil
	}
	modernErr := b.surveyRevision(ctx, l, V20260728, false)
	if errors.As(modernErr, new(unreachable)) || b.transport == wire.GRPCTyped {
		return modernErr
	}
	var legacyErr error
	for _, revision := range Revisions()[1:] {
		err := b.surveyRevision(ctx, l, revision, false)
		if legacyErr == nil {
			legacyErr = err
		}
		// Some servers answer a revision that they lack with an error, not with an offer.
		if !errors.As(err, new(declined)) {
			break
		}
	}
	if len(b.Revisions) > 0 {
		return nil
	}
	return legacyErr
}

// unreachable is a failure that trying the other era cannot mend; declined is a JSON-RPC error to the first request;
// refusedPost is a status that may come from a server of the HTTP+SSE transport.
type (
	unreachable struct{ error }
	declined    struct{ error }
	refusedPost struct{ error }
)

func (r refusedPost) Unwrap() error { return r.error }

func (b *bench) surveyRevision(ctx context.Context, l *lane, revision Revision, exact bool) (err error) {
	t := b.newT(ctx, l, job{revision: revision})
	t.detecting = true
	if b.transport == wire.Stdio || l.instance != nil && l.instance.Process != nil && l.instance.Process.Ending() != "" {
		l.stop()
	}
	if l.instance == nil {
		started := time.Now()
		if err := l.start(t); err != nil {
			return unreachable{err}
		}
		b.startup = time.Since(started)
	}
	defer t.endSessions()
	if err := t.checkTLS(); err != nil {
		return unreachable{err}
	}
	survey := func() { err = t.survey(exact) }
	if b.transport == wire.GRPCTyped {
		survey = func() { err = t.surveyTyped() }
	}
	if !t.guard(survey) {
		return unreachable{errors.Join(ctx.Err(), errors.New(t.observed))}
	}
	return err
}

// surveyTyped stands in for discovery, which the typed service lacks: a capability counts as declared if its RPC
// is implemented. Nothing else is known of the server, not even whether it takes small limits.
func (t *T) surveyTyped() error {
	if !t.Modern() {
		return errors.New("the typed gRPC service has no handshake, so it lacks this revision")
	}
	s, profile, capabilities := t.connect(), &Profile{}, Object{}
	var first Reply
	for i, probe := range [][2]string{{"tools", "tools/list"}, {"prompts", "prompts/list"}, {"resources", "resources/list"}, {"completions", "completion/complete"}} {
		reply := s.Call(probe[1], nil)
		if i == 0 {
			first = reply
		}
		if reply.Outcome == Served || reply.Outcome == Errored && reply.Code() != methodNotFound {
			capabilities[probe[0]] = Object{}
		} else if reply.Outcome != Errored {
			break
		}
	}
	if _, ok := profile.chooseControl(s); len(capabilities) == 0 || !ok {
		return t.explain(s, first, true)
	}
	profile.Hello = JSON{Raw: []byte(encode(Object{"capabilities": capabilities}))}
	profile.takeInventory(s)
	t.bench.addProfile(s.revision, profile)
	return nil
}

func (t *T) survey(exact bool) error {
	b, s, asked := t.bench, t.connect(), t.revision
	started := time.Now()
	hello, alive := t.greet(s)
	if hello.Outcome != Served {
		return t.explain(s, hello, alive)
	}
	if b.transport == wire.Stdio {
		b.startup = time.Since(started)
	}
	if asked.Modern() {
		versions := hello.Result.Get("supportedVersions")
		if !slices.ContainsFunc(versions.Items(), func(v JSON) bool { return v.Text() == string(asked) }) {
			return fmt.Errorf("in the answer to server/discover, %s", versions)
		}
	} else {
		agreed := hello.Result.Get("protocolVersion")
		if got := Revision(agreed.Text()); !got.Known() || got.Modern() || exact && got != asked {
			return fmt.Errorf("initialize asked for %s, and %s", asked, agreed)
		}
		s.Adopt(hello)
		s.Do(s.Notification("notifications/initialized", nil))
	}
	if asked.Modern() && s.lastID > 1 {
		// The initialize that followed a slow discover may have bound the connection to the legacy era.
		s = t.Connect()
	}
	profile := &Profile{Hello: hello.Result, Sessions: s.ID != ""}
	_, profile.tunable = confirmedLimits(hello.Result.Get("capabilities"))
	profile.tunable = profile.tunable && b.Target.Launched()
	if refusal, ok := profile.chooseControl(s); !ok {
		return t.lane.instance.Explain(fmt.Errorf("after the handshake the server served no request; %s got %s", refusal.sent, refusal))
	}
	profile.takeInventory(s)
	b.addProfile(s.revision, profile)
	// The first case gets a stdio process whose whole output the monitor has seen.
	t.lane.spent = b.transport == wire.Stdio
	return nil
}

// greet sends the first request of the era. It reports the target as alive if it answered anything.
func (t *T) greet(s *Session) (hello Reply, alive bool) {
	wait := t.bench.StartupTimeout
	if !t.Modern() {
		return s.Start(s.Initialize(t.revision)).AwaitFor(wait), true
	}
	discover := s.Start(s.Request("server/discover", nil))
	if hello = discover.AwaitFor(min(discoverWait, wait/2)); s.holds(discover.concluded) {
		return hello, true
	}
	initialize := s.Start(s.Initialize(V20251125))
	alive = s.waitFor(wait-min(discoverWait, wait/2), func() bool { return discover.concluded() || initialize.concluded() })
	if !alive {
		return hello, false
	}
	return discover.AwaitFor(discoverWait), true
}
