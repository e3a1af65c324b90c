package instance

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

const (
	// maxOvertime is how many times over a wait may be extended for a client that lacks a processor.
	maxOvertime = 9
	// unmeasuredWait is longer than most waits, which are thus spared the measurement.
	unmeasuredWait = 250 * time.Millisecond
)

// Countdown returns what is left of a wait for something that the client must do. Time in which its processes were
// ready to run but had no processor does not count, so that a busy machine is not taken for a client that hangs.
// A caller asks again whenever that time is up, until nothing is left.
func (i *Instance) Countdown(limit func() time.Duration) (left func() time.Duration) {
	return countdown(limit, func() target.Schedule {
		if i.Process() == nil {
			return target.Schedule{}
		}
		return i.Process().Schedule()
	})
}

func countdown(limit func() time.Duration, schedule func() target.Schedule) (left func() time.Duration) {
	since, measuring := time.Now(), false
	var before target.Schedule
	var overtime time.Duration
	return func() time.Duration {
		elapsed := time.Since(since)
		switch soon := min(unmeasuredWait, limit()); {
		case elapsed < soon:
			return soon - elapsed
		case !measuring:
			measuring, before = true, schedule()
		case elapsed >= limit()+overtime:
			// The waits of several threads add up to more than was lost, so a client that spins needs the second bound.
			now := schedule()
			overtime = min(now.Starved-before.Starved, elapsed-(now.Ran-before.Ran), maxOvertime*limit())
		}
		return limit() + overtime - elapsed
	}
}
