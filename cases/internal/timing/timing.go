// Package timing holds a target to a row that is a time, in either role.
package timing

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// Tuned stands in for a time limit that is too long to wait for.
	Tuned = time.Second
	// Lateness is how far a busy machine may delay a timer before that counts against the target.
	Lateness = 3 * time.Second
)

// Limit returns the declared value of a time row, made small where the patience calls for it and the target
// allows it, and how long to wait for the limit to strike. That may be far beyond the patience, since the user has
// asked for the value to be enforced. With no declared value the limit is 0.
func Limit(t *harness.T, row limits.ID) (limit, wait time.Duration) {
	if !t.Limits().Has(row) {
		return 0, t.Patience()
	}
	switch limit = t.Limits().Duration(row); {
	case limit == 0:
		t.Skip("%s is declared as off", row)
	case limit <= t.Patience():
	case t.Tune(limits.Values{}.WithDuration(row, min(Tuned, t.Patience()))):
		limit = t.Limits().Duration(row)
	default:
		// Some cases wait the limit out more than once.
		t.AllowTime(3 * limit)
	}
	return limit, limit + Lateness
}

// Judge holds the time after which something happened, if it did, against the result of Limit.
// Take the time from before the target's timer can have started, so that it is never too short.
// The stillSo text says what is the case until then, as in "the connection was still open".
func Judge(t *harness.T, row limits.ID, limit, elapsed time.Duration, happened bool, stillSo, beyond string) {
	reference := limits.Values{}.Duration(row)
	switch {
	case limit > 0 && !happened:
		t.Fail("%s %s after the declared %s", stillSo, Lateness, limit)
	case limit > 0 && elapsed < limit*9/10:
		t.Fail("%s after %s, before the declared %s", beyond, row.Format(int64(elapsed)), limit)
	case happened:
		t.Measured(row, int64(elapsed), int64(max(elapsed, time.Millisecond)), beyond)
		t.Observe("%s after %s", beyond, Roughly(elapsed))
	case reference > t.Patience():
		t.Measured(row, int64(t.Patience()), 0, "")
		t.Skip("%s after %s, as with the reference; pass --patience %s to look further", stillSo, t.Patience(), reference+Lateness)
	default:
		t.Measured(row, int64(t.Patience()), 0, "")
		t.Warn("no bound found: %s after %s", stillSo, t.Patience())
	}
}

// Roughly gives a time so coarsely that it is the same from run to run.
func Roughly(elapsed time.Duration) string {
	if elapsed < time.Second {
		return "less than 1s"
	}
	return elapsed.Truncate(time.Second).String()
}
