package loop

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func never() bool { return false }

func TestAWaitServesEveryQueueInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, flooding, quiet := New(t.Context()), NewQueue[int](), NewQueue[int]()
		defer flooding.Close()
		floods, heard := 0, false
		flooding.Attach(l, func(int) { floods++ })
		quiet.Attach(l, func(int) { heard = true })
		for range 100 {
			go flooding.Put(1)
		}
		go quiet.Put(1)
		synctest.Wait()
		NewWithT(t).Expect(l.For(time.Second, func() bool { return heard })).To(BeTrue())
		NewWithT(t).Expect(floods).To(BeNumerically("<=", 1))
	})
}

func TestASenderWaitsUntilItsEventIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, q := NewWithT(t), NewQueue[string]()
		var sent atomic.Bool
		go func() {
			q.Put("kept")
			sent.Store(true)
		}()
		first, next := New(t.Context()), New(t.Context())
		q.Attach(first, func(string) { t.Error("a queue that was detached has been served") })
		q.Detach()
		first.For(time.Second, never)
		g.Expect(sent.Load()).To(BeFalse())

		got := ""
		q.Attach(next, func(event string) { got = event })
		g.Expect(next.For(time.Second, func() bool { return got == "kept" })).To(BeTrue())
	})
}

func TestAPostedTaskRunsBeforeTheWaitReturns(t *testing.T) {
	l, ran := New(t.Context()), false
	l.Post(func() { ran = true })
	l.For(0, func() bool { return true })
	NewWithT(t).Expect(ran).To(BeTrue())
}

func TestAWaitEndsAsSoonAsATaskHasMetItsCondition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began, ran := New(t.Context()), time.Now(), false
		time.AfterFunc(time.Second, func() { l.Post(func() { ran = true }) })
		l.For(time.Hour, func() bool { return ran })
		NewWithT(t).Expect(time.Since(began)).To(Equal(time.Second))
	})
}

func TestADeadlineMayMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := New(t.Context()), time.Now()
		deadline := began.Add(time.Second)
		time.AfterFunc(time.Second/2, func() { l.Post(func() { deadline = deadline.Add(time.Minute) }) })
		NewWithT(t).Expect(l.Until(func() time.Duration { return time.Until(deadline) }, never)).To(BeFalse())
		NewWithT(t).Expect(time.Since(began)).To(Equal(time.Minute + time.Second))
	})
}

func TestAContextInterruptsOnlyTheWaitsWithinIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, l := NewWithT(t), New(t.Context())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		g.Expect(func() { l.Within(ctx, func() { l.For(time.Hour, never) }) }).To(PanicWith(Interrupted{}))
		g.Expect(l.Closed(make(chan struct{}), time.Hour)).To(BeFalse())
	})
}

func TestACountdownStandsStillDuringAHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, started := New(t.Context()), time.Now()
		before := l.Countdown(time.Second)
		l.Hold(started.Add(time.Minute))
		l.Hold(started.Add(30 * time.Second))
		during := l.Countdown(2 * time.Second)
		if before() != 61*time.Second || during() != 62*time.Second {
			t.Errorf("%s and %s are left", before(), during())
		}
	})
}
