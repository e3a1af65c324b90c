// Package instance is one running copy of the target: it starts it, restarts it when it must, probes its health and
// ends it. It is the only package above target that starts or ends a process, and it speaks no MCP.
package instance

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Instance takes one case at a time, and outlives it. Only the goroutine of that case may use it.
type Instance struct {
	launcher *Launcher
	// shared marks a view of a copy on which other cases run at the same time. It cannot be restarted.
	shared bool
	onStop []func()
	// companion is nil unless the target depends on a peer of the harness.
	companion Companion
	process
	use
}

// process is the state that ends with the process.
type process struct {
	running *target.Instance
	// needsRestart and damaged both call for a new process, and served is set once this one has served a request.
	needsRestart, damaged, served bool
	stderrMark                    int64
}

// use is the state that ends with the case.
type use struct {
	t          *trial.Trial
	probe      func() verdict.Health
	health     verdict.Health
	exitStderr string
	// hung is set once any probe has gone unanswered.
	hung bool
	// exitAllowed is set once the case has asked the target to end, and awaitedExit once it has waited for that.
	exitAllowed, awaitedExit bool
	probeSuspended           bool
	restarts                 int
	peakMemory               int64
}

// Begin gives the instance to a case. The probe finds the state that the target is in.
func (i *Instance) Begin(t *trial.Trial, probe func() verdict.Health) {
	i.use = use{t: t, probe: probe, health: verdict.Healthy()}
	if i.companion != nil {
		i.companion.Begin(t)
	}
	if p := i.Process(); p != nil && (i.shared || p.Excess() == "") {
		i.stderrMark = p.StderrOffset()
		t.Watch(p)
	}
}

// View returns an instance for one of several cases that run on this copy at once.
func (i *Instance) View() *Instance {
	return &Instance{launcher: i.launcher, shared: true, process: process{running: i.running}}
}

// Launcher returns what this copy has in common with the others.
func (i *Instance) Launcher() *Launcher { return i.launcher }

// Target returns the target as the user gave it.
func (i *Instance) Target() target.Spec { return i.launcher.spec }

// Running returns the present copy, or nil. It is another one after each restart.
func (i *Instance) Running() *target.Instance { return i.running }

// Process returns the target's process, or nil if it has none that the harness launched.
func (i *Instance) Process() *target.Process {
	if i.running == nil {
		return nil
	}
	return i.running.Process
}

// Endpoint returns the address of a network target.
func (i *Instance) Endpoint() wire.Endpoint { return i.running.Endpoint }

// Restartable reports whether the harness can replace the process.
func (i *Instance) Restartable() bool { return i.Target().Launched() && !i.shared }

// Start launches the target with the small limits of the case and further environment entries, or attaches to it.
func (i *Instance) Start(env ...string) error {
	values, err := json.Marshal(i.launcher.inherited.Merge(i.t.AppliedLimits()))
	if err != nil {
		return err
	}
	return i.StartAs(i.Target(), slices.Concat([]string{limits.EnvVar + "=" + string(values)}, i.launcher.env, env)...)
}

// StartAs launches a spec that is made from Target, with these further environment entries alone.
func (i *Instance) StartAs(spec target.Spec, env ...string) error {
	ctx, cancel := context.WithTimeout(i.t.Context(), i.t.StartupTimeout()+i.StartupAllowance())
	defer cancel()
	running, err := i.launch(ctx, spec, env)
	if err != nil {
		return err
	}
	if to := i.launcher.moved; to != nil {
		at := running.Endpoint.URL
		at.Path, at.RawPath, at.RawQuery = to.Path, to.RawPath, to.RawQuery
	}
	if i.process = (process{running: running}); running.Process != nil {
		i.t.Watch(running.Process)
	}
	return nil
}

// StartupAllowance is the further time that a new process gets on a machine that is starting several.
func (i *Instance) StartupAllowance() time.Duration {
	return i.launcher.allowance(i.t.StartupTimeout())
}

// OnStop registers a function that forgets what belongs to a process, each time that one ends.
func (i *Instance) OnStop(forget func()) { i.onStop = append(i.onStop, forget) }

// Stop ends a launched target. It does nothing to a view.
func (i *Instance) Stop() {
	if i.running == nil || i.shared {
		return
	}
	for _, forget := range i.onStop {
		forget()
	}
	i.running.Stop()
	i.peakMemory, i.process = i.PeakMemory(), process{}
}

// Replace ends the process in the middle of a case, which then starts another.
func (i *Instance) Replace() {
	i.Stop()
	i.restarts++
}

// RequireRestart marks a launched target as changed by this case, so that the next case gets a new one.
func (i *Instance) RequireRestart() { i.needsRestart = i.Target().Launched() }

// NeedsRestart reports whether a case has changed the target, or it has gone over a budget.
func (i *Instance) NeedsRestart() bool {
	return i.needsRestart || i.Process() != nil && i.Process().Excess() != ""
}

// MarkServing says that the target has just served a control request.
func (i *Instance) MarkServing() {
	if i.damaged, i.served = false, true; i.Process() != nil {
		i.Target().Supervisor.MarkIdle(i.Process())
	}
}

// MarkDamaged says that the target has stopped serving.
func (i *Instance) MarkDamaged() { i.damaged = true }

// Damaged reports whether the target has stopped serving, and not served since.
func (i *Instance) Damaged() bool { return i.damaged }

// Restarts counts the processes that have been replaced in this case.
func (i *Instance) Restarts() int { return i.restarts }

// ResetRestarts keeps those that came before the body of the case from counting.
func (i *Instance) ResetRestarts() { i.restarts = 0 }

// PeakMemory returns the most that any process of this case has held.
func (i *Instance) PeakMemory() int64 {
	if i.Process() == nil {
		return i.peakMemory
	}
	return max(i.peakMemory, i.Process().PeakMemory())
}

// Explain adds the last output of a launched target to an error.
func (i *Instance) Explain(err error) error {
	if i.running == nil {
		return err
	}
	return i.running.Explain(err)
}

func (i *Instance) unloggedStderr() string {
	if i.Process() == nil {
		return ""
	}
	return i.Process().StderrSince(i.stderrMark)
}

// LogStderr adds to the wire log what the process has written since it was last looked at.
func (i *Instance) LogStderr() {
	for line := range strings.Lines(i.unloggedStderr()) {
		i.t.Transcribe(verdict.Stderr, strings.TrimSuffix(line, "\n"))
	}
	if i.Process() != nil {
		i.stderrMark = i.Process().StderrOffset()
	}
}
