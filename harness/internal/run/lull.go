package run

import (
	"context"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/trial"
)

// shortestLull is the least wait that is worth a word.
const shortestLull = 2 * time.Second

// underWay holds the trials that have begun and not ended.
type underWay struct{ trials sync.Map }

func (u *underWay) add(t *trial.Trial) (remove func()) {
	u.trials.Store(t, nil)
	return func() { u.trials.Delete(t) }
}

// endOfLull returns when the last wait ends, or the zero Time if any trial does more than wait.
func (u *underWay) endOfLull() (latest time.Time) {
	for t := range u.trials.Range {
		until := t.(*trial.Trial).WaitsUntil()
		if until.Before(time.Now()) {
			return time.Time{}
		}
		if until.After(latest) {
			latest = until
		}
	}
	return latest
}

// announceLulls tells once of each stretch in which all cases only wait. It takes two looks, as most waits end early.
func (r *runner) announceLulls(ctx context.Context) {
	ticker := time.NewTicker(shortestLull / 2)
	defer ticker.Stop()
	var seen, announced time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		end := r.underWay.endOfLull()
		if left := time.Until(end); end.Equal(seen) && left > shortestLull && end.Sub(announced) > shortestLull {
			announced = end
			r.Terms.Announce(trial.TimeLimits, left.Truncate(time.Second)+time.Second)
		}
		seen = end
	}
}
