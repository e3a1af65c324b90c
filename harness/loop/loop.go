// Package loop is the event loop of one case. Whenever the case waits, for whatever reason, the loop handles what has
// arrived at either end on the case's own goroutine. So a case can hold both ends at once, and needs no locks.
//
// It touches nothing but the clock.
package loop

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Interrupted is the panic that unwinds a case when the loop's context has ended.
type Interrupted struct{}

// Loop belongs to one goroutine. Others may call only Context, Wake, Post and Hold.
type Loop struct {
	wake    chan struct{}
	sources []source
	turn    int

	mu     sync.Mutex
	ctx    context.Context
	posted []func()
	// heldUntil ends the latest hold, and held is the length of them all.
	heldUntil time.Time
	held      time.Duration
}

// source is a Queue of any type.
type source interface {
	// deliver handles one event, and reports whether there was one.
	deliver() bool
	attachedTo(*Loop) bool
}

// New returns a loop whose waits end with the context.
func New(ctx context.Context) *Loop { return &Loop{ctx: ctx, wake: make(chan struct{}, 1)} }

// Context returns the one that ends the present waits.
func (l *Loop) Context() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ctx
}

// Within runs a part of the case under another context.
func (l *Loop) Within(ctx context.Context, part func()) {
	set := func(ctx context.Context) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.ctx = ctx
	}
	defer set(l.Context())
	set(ctx)
	part()
}

// Wake has the loop test its condition again.
func (l *Loop) Wake() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Post has the loop run a task before its present or next wait returns. It does not block, so the caller bounds the tasks.
func (l *Loop) Post(task func()) {
	l.mu.Lock()
	l.posted = append(l.posted, task)
	l.mu.Unlock()
	l.Wake()
}

// Until handles events until the condition holds or no time is left, and reports whether it held.
// It asks for the time that is left after each event, so a deadline may move.
func (l *Loop) Until(left func() time.Duration, condition func() bool) bool {
	for {
		held := condition()
		ctx, ran := l.runPosted()
		if held {
			return true
		}
		wait := left()
		if wait <= 0 {
			return false
		}
		if ctx.Err() != nil {
			panic(Interrupted{})
		}
		// A task may have made the condition hold, and nothing else would wake the loop for that.
		if !l.deliverOne() && !ran {
			l.sleep(ctx, wait)
		}
	}
}

// For is Until with a fixed wait.
func (l *Loop) For(wait time.Duration, condition func() bool) bool {
	return l.Until(l.Countdown(wait), condition)
}

// Hold stops every Countdown until that time, before which the peer has asked not to be troubled.
func (l *Loop) Hold(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if more := until.Sub(l.released()); more > 0 {
		l.heldUntil, l.held = until, l.held+more
	}
}

// released returns the time from which countdowns run on. The lock must be held.
func (l *Loop) released() time.Time {
	if now := time.Now(); now.After(l.heldUntil) {
		return now
	}
	return l.heldUntil
}

// Countdown returns what is left of a wait that begins now.
func (l *Loop) Countdown(wait time.Duration) (left func() time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	deadline := l.released().Add(wait - l.held)
	return func() time.Duration {
		l.mu.Lock()
		defer l.mu.Unlock()
		return time.Until(deadline.Add(l.held))
	}
}

// Closed waits for a channel to be closed, and reports whether it was.
func (l *Loop) Closed(done <-chan struct{}, wait time.Duration) bool {
	returned := make(chan struct{})
	defer close(returned)
	go func() {
		select {
		case <-done:
			l.Wake()
		case <-returned:
		}
	}()
	return l.For(wait, func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	})
}

func (l *Loop) runPosted() (_ context.Context, ran bool) {
	l.mu.Lock()
	ctx, tasks := l.ctx, l.posted
	l.posted = nil
	l.mu.Unlock()
	for _, task := range tasks {
		task()
	}
	return ctx, len(tasks) > 0
}

// deliverOne takes the queues in turn, so that a peer that floods one cannot starve another.
func (l *Loop) deliverOne() bool {
	l.sources = slices.DeleteFunc(l.sources, func(s source) bool { return !s.attachedTo(l) })
	for range len(l.sources) {
		if l.turn++; l.sources[l.turn%len(l.sources)].deliver() {
			return true
		}
	}
	return false
}

func (l *Loop) sleep(ctx context.Context, wait time.Duration) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-l.wake:
	case <-timer.C:
	case <-ctx.Done():
		panic(Interrupted{})
	}
}
