package asclient

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// AwaitQuietly is AwaitFor where no answer may come at all. The wait may run on behind later cases.
func (x *Exchange) AwaitQuietly(wait time.Duration) message.Reply {
	x.waitQuietly(wait)
	return x.AwaitFor(0)
}

// waitQuietly waits for a part of the quiet period, or only for a moment where cases share one.
func (x *Exchange) waitQuietly(wait time.Duration) (concluded bool) {
	const moments = 10
	s, shared := x.session, x.session.t.Silence()
	if shared == nil || x.size >= slowToParseBytes || s != s.server.primary {
		return s.waitFor(wait, x.concluded)
	}
	s.waitFor(wait/moments, x.concluded)
	return s.holds(func() bool {
		if !x.concluded() {
			x.takenForIgnored = true
			shared.Begin()
		}
		return x.concluded()
	})
}

// checkSilence is told of each response on a shared channel, with the exchange whose id it has or nil.
// The lock must be held.
func (s *Session) checkSilence(asker *Exchange) {
	if shared := s.t.Silence(); shared.Begun() && (asker == nil || asker.takenForIgnored && asker.givenUp) {
		shared.Break()
		s.provoked = true // The input may be that of an earlier case.
	}
}
