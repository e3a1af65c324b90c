package client

import (
	"cmp"
	"context"
	"maps"
	"math"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	defaultPollInterval = time.Second
	minPollInterval     = 10 * time.Millisecond
)

// AwaitTask takes up a task whose id was kept from WithTaskStatus, and follows it to its end as CallTool does.
func (c *Client) AwaitTask(ctx context.Context, id string, options ...CallOption) (*protocol.ToolResult, error) {
	ctx, release := either(ctx, c.ctx)
	defer release()
	state, err := c.Request(ctx, "tasks/get", protocol.TaskParams{TaskID: id})
	if err != nil {
		return nil, err
	}
	result, err := c.follow(ctx, state, gather(options))
	if err != nil {
		return nil, err
	}
	return decodeAs[protocol.ToolResult](result)
}

// CancelTask asks the server to stop a task.
func (c *Client) CancelTask(ctx context.Context, id string) error {
	_, err := c.Request(ctx, "tasks/cancel", protocol.TaskParams{TaskID: id})
	return err
}

// follow polls a task for at most max_total_timeout, and cancels it if it gives up. Closing the client leaves it running.
func (c *Client) follow(ctx context.Context, state jsontext.Value, options callOptions) (jsontext.Value, error) {
	first, err := decodeAs[protocol.Task](state)
	if err != nil {
		return nil, err
	} else if first.TaskID == "" {
		return nil, because(ErrInvalidResponse, "a task needs a taskId")
	}
	ctx, cancel := c.timed(ctx, cmp.Or(options.timeout, c.options.Limits.Duration(limits.MaxTotalTimeout)))
	defer cancel()
	f := follower{client: c, id: first.TaskID, report: options.onTask, answered: map[string]bool{}}
	result, err := f.poll(ctx, state)
	if err != nil && !f.ended {
		c.abandonTask(ctx, f.id)
	}
	return result, err
}

// abandonTask cancels the task of a call that has failed, even if ctx has ended.
func (c *Client) abandonTask(ctx context.Context, id string) {
	ctx, cancel := expiring(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	_ = c.CancelTask(ctx, id) // The first error is the one that explains the failure.
}

type follower struct {
	client   *Client
	id       string
	report   func(protocol.Task)
	answered map[string]bool
	rounds   int
	ended    bool
}

func (f *follower) poll(ctx context.Context, state jsontext.Value) (jsontext.Value, error) {
	for {
		task, err := decodeAs[protocol.Task](state)
		if err != nil {
			return nil, err
		}
		if f.report != nil {
			f.report(*task)
		}
		// The result that announces a task need not carry what goes with its status.
		announcement := task.ResultType == protocol.ResultTask
		switch {
		case task.Status == protocol.TaskWorking, task.Status == protocol.TaskInputRequired:
			if err := f.answer(ctx, task.InputRequests); err != nil {
				return nil, err
			}
			if err := pause(ctx, pollInterval(task.PollIntervalMs)); err != nil {
				return nil, err
			}
		case !announcement:
			f.ended = true
			return f.conclude(task, state)
		}
		if state, err = f.client.Request(ctx, "tasks/get", protocol.TaskParams{TaskID: f.id}); err != nil {
			return nil, err
		}
	}
}

func pollInterval(ms int64) time.Duration {
	if ms <= 0 {
		return defaultPollInterval
	}
	return max(milliseconds(ms), minPollInterval)
}

// milliseconds converts a peer's number without overflow.
func milliseconds(ms int64) time.Duration {
	return time.Duration(min(ms, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

func (f *follower) conclude(task *protocol.Task, state jsontext.Value) (jsontext.Value, error) {
	switch {
	case task.Status == protocol.TaskCompleted && task.Outcome != nil && task.Outcome.Content != nil:
		return member(state, "result"), nil
	case task.Status == protocol.TaskFailed && task.Error != nil:
		return nil, task.Error
	case task.Status == protocol.TaskCancelled:
		return nil, ErrTaskCancelled
	default:
		return nil, because(ErrInvalidResponse, "a task with the status %s has no outcome", excerpt(string(task.Status)))
	}
}

// answer deals with each question once, however many polls repeat it.
func (f *follower) answer(ctx context.Context, questions map[string]protocol.EmbeddedRequest) error {
	maps.DeleteFunc(questions, func(key string, _ protocol.EmbeddedRequest) bool { return f.answered[key] })
	if len(questions) == 0 {
		return nil
	}
	if f.rounds++; f.rounds > f.client.limit(limits.MRTRMaxRoundsClient) {
		return f.client.over(ErrTooManyRounds, limits.MRTRMaxRoundsClient)
	}
	answers, err := f.client.answerAll(ctx, questions)
	if err != nil {
		return err
	}
	for key := range answers {
		f.answered[key] = true
	}
	_, err = f.client.Request(ctx, "tasks/update", map[string]any{"taskId": f.id, "inputResponses": answers})
	return err
}
