package harness

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const minQuiet = 400 * time.Millisecond

// T is one run of one case.
type T struct {
	ctx      context.Context
	bench    *bench
	lane     *lane
	job      job
	revision Revision
	log      *transcript
	random   *rand.Rand
	pace     pace
	// detecting is set while the harness finds out which era the target speaks.
	detecting bool

	primary  *Session
	sessions []*Session
	cleanups []func()
	tuned    limits.Values
	// metadata is an authorization server's answer to the control request.
	metadata Reply
	// last is the latest reply that the case itself asked for.
	last *Reply

	// stage is the present server of a client, and provoked is set once any has done something unusual.
	stage    *Stage
	provoked bool
	nextTLS  *listen.TLS
	choseTLS bool
	// driverEnvironment is added to that of the next driver.
	driverEnvironment []string

	budget    caseBudget
	outOfTime bool
	// listGap says why a list that the case has judged may lack items.
	listGap string
	// askedForContent is set once the case has asked for a real resource, prompt or result.
	askedForContent atomic.Bool

	judgement
	health      Health
	exitStderr  string
	exitAllowed bool
	restarts    int
	measured    []reports.Limit
	figures     []reports.Figure
	tools       []reports.Tool
}

func (b *bench) newT(ctx context.Context, l *lane, j job) *T {
	name := fnv.New64a()
	_, _ = name.Write([]byte(j.ID))
	return &T{ctx: ctx, bench: b, lane: l, job: j, revision: j.revision, log: &transcript{started: time.Now()},
		random: rand.New(rand.NewPCG(uint64(b.Seed), name.Sum64())), health: healthy}
}

// Context ends when the run is interrupted.
func (t *T) Context() context.Context { return t.ctx }

// Transport returns the transport of this run.
func (t *T) Transport() wire.Transport { return t.bench.transport }

// Revision returns the revision of this run.
func (t *T) Revision() Revision { return t.revision }

// Modern reports whether this run is in the era without a handshake.
func (t *T) Modern() bool { return t.revision.Modern() }

// Profile returns what the target offers at this revision.
func (t *T) Profile() *Profile { return t.bench.profiles[t.revision] }

// Speaks reports whether the run covers a revision of the given era.
func (t *T) Speaks(modern bool) bool {
	return slices.ContainsFunc(t.bench.Revisions, func(r Revision) bool { return r.Modern() == modern })
}

// Rand returns a generator that depends only on the seed and the case.
func (t *T) Rand() *rand.Rand { return t.random }

// Patience is the longest that a case may wait for a time limit of the target.
func (t *T) Patience() time.Duration { return t.bench.Patience }

// ByteBudget is the most that a case may send in one message.
func (t *T) ByteBudget() int { return t.bench.ByteBudget }

// Timeout is the longest that a case waits for something that must happen.
func (t *T) Timeout() time.Duration { return t.bench.Timeout }

// Quiet is how long a case waits for something that must not happen. It grows with the target's latency.
func (t *T) Quiet() time.Duration { return min(minQuiet+10*t.Profile().latency, t.Timeout()) }

// Called returns the tools that the user allows the harness to call.
func (t *T) Called() []string { return t.bench.Call }

// Limits returns the values that the target is held to: those declared, and those that it was tuned to.
func (t *T) Limits() limits.Values { return t.bench.Limits.Merge(t.tuned) }

// Process returns the target's process, or nil if the harness did not launch it.
func (t *T) Process() *target.Process { return t.lane.instance.Process }

// Target returns the target as the user gave it.
func (t *T) Target() target.Spec { return t.bench.Target }

// Endpoint returns the address of a network target.
func (t *T) Endpoint() wire.Endpoint { return t.withToken(t.lane.instance.Endpoint) }

// Local reports whether the target is on this machine.
func (t *T) Local() bool { return t.bench.Target.Loopback() }

// Cleanup registers a function to run when the case ends, before the health probe. The last one runs first.
func (t *T) Cleanup(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

// Pause lets time pass, for a case about time.
func (t *T) Pause(duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-t.ctx.Done():
		panic(interrupted{})
	}
}

// Open returns the case's session, which has just served a control request.
// After damage that Checkup found, it restarts the target.
func (t *T) Open() *Session {
	if t.primary == nil {
		if err := t.openPrimary(); err != nil {
			t.Block("%v", err)
		}
	}
	return t.primary
}

// OpenWith returns a session in which the harness has declared these client capabilities.
func (t *T) OpenWith(capabilities Object) *Session {
	if t.Modern() {
		t.Open().Capabilities = capabilities
		return t.primary
	}
	s := t.Connect()
	s.Capabilities = capabilities
	t.Given(s.Handshake())
	return s
}

// OpenAnother returns a further session with the same target. It is not for stdio.
func (t *T) OpenAnother() *Session {
	s := t.Connect()
	if !t.Modern() {
		t.Given(s.Handshake())
	}
	return s
}

// Connect returns a new connection on which nothing has been said. On stdio it is a new process, in place of the last.
func (t *T) Connect() *Session {
	if t.Transport() == wire.Stdio {
		t.replaceInstance()
		t.Spend()
	}
	return t.connect()
}

// Tune relaunches the target with small limits, and reports whether it confirmed them.
// Earlier sessions end. A target that has not opted in is left alone.
func (t *T) Tune(values limits.Values) bool {
	if t.bench.Role == ClientRole {
		return t.tuneClient(values)
	}
	if !t.Profile().tunable || t.lane.shared {
		return false
	}
	t.tuned = t.tuned.Merge(values)
	t.replaceInstance()
	t.Spend()
	if t.bench.Role == AuthServerRole {
		return t.tuneAuthServer()
	}
	s := t.Open()
	hello := t.lane.hello
	if t.Modern() {
		hello = s.Do(routine(s.Request("server/discover", nil)))
	}
	if confirmed, _ := confirmedLimits(hello.Result.Get("capabilities")); confirmed.Covers(t.tuned) {
		return true
	}
	t.tuned = limits.Values{}
	t.replaceInstance()
	t.Open()
	return false
}

// StopTarget ends a launched target, so that the case can start a copy of its own. The next case gets a new one.
func (t *T) StopTarget() {
	t.endSessions()
	t.lane.stop()
}

// Spend marks a launched target as changed by this case, so that the next case gets a new one.
func (t *T) Spend() { t.lane.spent = t.bench.Target.Launched() }

// AllowExit says that the case has asked the target to end, so that its exit is no crash.
func (t *T) AllowExit() {
	t.exitAllowed = true
	t.Spend()
}

// Measured records the boundary of a row, in the unit of limits.Row.Default. With refused 0, no bound was found.
func (t *T) Measured(id limits.ID, accepted, refused int64, beyond string) {
	row, _ := limits.Lookup(id)
	unit, scale := string(row.Unit), int64(1)
	if row.Unit == limits.Time {
		unit, scale = "ms", int64(time.Millisecond)
	}
	limit := reports.Limit{Row: string(id), Transport: string(t.Transport()), Unit: unit,
		Accepted: accepted / scale, Beyond: beyond, Reference: row.Default / scale}
	if refused > 0 {
		limit.Refused = new(refused / scale)
	}
	// A tuned value says nothing about the target as it ships.
	if !t.tuned.Has(id) {
		t.measured = append(t.measured, limit)
	}
}

// checkToolCall keeps the promise that a real tool runs only if the user names it.
func (t *T) checkToolCall(r *Request) {
	name, _ := r.Params["name"].(string)
	if r.Method != "tools/call" || slices.Contains(t.Called(), name) ||
		slices.Contains(t.job.Needs.Tools, name) && t.Profile().hasFixtureTool(name) {
		return
	}
	if _, offered := t.Profile().Tools[name]; offered {
		panic(fmt.Errorf("the case would call the tool %q, which is not among its fixtures", name))
	}
}

// AwaitExit waits for the target's process to end. One that has only just been started gets the time for that too.
func (t *T) AwaitExit(wait time.Duration) bool {
	if t.restarts > 0 && t.primary == nil {
		wait += t.bench.startupAllowance()
	}
	select {
	case <-t.Process().Exited():
		return true
	case <-time.After(wait):
		return false
	case <-t.ctx.Done():
		panic(interrupted{})
	}
}
