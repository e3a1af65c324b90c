package trial

import (
	"fmt"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

const (
	firstBackoff, longestBackoff = 250 * time.Millisecond, 4 * time.Second
	// forbearingEfforts outlasts, by default, the common limit of so many requests in a minute.
	forbearingEfforts = 5
)

// Forbearance is the longest that the harness waits at a stretch because the target has asked it to.
func (t *Trial) Forbearance() time.Duration { return forbearingEfforts * t.Effort() }

// Flooding reports whether the body of a case is running that invites a rate limit, and so must get to see one.
func (t *Trial) Flooding() bool { return t.setting.Floods && t.inBody.Load() }

// BackOff returns how long to wait before a request is sent again, after a refusal that is about the harness's pace.
// It takes the time waited since anything was last admitted, and is brief where a long wait has been in vain before.
// If the refusal stands, it returns 0. Any goroutine may call it.
func (t *Trial) BackOff(refusal message.Reply, waited time.Duration, brief bool) time.Duration {
	if refusal.WaitedOut || !refusal.AsksToWait() {
		return 0
	}
	asked := refusal.RetryAfter()
	wait, most := max(asked, min(max(waited, firstBackoff), longestBackoff)), t.Forbearance()
	switch {
	case brief || t.Flooding() && !refusal.Throttled():
		most = time.Second
	case t.Flooding():
		// The refusal may be a limit on what is open, which no wait lifts.
		most = min(most, max(2*asked, longestBackoff))
	case !refusal.Throttled() && asked == 0:
		// The server may be down.
		most = t.Timeout()
	}
	if waited+wait > most {
		t.Log.Add(verdict.Note, fmt.Sprintf("gave up after %s, in place of a further wait of %s", waited, wait))
		return 0
	}
	t.Log.Add(verdict.Note, fmt.Sprintf("waiting %s, as for a rate limit", wait))
	if !t.Flooding() {
		t.terms.Announce(RateLimit, t.Forbearance())
	}
	t.heldUp.Store(int64(wait))
	t.Loop.Hold(time.Now().Add(wait))
	return wait
}

// Unthrottled sends an input again for as long as BackOff allows, where no session does that for the case.
func (t *Trial) Unthrottled(send func() message.Reply) message.Reply {
	for waited := time.Duration(0); ; {
		reply := send()
		wait := t.BackOff(reply, waited, false)
		if wait == 0 {
			return reply
		}
		t.Pause(0) // That lasts as long as the hold.
		waited += wait
	}
}

// HeldUp returns the last wait that a rate limit has called for, or 0.
func (t *Trial) HeldUp() time.Duration { return time.Duration(t.heldUp.Load()) }
