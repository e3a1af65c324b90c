package server

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// These are the tasks of 2025-11-25, which a client asks for. They share their store with those of the extension.

func (s *Server) hasCoreTasks(version protocol.Version) bool {
	return s.options.CoreTasks && version == protocol.Version20251125
}

// coreTasksCapability has no list, since the server cannot tell clients without a token apart.
func coreTasksCapability() *protocol.CoreTasksCapability {
	return &protocol.CoreTasksCapability{Cancel: new(protocol.Supported),
		Requests: map[string]map[string]*protocol.Supported{"tools": {"call": {}}}}
}

func (r *Request) startCoreTask(arguments jsontext.Value) (result, error) {
	t, err := r.startTask(r.ctx, func(ctx context.Context, detached *Request) (protocol.ToolResult, error) {
		return r.tool.Handler(ctx, detached, arguments)
	})
	return &protocol.CoreTaskCreated{Task: asCoreTask(t)}, err
}

func asCoreTask(state protocol.Task) protocol.CoreTask {
	if state.Outcome != nil && state.Outcome.IsError {
		state.Status = protocol.TaskFailed
	}
	return protocol.CoreTask{TaskID: state.TaskID, Status: state.Status, StatusMessage: state.StatusMessage,
		CreatedAt: state.CreatedAt, LastUpdatedAt: state.LastUpdatedAt, TTLMs: state.TTLMs,
		PollIntervalMs: state.PollIntervalMs}
}

func getCoreTask(r *Request) (result, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	return new(asCoreTask(t.peek())), nil
}

func cancelCoreTask(r *Request) (result, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	} else if !t.stop() {
		return nil, invalidParams("the task has ended")
	}
	return new(asCoreTask(t.fetch())), nil
}

// awaitCoreTask carries the task's questions, since its own request has no way back to the client any more.
func awaitCoreTask(r *Request) (result, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	for {
		select {
		case question := <-t.questions:
			if err := r.send(question); err != nil {
				return nil, err
			}
		case <-t.done:
			return coreOutcome(t.fetch())
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		case <-r.exchange.Closing:
			return nil, protocol.Errorf(protocol.CodeInternalError, "The server is shutting down")
		}
	}
}

func coreOutcome(state protocol.Task) (result, error) {
	switch {
	case state.Error != nil:
		return nil, state.Error
	case state.Outcome == nil:
		return nil, protocol.Errorf(protocol.CodeInternalError, "The task was cancelled")
	}
	outcome := new(protocol.ToolResult)
	related, err := protocol.RelatedTo(state.TaskID, state.Outcome)
	return outcome, errors.Join(err, json.Unmarshal(related, outcome))
}

// askInCoreTask shows the task as waiting for input until the client has fetched the question and answered it.
func (r *Request) askInCoreTask(ctx context.Context, question protocol.InputRequest) (protocol.Message, error) {
	t := r.task
	params, err := protocol.RelatedTo(t.id, question)
	if err != nil {
		return protocol.Message{}, err
	}
	key := rand.Text()
	t.change(func(state *protocol.Task) { state.InputRequests[key] = protocol.EmbeddedRequest{} })
	defer t.withdraw([]string{key})
	return r.conn.ask(ctx, func(frame []byte) error {
		select {
		case t.questions <- frame:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}, nil, question.Method(), params)
}
