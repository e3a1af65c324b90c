package instance

import (
	"context"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
)

// Companion is a peer that the harness plays for as long as one process of the target runs, such as a gateway's
// upstream. It works on the event loop of the present case.
type Companion interface {
	// Begin is told of each case.
	Begin(*trial.Trial)
	// Open comes before each start, and returns the spec with the companion's address in it.
	Open(target.Spec) (target.Spec, error)
	Close()
}

// Accompany gives the instance its companion, before its first case.
func (i *Instance) Accompany(companion Companion) {
	i.companion = companion
	i.OnStop(companion.Close)
}

// SuspendProbe is for a case that keeps the companion from serving the target, which may then rightly fail any request.
// For the rest of the case only an exit counts as damage.
func (i *Instance) SuspendProbe() { i.probeSuspended = true }

// launch keeps the loop running meanwhile, since a target may speak to its companion before it listens.
func (i *Instance) launch(ctx context.Context, spec target.Spec, env []string) (running *target.Instance, err error) {
	if i.companion == nil {
		return spec.Start(ctx, env...)
	}
	if spec, err = i.companion.Open(spec); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		running, err = spec.Start(ctx, env...)
	}()
	// The start ends with ctx. An interrupt must not unwind the case before that, or the process would be lost.
	i.t.Loop.Within(context.WithoutCancel(ctx), func() {
		for started := false; !started; {
			started = i.t.Loop.Closed(done, time.Minute)
		}
	})
	if err != nil {
		i.companion.Close()
	}
	return running, err
}
