package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// within bounds ctx by a time row, with ErrTimeout as the cause.
func (c *Client) within(ctx context.Context, row limits.ID) (context.Context, context.CancelFunc) {
	return expiring(ctx, c.options.Limits.Duration(row))
}

// timed bounds ctx by the timeout of one request.
func (c *Client) timed(ctx context.Context, asked time.Duration) (context.Context, context.CancelFunc) {
	values := c.options.Limits
	return expiring(ctx, min(cmp.Or(asked, values.Duration(limits.RequestTimeout)),
		values.Duration(limits.MaxTotalTimeout)))
}

func expiring(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %s", ErrTimeout, timeout))
}

// either returns a child of ctx that also ends with other, and for the same cause.
func either(ctx, other context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() { detach(); cancel(nil) }
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// steadyAfter is how long a stream must last for its loss to begin a new count of retries.
const steadyAfter = 5 * time.Second

// backoff is the wait before a retry, counted from 0.
func backoff(retry int) time.Duration { return 100 * time.Millisecond << min(retry, 6) }
