package server

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// The bounds on how often a client's task is polled, whatever it asks for.
const (
	minPollInterval = 10 * time.Millisecond
	maxPollInterval = time.Minute
)

// cancelTimeout is how long a client gets to answer tasks/cancel.
const cancelTimeout = 5 * time.Second

// Delegate is Ask for one question, which a client of 2025-11-25 runs as a task if it has declared that it can.
// If ctx ends before the task does, the task is cancelled.
func (r *Request) Delegate(ctx context.Context, question protocol.InputRequest) (Answer, error) {
	questions := Questions{"delegated": question}
	feature, method, _ := strings.Cut(question.Method(), "/")
	if r.version != protocol.Version20251125 || r.task != nil || !r.capabilities.Tasks.Runs(feature, method) {
		answers, err := r.Ask(ctx, questions)
		return answers["delegated"], err
	}
	params, err := protocol.WithMember(question, struct{}{}, "task")
	if err = errors.Join(err, r.requireFor(questions)); err != nil {
		return Answer{}, err
	}
	var created protocol.CoreTaskCreated
	// This is not given up with ctx, since a request for a task must not get notifications/cancelled.
	raw, err := r.request(r.ctx, question.Method(), params)
	if err != nil {
		return Answer{}, err
	} else if json.Unmarshal(raw, &created) != nil || created.Task.TaskID == "" {
		return Answer{}, errors.New("the client did not answer with a task")
	}
	named := protocol.TaskParams{TaskID: created.Task.TaskID}
	if err = r.poll(ctx, created.Task); err == nil {
		raw, err = r.request(ctx, "tasks/result", named)
	}
	if err == nil {
		return r.server.readAnswer(question, raw)
	} else if (ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)) && r.capabilities.Tasks.Cancel != nil {
		r.cancelDelegated(named)
	}
	return Answer{}, err
}

// cancelDelegated goes by the session once the request is cancelled, since that can then send nothing more.
func (r *Request) cancelDelegated(named protocol.TaskParams) {
	send := r.send
	if r.ctx.Err() != nil && r.conn.notify != nil {
		send = r.conn.notify
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), cancelTimeout)
	defer cancel()
	_, _ = r.conn.ask(ctx, send, r.exchange.Closing, "tasks/cancel", named) // The first error explains the failure.
}

// poll returns when the task no longer works, or after answerTimeout.
func (r *Request) poll(ctx context.Context, task protocol.CoreTask) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for named := (protocol.TaskParams{TaskID: task.TaskID}); task.Status == protocol.TaskWorking; {
		asked := time.Duration(min(task.PollIntervalMs, maxPollInterval.Milliseconds())) * time.Millisecond
		select {
		case <-time.After(max(cmp.Or(asked, taskPollInterval), minPollInterval)):
		case <-ctx.Done():
			return ctx.Err()
		}
		raw, err := r.request(ctx, "tasks/get", named)
		if err != nil {
			return err
		} else if json.Unmarshal(raw, &task) != nil {
			return errors.New("the client's task is malformed")
		}
	}
	return nil
}
