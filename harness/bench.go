package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// bench is one target, surveyed and ready for cases.
type bench struct {
	Options
	part      counterpart
	transport wire.Transport
	client    clientProfile
	lobby     *lobby
	profiles  map[Revision]*Profile
	secrets   *secret.Set
	monitor   monitor
	keys      keyring
	// protected is set if the server demands a token. If the harness has none, lockedOut says so.
	protected bool
	lockedOut error
	// inherited holds small limits that the user has set in the environment.
	inherited limits.Values
	// startup is how long the target took to start while it was alone.
	startup time.Duration
	// sawStream is set once an endpoint event has shown the target to speak the HTTP+SSE transport.
	sawStream bool
	lanes     []*lane
	started   time.Time
	// testServer is set once the target has shown that it was built to be tested.
	testServer atomic.Bool

	mu       sync.Mutex
	outcomes map[int]outcome
	total    int
	// down says why no case can run any more, and culprit which case brought that about.
	down, culprit string
	falseStarts   int
}

func openBench(ctx context.Context, options Options, secrets *secret.Set) (*bench, error) {
	part, transport, err := options.counterpart()
	if err != nil {
		return nil, err
	}
	options.Target.Supervisor = options.supervisor()
	b := &bench{Options: options, started: time.Now(), part: part, transport: transport, secrets: secrets, profiles: map[Revision]*Profile{},
		outcomes: map[int]outcome{}, lanes: []*lane{{}}}
	for _, entry := range slices.Concat(options.Target.Inherited(), options.Target.Env) {
		if text, ok := strings.CutPrefix(entry, limits.EnvVar+"="); ok && text != "" {
			if err := json.Unmarshal([]byte(text), &b.inherited); err != nil {
				return nil, fmt.Errorf("%s: %w", limits.EnvVar, err)
			}
		}
	}
	if err := b.openKeyring(); err != nil {
		return nil, err
	}
	if err := part.survey(ctx, b, b.lanes[0]); err != nil {
		b.close()
		if cause := wire.ShortageSince(b.started); cause != "" {
			err = fmt.Errorf("%s\n%w", shortageText(cause), err)
		}
		return nil, err
	}
	return b, nil
}

func (o Options) supervisor() *target.Supervisor {
	supervisor := &target.Supervisor{StopTimeout: o.StopTimeout, MemoryBudget: o.MemoryBudget, ProcessBudget: o.ProcessBudget}
	if o.Role == ClientRole {
		supervisor.MarkDisposable()
	}
	return supervisor
}

// copies is how many copies of the target may take cases at once. Those of a real server would race on its files.
func (b *bench) copies() int {
	if b.testServer.Load() || b.Role == ClientRole {
		return cmp.Or(b.Parallel, DefaultParallel)
	}
	return cmp.Or(b.Parallel, 1)
}

func (b *bench) addProfile(revision Revision, profile *Profile) {
	b.profiles[revision], b.Revisions = profile, append(b.Revisions, revision)
	if profile.isTestServer() {
		b.testServer.Store(true)
		b.Target.Supervisor.MarkDisposable()
	}
}

func shortageText(cause string) string {
	return fmt.Sprintf("this machine could not carry the traffic (%s); raise its limits, as with ulimit -n", cause)
}

// startupAllowance is the further time that a new process gets, since all copies may be starting on the same cores.
func (b *bench) startupAllowance() time.Duration {
	return min(time.Duration(5+2*len(b.lanes))*b.startup, 4*b.StartupTimeout)
}

func (b *bench) close() {
	b.stopLanes()
	b.keys.close()
	b.lobby.close()
}

func (b *bench) stopLanes() {
	var stopping sync.WaitGroup
	for _, l := range b.lanes {
		stopping.Go(l.stop)
	}
	stopping.Wait()
}

func (b *bench) checkCalled() error {
	for _, name := range b.Call {
		if _, ok := b.profiles[b.Revisions[0]].Tools[name]; !ok {
			return fmt.Errorf("--call %q: the server lists no such tool", name)
		}
	}
	return nil
}
