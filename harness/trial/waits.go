package trial

import "time"

const (
	// DefaultPatience is also the least time that a search or a flood gets, however short the user's patience is.
	DefaultPatience = 15 * time.Second
	minQuiet        = 400 * time.Millisecond
	queuedRequests  = 8
)

// Timeout is the longest that a case waits for something that must happen. A slow server gets the time for several
// requests in turn besides.
func (t *Trial) Timeout() time.Duration {
	return t.terms.Timeout + (queuedRequests * t.setting.Latency).Truncate(time.Second)
}

// StartupTimeout is the longest wait for a target's first answer.
func (t *Trial) StartupTimeout() time.Duration { return t.terms.StartupTimeout }

// Patience is the longest that a case waits for a time limit that the user has not declared.
func (t *Trial) Patience() time.Duration { return t.terms.Patience }

// Effort is how long a case may go on sending, as in a flood.
func (t *Trial) Effort() time.Duration { return t.terms.effort() }

func (t Terms) effort() time.Duration { return max(t.Patience, DefaultPatience) }

// Quiet is how long a case waits for something that must not happen. It grows with the target's latency, and most
// steeply where that is too small to be a steady measure.
func (t *Trial) Quiet() time.Duration {
	return min(minQuiet+min(10*t.setting.Latency, time.Second+3*t.setting.Latency), t.Timeout())
}

// SharedQuiet is how long a Silence lasts after its last input: no less than any one case waits for a small input.
func (t *Trial) SharedQuiet() time.Duration { return t.Quiet() * 3 / 2 }

// Pause lets time pass, for a case about time. Both ends go on serving meanwhile.
func (t *Trial) Pause(duration time.Duration) { t.Loop.For(duration, func() bool { return false }) }

// Affordable returns how many of that many requests to send, so that a server which takes them
// one at a time is through with them within the effort.
func (t *Trial) Affordable(count int) int {
	const least = 2
	return min(count, max(least, int(t.Effort()/max(t.setting.Latency, 1))))
}
