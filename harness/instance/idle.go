package instance

import "time"

// idleShare is the part of the time that the timers of an idle runtime may take.
const idleShare = 20

// HasHung reports whether this case has left a launched target unresponsive, in this attempt or an earlier one.
// It is false of a process that is still starting.
func (i *Instance) HasHung() bool {
	return i.Process() != nil && i.served && (i.t.HungBefore() || i.hung)
}

// WatchIdleness returns what tells whether the target's processes have since neither had a processor nor waited for
// one. Where the system does not say, they are never idle.
func (i *Instance) WatchIdleness() (idle func() bool) {
	since, before := time.Now(), i.Process().Schedule()
	return func() bool {
		now := i.Process().Schedule()
		ran, starved := now.Ran-before.Ran, now.Starved-before.Starved
		// A thread that has ended takes its times with it.
		return now.Ran > 0 && min(ran, starved) >= 0 && ran+starved < time.Since(since)/idleShare
	}
}
