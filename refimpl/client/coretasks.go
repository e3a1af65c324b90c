package client

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// asCoreTask reports a call of a listed tool that a server of 2025-11-25 can run as a task.
func (c *Client) asCoreTask(r *request) bool {
	server := c.Server()
	return c.options.Tasks && server.Version == protocol.Version20251125 && server.Capabilities.Tasks.Runs("tools", "call") &&
		c.tools.find(r).runsAsTask
}

// runCoreTask follows the task for at most max_total_timeout, and cancels it if it gives up.
func (c *Client) runCoreTask(ctx context.Context, r *request) (jsontext.Value, error) {
	r.params["task"] = jsontext.Value("{}")
	raw, err := c.createCoreTask(ctx, r)
	if err != nil {
		return nil, err
	}
	created, err := decodeAs[protocol.CoreTaskCreated](raw)
	if err != nil {
		return nil, err
	} else if created.Task.TaskID == "" {
		return nil, because(ErrInvalidResponse, "the answer to a request for a task has no taskId")
	}
	total := cmp.Or(r.timeout, c.options.Limits.Duration(limits.MaxTotalTimeout))
	ctx, cancel := c.timed(ctx, total)
	defer cancel()
	named := protocol.TaskParams{TaskID: created.Task.TaskID}
	if err = c.awaitCoreTask(ctx, &created.Task); err == nil {
		// This also brings the questions of a task that waits for input, which a user may be slow to answer.
		raw, err = c.Request(ctx, "tasks/result", named, WithTimeout(total))
	}
	if ctx.Err() != nil && err != nil && c.Server().Capabilities.Tasks.Cancel != nil {
		c.abandonTask(ctx, named.TaskID)
	}
	if err == nil {
		_, err = c.readOutcome(r.method, raw)
	}
	return raw, err
}

// createCoreTask waits a little longer than its caller, since a task can be cancelled only by the id in this answer.
func (c *Client) createCoreTask(ctx context.Context, r *request) (jsontext.Value, error) {
	if ctx.Err() != nil {
		return c.send(ctx, r)
	}
	longer, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewellTimeout, func() { end(context.Cause(ctx)) }) })()
	return c.send(longer, r)
}

func (c *Client) awaitCoreTask(ctx context.Context, task *protocol.CoreTask) (err error) {
	for named := (protocol.TaskParams{TaskID: task.TaskID}); err == nil && task.Status == protocol.TaskWorking; {
		if err = pause(ctx, pollInterval(task.PollIntervalMs)); err == nil {
			task, err = requestAs[protocol.CoreTask](ctx, c, "tasks/get", named, nil)
		}
	}
	return err
}
