package loop

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Queue carries events from other goroutines to a loop. A sender waits until the loop takes its event, so a peer cannot
// make it grow, and nothing that the sender does next can overtake it. It may outlive a case and be attached to the
// loop of the next.
type Queue[Event any] struct {
	events chan Event
	// waiting counts the senders whose events have not been taken.
	waiting atomic.Int64
	closed  chan struct{}
	close   sync.Once
	loop    atomic.Pointer[Loop]
	handle  func(Event)
}

// NewQueue returns a queue that is attached to no loop.
func NewQueue[Event any]() *Queue[Event] {
	return &Queue[Event]{events: make(chan Event), closed: make(chan struct{})}
}

// Attach has the loop handle the events from now on. Only that loop's goroutine may call it.
func (q *Queue[Event]) Attach(l *Loop, handle func(Event)) {
	q.handle = handle
	if q.loop.Store(l); !slices.Contains(l.sources, source(q)) {
		l.sources = append(l.sources, q)
	}
}

// Detach leaves the events waiting until the next Attach.
func (q *Queue[Event]) Detach() { q.loop.Store(nil) }

// Put adds an event, or drops it once the queue is closed.
func (q *Queue[Event]) Put(event Event) {
	q.waiting.Add(1)
	if l := q.loop.Load(); l != nil {
		l.Wake()
	}
	select {
	case q.events <- event:
	case <-q.closed:
	}
}

// Close releases the senders.
func (q *Queue[Event]) Close() {
	q.Detach()
	q.close.Do(func() { close(q.closed) })
}

func (q *Queue[Event]) attachedTo(l *Loop) bool { return q.loop.Load() == l }

func (q *Queue[Event]) deliver() bool {
	if q.waiting.Load() == 0 {
		return false
	}
	select {
	case event := <-q.events:
		q.waiting.Add(-1)
		q.handle(event)
		return true
	case <-q.closed:
		return false
	}
}
