package trial

import "time"

// Delay is a reason for which a run may seem to stand still.
type Delay int

// The delays.
const (
	// RateLimit is a wait that the target has asked for.
	RateLimit Delay = iota
	// TimeLimits is a wait for those of the target, while no other case runs.
	TimeLimits
)

// Announce tells the user of a delay, if anyone listens.
func (t Terms) Announce(delay Delay, atMost time.Duration) {
	if t.Delayed != nil {
		t.Delayed(delay, atMost)
	}
}

// WillWait says that from now on the case only waits for a time limit, at most that long.
func (t *Trial) WillWait(wait time.Duration) { t.waitsUntil.Store(new(time.Now().Add(wait))) }

// WaitsUntil returns the end of that wait, or the zero Time. Any goroutine may call it.
func (t *Trial) WaitsUntil() time.Time {
	if until := t.waitsUntil.Load(); until != nil {
		return *until
	}
	return time.Time{}
}
