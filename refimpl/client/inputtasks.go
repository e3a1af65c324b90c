package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	// maxInputTasks is also the size of the one page that lists them.
	maxInputTasks = 256
	inputTaskTTL  = 10 * time.Minute
	inputTaskPoll = 250 * time.Millisecond
)

// inputTasks are the questions that a server of 2025-11-25 has asked to be answered as tasks, in one session.
type inputTasks struct {
	mu    sync.Mutex
	tasks []*inputTask
}

type inputTask struct {
	// ctx ends when the task does. The rest is guarded by the lock of its inputTasks.
	ctx    context.Context
	stop   context.CancelFunc
	state  protocol.CoreTask
	answer jsontext.Value
	err    error
}

func inputTasksCapability(offered *protocol.ClientCapabilities) *protocol.CoreTasksCapability {
	requests := map[string]map[string]*protocol.Supported{}
	if offered.Elicitation != nil {
		requests["elicitation"] = map[string]*protocol.Supported{"create": {}}
	}
	if offered.Sampling != nil {
		requests["sampling"] = map[string]*protocol.Supported{"createMessage": {}}
	}
	return &protocol.CoreTasksCapability{List: supported(true), Cancel: supported(true), Requests: requests}
}

// start answers in the background, for as long as ctx and the task's lifetime last.
func (all *inputTasks) start(
	ctx context.Context, answer func(ctx context.Context, taskID string) (jsontext.Value, error),
) (jsontext.Value, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now().UTC().Truncate(time.Millisecond)
	all.tasks = slices.DeleteFunc(all.tasks, func(t *inputTask) bool { return now.Sub(t.state.CreatedAt) > inputTaskTTL })
	if len(all.tasks) == maxInputTasks {
		return nil, protocol.Errorf(protocol.CodeInternalError, "Too many tasks")
	}
	id := rand.Text()
	t := &inputTask{state: protocol.CoreTask{TaskID: id, Status: protocol.TaskWorking, CreatedAt: now, LastUpdatedAt: now,
		TTLMs: new(inputTaskTTL.Milliseconds()), PollIntervalMs: inputTaskPoll.Milliseconds()}}
	t.ctx, t.stop = context.WithCancel(ctx)
	all.tasks = append(all.tasks, t)
	go func() {
		ctx, cancel := context.WithTimeout(t.ctx, inputTaskTTL)
		defer cancel()
		result, err := answer(ctx, id)
		all.mu.Lock()
		defer all.mu.Unlock()
		if err != nil {
			t.end(protocol.TaskFailed, nil, err)
		} else {
			t.end(protocol.TaskCompleted, result, nil)
		}
	}()
	return json.Marshal(protocol.CoreTaskCreated{Task: t.state})
}

// end reports whether the task was still working.
func (t *inputTask) end(status protocol.TaskStatus, answer jsontext.Value, err error) bool {
	if t.state.Status != protocol.TaskWorking {
		return false
	}
	t.state.Status, t.state.LastUpdatedAt, t.answer, t.err = status, time.Now().UTC().Truncate(time.Millisecond), answer, err
	t.stop()
	return true
}

// serve answers tasks/get, tasks/result, tasks/cancel and tasks/list.
func (all *inputTasks) serve(ctx context.Context, request protocol.Message) (jsontext.Value, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if request.Method == "tasks/list" {
		return all.list(request.Params)
	}
	var named protocol.TaskParams
	_ = json.Unmarshal(request.Params, &named) // What cannot be read names no task.
	at := slices.IndexFunc(all.tasks, func(t *inputTask) bool { return t.state.TaskID == named.TaskID })
	if at < 0 {
		return nil, badQuestion("the task is unknown or has expired")
	}
	switch t := all.tasks[at]; {
	case request.Method == "tasks/result":
		all.mu.Unlock()
		select {
		case <-t.ctx.Done():
		case <-ctx.Done():
		}
		all.mu.Lock()
		return t.answer, cmp.Or(t.err, ctx.Err())
	case request.Method == "tasks/cancel" &&
		!t.end(protocol.TaskCancelled, nil, protocol.Errorf(protocol.CodeInternalError, "The task was cancelled")):
		return nil, badQuestion("the task has ended")
	default:
		return json.Marshal(t.state)
	}
}

func (all *inputTasks) list(params jsontext.Value) (jsontext.Value, error) {
	if member(params, "cursor") != nil {
		return nil, badQuestion("the cursor is unknown")
	}
	var states []protocol.CoreTask
	for _, t := range all.tasks {
		states = append(states, t.state)
	}
	return json.Marshal(map[string][]protocol.CoreTask{"tasks": states})
}
