package loop

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Queue carries events from other goroutines to a loop. It holds one, and a sender waits for room, so a peer cannot
// make it grow. It may outlive a case and be attached to the loop of the next.
type Queue[Event any] struct {
	events chan Event
	closed chan struct{}
	close  sync.Once
	loop   atomic.Pointer[Loop]
	handle func(Event)
}

// NewQueue returns a queue that is attached to no loop.
func NewQueue[Event any]() *Queue[Event] {
	return &Queue[Event]{events: make(chan Event, 1), closed: make(chan struct{})}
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
	select {
	case q.events <- event:
		if l := q.loop.Load(); l != nil {
			l.Wake()
		}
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
	select {
	case event := <-q.events:
		q.handle(event)
		return true
	default:
		return false
	}
}
