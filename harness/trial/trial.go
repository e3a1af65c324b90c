// Package trial is one run of one case, as far as both ends share it: its terms, its event loop, its recorder and its
// wire log. It knows nothing of roles, and touches no target.
package trial

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/loop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Terms are the same for every case of a run.
type Terms struct {
	// Timeout is the longest wait for a response, StartupTimeout for the first, and Patience for a time limit.
	Timeout, StartupTimeout, Patience time.Duration
	// ByteBudget is the most that a case sends in one message.
	ByteBudget int
	Seed       uint32
	Hosts      hosts.Table
	// Limits are the values declared for the target.
	Limits  limits.Values
	Secrets *secret.Set
	// Delayed is told of long waits, if it is set.
	Delayed func(delay Delay, atMost time.Duration)
}

// Setting is what differs from case to case.
type Setting struct {
	// Case is empty for a step that belongs to none, such as discovery.
	Case      string
	Transport wire.Transport
	Revision  message.Revision
	// Latency is that of the target's control request.
	Latency time.Duration
	// Floods is set for a case that invites a rate limit.
	Floods  bool
	Monitor monitor.Tap
	Silence *Silence
	// HungBefore is set if an earlier attempt of the case has left the target unresponsive.
	HungBefore bool
}

// Trial belongs to the goroutine of its case.
type Trial struct {
	*verdict.Recorder
	Loop *loop.Loop
	Log  *verdict.Log
	Pace Pace

	run      context.Context
	terms    Terms
	setting  Setting
	random   *rand.Rand
	cleanups []func()
	// applied holds the small limits that the target runs with in this case.
	applied    limits.Values
	budget     budget
	measured   Measurements
	inBody     atomic.Bool
	heldUp     atomic.Int64
	waitsUntil atomic.Pointer[time.Time]
}

// New begins a trial, which Close ends.
func New(ctx context.Context, terms Terms, setting Setting) *Trial {
	name := fnv.New64a()
	_, _ = name.Write([]byte(setting.Case))
	t := &Trial{Loop: loop.New(ctx), Log: verdict.NewLog(), run: ctx, terms: terms, setting: setting,
		random: rand.New(rand.NewPCG(uint64(terms.Seed), name.Sum64()))}
	t.budget.ctx, t.budget.cancel = context.WithCancel(ctx)
	t.Recorder = verdict.NewRecorder(t.Log, func() bool { return t.Context().Err() != nil || t.Excess() != "" })
	return t
}

// Close releases what waits on the trial's context.
func (t *Trial) Close() { t.budget.cancel() }

// Step runs something that belongs to no case, and turns whatever would end a case into an error.
func (t *Trial) Step(step func() error) (completed bool, err error) {
	if t.Guard(func() { err = step() }) {
		return true, err
	}
	return false, cmp.Or(t.Context().Err(), errors.New(verdict.Judge(t.Facts()).Observed))
}

// Context ends when the run is interrupted, or the case has spent a budget.
func (t *Trial) Context() context.Context { return t.Loop.Context() }

// RunContext ends only when the run is interrupted.
func (t *Trial) RunContext() context.Context { return t.run }

// Transport returns the transport on which the target is tested.
func (t *Trial) Transport() wire.Transport { return t.setting.Transport }

// Revision returns the revision at which the target is tested.
func (t *Trial) Revision() message.Revision { return t.setting.Revision }

// Modern reports whether that revision is in the era without a handshake.
func (t *Trial) Modern() bool { return t.setting.Revision.Modern() }

// Monitor returns what takes the traffic of this case.
func (t *Trial) Monitor() monitor.Tap { return t.setting.Monitor }

// HungBefore reports whether an earlier attempt of the case has left the target unresponsive.
func (t *Trial) HungBefore() bool { return t.setting.HungBefore }

// Rand returns a generator that depends only on the seed and the case.
func (t *Trial) Rand() *rand.Rand { return t.random }

// ByteBudget is the most that a case may send in one message.
func (t *Trial) ByteBudget() int { return t.terms.ByteBudget }

// Hosts returns the ceilings that budget cases hold the target against.
func (t *Trial) Hosts() hosts.Table { return t.terms.Hosts }

// Limits returns the values that the target is held to: those declared, and those applied in this case.
func (t *Trial) Limits() limits.Values { return t.terms.Limits.Merge(t.applied) }

// AppliedLimits returns the small limits that the target runs with in this case.
func (t *Trial) AppliedLimits() limits.Values { return t.applied }

// SetAppliedLimits is for the end that has the target apply them.
func (t *Trial) SetAppliedLimits(values limits.Values) { t.applied = values }

// Secrets returns what the run keeps out of its reports.
func (t *Trial) Secrets() *secret.Set { return t.terms.Secrets }

// Secret keeps a credential that the case has made out of all output, and returns it.
func (t *Trial) Secret(value string) string {
	t.terms.Secrets.Add(value)
	return value
}

// Transcribe adds a line to the wire log. Any goroutine may call it.
func (t *Trial) Transcribe(direction verdict.Direction, text string) {
	t.Log.Add(direction, message.Excerpt(text, message.Long))
}

// Cleanup registers a function to run when the case ends, before the health probe. The last one runs first.
func (t *Trial) Cleanup(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

// RunCleanups runs each, whatever becomes of the others.
func (t *Trial) RunCleanups() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		t.Guard(cleanup)
	}
	t.cleanups = nil
}
