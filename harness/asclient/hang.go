package asclient

import (
	"fmt"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// awaitPlain waits for the answer to a plain request, and returns the words for its absence, or "". Once a case has
// hung the server for a whole timeout, it hangs again if its processes stand idle after a quarter of one.
func (s *Session) awaitPlain(deadline func() time.Time, answered func() bool) (silence string) {
	timeout, on := s.t.Timeout(), s.server.instance
	upTo := func(part time.Duration) bool {
		return s.waitUntil(func() time.Time { return deadline().Add(part - timeout) }, answered)
	}
	if on.HasHung() && !upTo(timeout/8) {
		if idle := on.WatchIdleness(); !upTo(timeout/4) && idle() {
			s.t.Log.Add(verdict.Note, "the server has hung in this case before, and is idle again")
			return fmt.Sprintf("no response within %s from an idle process, as earlier within %s", timeout/4, timeout)
		}
	}
	if upTo(timeout) {
		return ""
	}
	return s.timedOut()
}

func (s *Session) timedOut() string { return fmt.Sprintf("no response within %s", s.t.Timeout()) }
