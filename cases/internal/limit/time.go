package limit

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// SmallTime stands in for a time limit that is too long to wait for.
	SmallTime = time.Second
	// Lateness is how far a busy machine may delay a timer before that counts against the target.
	Lateness = 3 * time.Second
	// CommonTime is the longest of the time limits that servers and proxies commonly have by default.
	CommonTime = 100 * time.Second
)

// Time returns the declared value of a time row, made small where the patience calls for it and the target
// allows it, and how long to wait for the limit to strike. That may be far beyond the patience, since the user has
// asked for the value to be enforced. With no declared value the limit is 0.
func Time(t *harness.T, row limits.ID) (declared, wait time.Duration) {
	defer func() { t.WillWait(wait) }()
	if !t.Limits().Has(row) {
		return 0, t.Patience()
	}
	switch declared = t.Limits().Duration(row); {
	case declared == 0:
		t.Skip("%s is declared as off", row)
	case declared <= t.Patience():
	case t.ApplyLimits(limits.Values{}.WithDuration(row, min(SmallTime, t.Patience()))):
		declared = t.Limits().Duration(row)
	default:
		// Some cases wait the limit out more than once.
		t.AllowTime(3 * declared)
	}
	return declared, declared + Lateness
}

// JudgeTime holds the time after which something happened, if it did, against the result of Time.
// Take the time from before the target's timer can have started, so that it is never too short.
// The stillSo text says what is the case until then, as in "the connection was still open".
func JudgeTime(t *harness.T, row limits.ID, declared, elapsed time.Duration, happened bool, stillSo, beyond string) {
	if declared == 0 && !happened {
		t.Measured(row, int64(t.Patience()), 0, "the wait ended first")
		NotStruck(t, row, t.Patience(), stillSo)
		return
	}
	t.Require(happened).To(BeTrue(), "%s %s after the declared %s", stillSo, Lateness, declared)
	if declared > 0 {
		t.Require(elapsed).To(BeNumerically(">=", declared*9/10),
			"%s after %s, before the declared %s", beyond, row.Format(int64(elapsed)), declared)
	}
	t.Measured(row, int64(elapsed), int64(max(elapsed, time.Millisecond)), beyond)
	t.Observe("%s after %s", beyond, Roughly(elapsed))
}

// NotStruck judges a time limit that nobody has declared, and that has not struck within the wait. That is a finding
// only beyond both the common defaults and the reference's value. Short of them it skips the case.
func NotStruck(t *harness.T, row limits.ID, waited time.Duration, stillSo string) {
	if usual := max(CommonTime, limits.Values{}.Duration(row)); waited <= usual {
		t.Skip("%s after %s, which is too soon to tell; pass --patience %s, or declare %s", stillSo, waited,
			usual+Lateness, row)
	}
	t.NoBound("%s after %s", stillSo, waited)
}

// Roughly gives a time so coarsely that it is the same from run to run.
func Roughly(elapsed time.Duration) string {
	if elapsed < time.Second {
		return "less than 1s"
	}
	return elapsed.Truncate(time.Second).String()
}
