package streamhttp

import (
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

const (
	maxSessions    = 1024
	sessionIdleTTL = 30 * time.Minute
	// Finished streams stay resumable within these totals over all sessions; the oldest is forgotten first.
	maxFinishedStreams = 1024
	maxFinishedBytes   = 32 << 20
)

// sessions holds the legacy sessions of one endpoint, within bounds of number, age and replay memory.
type sessions struct {
	mu            sync.Mutex
	byID          map[string]*session
	finished      []finishedStream
	finishedBytes int
}

type finishedStream struct {
	session *session
	id      int
	bytes   int
}

func newSessions() *sessions { return &sessions{byID: map[string]*session{}} }

// add makes room by ending an idle session. It fails if all are busy.
func (all *sessions) add(s *session) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byID) >= maxSessions {
		spare := all.mostDispensable()
		if spare == nil {
			return false
		}
		all.forget(spare)
		go spare.close()
	}
	all.byID[s.id] = s
	s.lastUsed = time.Now()
	s.expiry = time.AfterFunc(sessionIdleTTL, func() { all.expire(s) })
	return true
}

// mostDispensable prefers a session that was never used, so that a flood of initialize displaces only itself.
func (all *sessions) mostDispensable() (spare *session) {
	for _, s := range all.byID {
		if s.users == 0 && (spare == nil || spare.used && !s.used ||
			spare.used == s.used && s.lastUsed.Before(spare.lastUsed)) {
			spare = s
		}
	}
	return spare
}

func (all *sessions) forget(s *session) {
	delete(all.byID, s.id)
	s.expiry.Stop()
}

func (all *sessions) expire(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[s.id] != s {
		return
	}
	left := sessionIdleTTL - time.Since(s.lastUsed)
	if s.users > 0 {
		left = sessionIdleTTL
	}
	if left > 0 {
		s.expiry.Reset(left)
		return
	}
	all.forget(s)
	go s.close()
}

func (all *sessions) end(s *session) {
	all.mu.Lock()
	all.forget(s)
	all.mu.Unlock()
	s.close()
}

// enter returns nil for another principal's session, as it does for an unknown one.
func (all *sessions) enter(id string, principal server.Principal) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil || s.owner != principal {
		return nil
	}
	s.users++
	s.used = true
	return s
}

func (all *sessions) leave(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.users--
	s.lastUsed = time.Now()
}

// begin makes a request's stream resumable, and keeps the session busy until finish.
func (all *sessions) begin(s *session, events *stream) {
	s.mu.Lock()
	s.streams[events.id] = events
	s.mu.Unlock()
	all.mu.Lock()
	defer all.mu.Unlock()
	s.users++
}

// finish keeps a stream that holds bytes for replay, within the totals, and forgets any other.
func (all *sessions) finish(s *session, events *stream, bytes int) {
	all.leave(s)
	if bytes == 0 {
		s.dropStream(events.id)
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.finished = append(all.finished, finishedStream{s, events.id, bytes})
	all.finishedBytes += bytes
	for len(all.finished) > maxFinishedStreams || all.finishedBytes > maxFinishedBytes {
		oldest := all.finished[0]
		all.finished = all.finished[1:]
		all.finishedBytes -= oldest.bytes
		oldest.session.dropStream(oldest.id)
	}
}
