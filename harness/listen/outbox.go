package listen

import (
	"bufio"
	"context"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// outbox lets a Channel take writes without blocking, and carry them out in order on one goroutine.
type outbox struct {
	mu    sync.Mutex
	queue []func() error
	wake  chan struct{}
	over  bool
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

func (o *outbox) add(write func() error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.over {
		o.queue = append(o.queue, write)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// mark reports the channel as flushed once all earlier writes are done.
func (o *outbox) mark(sink Sink, channel Channel) {
	o.add(func() error {
		sink.emit(Flushed, channel)
		return nil
	})
}

// run carries out writes until one fails or ctx ends.
func (o *outbox) run(ctx context.Context) error {
	defer o.take(true)
	for {
		for _, write := range o.take(false) {
			if err := write(); err != nil {
				return err
			}
		}
		select {
		case <-o.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (o *outbox) take(last bool) []func() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	batch := o.queue
	o.queue, o.over = nil, last
	return batch
}

func writeFramed(ctx context.Context, w *bufio.Writer, before string, payload wire.Payload, after string) error {
	_, _ = w.WriteString(before) // The writer keeps an error for Flush.
	if err := payload.Write(ctx, w); err != nil {
		return err
	}
	_, _ = w.WriteString(after)
	return w.Flush()
}
