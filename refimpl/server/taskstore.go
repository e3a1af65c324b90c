package server

import (
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/share"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	maxTasks     = 4096
	maxTaskBytes = 64 << 20
)

// taskStore keeps each task for its TTL, unless its client holds too many when another needs the room.
// A running task is charged for its request, and one that has ended for its result.
type taskStore struct {
	pool share.Pool

	mu   sync.Mutex
	byID map[string]*task
}

func newTaskStore() *taskStore {
	return &taskStore{pool: share.Pool{MaxItems: maxTasks, MaxBytes: maxTaskBytes}, byID: map[string]*task{}}
}

// add must be called before anything else uses the task.
func (s *taskStore) add(t *task, client share.Client, bytes int) bool {
	id := t.id
	t.worth.Store(share.Firm)
	s.mu.Lock()
	s.byID[id] = t
	expiry := time.AfterFunc(taskTTL, func() { s.drop(id, "The task has expired") })
	t.expiry = expiry
	s.mu.Unlock()
	lease := s.pool.Add(share.Claim{Client: client, Bytes: bytes,
		Worth:     func() int { return int(t.worth.Load()) },
		Displaced: func() { s.drop(id, "The task was given up to make room for another") }})
	s.mu.Lock()
	t.lease = lease
	s.mu.Unlock()
	if lease == nil {
		s.drop(id, "Too many tasks")
	}
	return lease != nil
}

// drop forgets a task. If that still runs, it fails for the reason, which its subscribers are told.
func (s *taskStore) drop(id, reason string) {
	s.mu.Lock()
	t := s.byID[id]
	if t != nil {
		delete(s.byID, id)
		t.expiry.Stop()
		t.lease.Release()
	}
	s.mu.Unlock()
	if t != nil {
		t.fail(protocol.Errorf(protocol.CodeInternalError, "%s", reason))
	}
}

// find returns nil for another's task and for one of the other era, as it does for an unknown one.
func (s *taskStore) find(id string, r *Request) *task {
	s.mu.Lock()
	t := s.byID[id]
	s.mu.Unlock()
	if t == nil || !t.owner.admits(r.owner()) || r.version.Modern() != (t.questions == nil) {
		return nil
	}
	return t
}
