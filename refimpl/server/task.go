package server

import (
	"context"
	"crypto/rand"
	"maps"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/share"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	taskTTL          = 10 * time.Minute
	taskPollInterval = 250 * time.Millisecond
)

// RunAsTask lets a tool's work outlive its request; a tool handler returns what it returns. If the server and
// the client both have the Tasks extension, the client gets a task to poll while work runs with a context
// and a Request of its own. Otherwise work simply runs now.
func (r *Request) RunAsTask(
	ctx context.Context, work func(context.Context, *Request) (protocol.ToolResult, error),
) (protocol.ToolResult, error) {
	if !r.server.hasTasks() || !r.version.Modern() || r.tool == nil || r.task != nil ||
		r.RequireExtension(protocol.ExtensionTasks) != nil {
		return work(ctx, r)
	}
	created, err := r.startTask(ctx, work)
	if err != nil {
		return protocol.ToolResult{}, err
	}
	created.ResultType = protocol.ResultTask
	return protocol.ToolResult{}, &earlyResult{&created}
}

// startTask returns the first state of a task in either era.
func (r *Request) startTask(
	ctx context.Context, work func(context.Context, *Request) (protocol.ToolResult, error),
) (protocol.Task, error) {
	now, id := time.Now().UTC().Truncate(time.Millisecond), rand.Text()
	t := &task{id: id, server: r.server, owner: r.owner(), state: protocol.Task{
		TaskID: id, Status: protocol.TaskWorking, CreatedAt: now, LastUpdatedAt: now,
		TTLMs: new(taskTTL.Milliseconds()), PollIntervalMs: taskPollInterval.Milliseconds(),
	}}
	// Without a progress token or a log level, the detached request sends nothing.
	detached := &Request{
		server: r.server, conn: r.conn, version: r.version, capabilities: r.capabilities, tool: r.tool, task: t,
		meta: protocol.RequestMeta{ClientInfo: r.meta.ClientInfo},
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	// Once called, OnceFunc lets go of the context, by which an ended task would keep its connection's buffers.
	detached.ctx, t.cancel = running, sync.OnceFunc(cancel)
	if t.done = detached.ctx.Done(); !r.version.Modern() {
		t.questions = make(chan []byte)
		detached.meta.ProgressToken, detached.exchange.Send = r.meta.ProgressToken, r.conn.notify
	}
	created := t.state
	if !r.server.tasks.add(t, r.conn.Client(r.ctx), len(r.message.Params)) {
		return created, protocol.Errorf(protocol.CodeInternalError, "Too many tasks")
	}
	go func() {
		t.end(contain(r.server, func() (*protocol.ToolResult, error) {
			return detached.concludeTool(work(detached.ctx, detached))
		}))
	}()
	return created, nil
}

// What a task that has ended is worth when the store is full. One that runs is share.Firm.
const (
	fetchedTask = iota
	unfetchedTask
)

type task struct {
	id     string
	server *Server
	owner  owner
	cancel context.CancelFunc
	done   <-chan struct{}
	// questions leads to a tasks/result that waits. It is nil for a task of the extension.
	questions chan []byte
	worth     atomic.Int64
	// The store sets these before the work starts.
	lease  *share.Lease
	expiry *time.Timer

	mu      sync.Mutex
	state   protocol.Task
	waiting map[string]openQuestion
	asked   map[string]bool
}

type openQuestion struct {
	question protocol.InputRequest
	answer   chan Answer
}

func (t *task) fetch() protocol.Task {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.worth.CompareAndSwap(unfetchedTask, fetchedTask)
	return t.state
}

// peek is fetch for a request that does not get the outcome.
func (t *task) peek() protocol.Task {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

// catchUp tells a new subscriber of a task that has ended or waits for input, since no change would come to say so.
func (t *task) catchUp(sub *subscriber) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.state.Status != protocol.TaskWorking {
		sub.offer(taskEvent(t.state))
	}
}

func taskEvent(state protocol.Task) event {
	return event{taskTopic(state.TaskID), func(meta protocol.Meta) any {
		notice := state
		notice.Meta = meta
		return notice
	}}
}

// change edits a task that has not ended, and tells its subscribers. Snapshots share the map of input requests,
// so the edit gets a copy.
func (t *task) change(edit func(*protocol.Task)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := t.state
	if state.Status != protocol.TaskWorking && state.Status != protocol.TaskInputRequired {
		return
	}
	state.InputRequests = map[string]protocol.EmbeddedRequest{}
	maps.Copy(state.InputRequests, t.state.InputRequests)
	state.Status = protocol.TaskWorking
	edit(&state)
	if state.Status != protocol.TaskWorking {
		state.InputRequests, t.waiting = nil, nil
		t.worth.Store(unfetchedTask)
	} else if len(state.InputRequests) > 0 {
		state.Status = protocol.TaskInputRequired
	}
	state.LastUpdatedAt = time.Now().UTC().Truncate(time.Millisecond)
	t.state = state
	t.server.subscribers.publish(taskEvent(state))
}

func (t *task) end(outcome *protocol.ToolResult, err error) {
	var encoded []byte
	if err == nil {
		if t.questions == nil {
			outcome.ResultType = protocol.ResultComplete
		}
		encoded, err = json.Marshal(outcome)
	}
	if !t.lease.Resize(len(encoded)) {
		err = protocol.Errorf(protocol.CodeInternalError, "The result is too large to keep")
	}
	if err != nil {
		t.fail(err)
		return
	}
	t.change(func(state *protocol.Task) { state.Status, state.Outcome = protocol.TaskCompleted, outcome })
	t.cancel()
}

func (t *task) fail(err error) {
	t.change(func(state *protocol.Task) {
		state.Status, state.Error = protocol.TaskFailed, t.server.publicError(err)
		state.StatusMessage = state.Error.Message
	})
	t.cancel()
}

// stop reports whether the task was still running.
func (t *task) stop() (stopped bool) {
	t.change(func(state *protocol.Task) { state.Status, stopped = protocol.TaskCancelled, true })
	t.cancel()
	return stopped
}

func (t *task) ask(ctx context.Context, questions Questions) (map[string]Answer, error) {
	embedded := map[string]protocol.EmbeddedRequest{}
	awaited := map[string]chan Answer{}
	for key, question := range questions {
		var err error
		if embedded[key], err = embed(question); err != nil {
			return nil, err
		}
		awaited[key] = make(chan Answer, 1)
	}
	var keys []string
	t.change(func(state *protocol.Task) {
		if t.asked == nil {
			t.asked, t.waiting = map[string]bool{}, map[string]openQuestion{}
		}
		for key, question := range questions {
			// A key on the wire names one question for the task's whole life.
			unique := key
			for n := 2; t.asked[unique]; n++ {
				unique = key + "#" + strconv.Itoa(n)
			}
			t.asked[unique], keys = true, append(keys, unique)
			state.InputRequests[unique], t.waiting[unique] = embedded[key], openQuestion{question, awaited[key]}
		}
	})
	answers := map[string]Answer{}
	for key, answer := range awaited {
		select {
		case answers[key] = <-answer:
		case <-ctx.Done():
			t.withdraw(keys)
			return nil, ctx.Err()
		}
	}
	return answers, nil
}

// withdraw takes back questions whose handler has stopped waiting, so that the task no longer asks for them.
func (t *task) withdraw(keys []string) {
	t.change(func(state *protocol.Task) {
		for _, key := range keys {
			delete(t.waiting, key)
			delete(state.InputRequests, key)
		}
	})
}

// answer takes all the responses to open questions, or none if one is invalid. It ignores other keys.
func (t *task) answer(responses map[string]jsontext.Value) error {
	t.mu.Lock()
	waiting := maps.Clone(t.waiting)
	t.mu.Unlock()
	answers := map[string]Answer{}
	for key, open := range waiting {
		if raw, given := responses[key]; given {
			var err error
			if answers[key], err = t.server.readAnswer(open.question, raw); err != nil {
				return invalidParams("input response %s: %v", key, err)
			}
		}
	}
	if len(answers) == 0 {
		return nil
	}
	t.change(func(state *protocol.Task) {
		for key, answer := range answers {
			if open, still := t.waiting[key]; still {
				open.answer <- answer
				delete(t.waiting, key)
				delete(state.InputRequests, key)
			}
		}
	})
	return nil
}
