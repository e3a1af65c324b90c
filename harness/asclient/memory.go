package asclient

import (
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

type memoryKey struct {
	revision message.Revision
	topic    string
}

type memory[Fact any] struct {
	mu    sync.Mutex
	known bool
	fact  Fact
}

// Remember finds a fact about the server once for each revision, where that costs calls of real tools or a timeout.
// If the case ends during find, the next one tries again.
func Remember[Fact any](s *Server, topic string, find func() Fact) Fact {
	kept, _ := s.discovery.memories.LoadOrStore(memoryKey{s.revision, topic}, &memory[Fact]{})
	m := kept.(*memory[Fact])
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.known {
		m.fact = find()
		m.known = true
	}
	return m.fact
}

// UseFixtures lets a case call fixtures that it can do without, and reports whether the server has them all.
func (s *Server) UseFixtures(names ...string) bool {
	if slices.ContainsFunc(names, func(name string) bool { return !s.profile.HasFixtureTool(name) }) {
		return false
	}
	s.fixtures = slices.Concat(s.fixtures, names)
	return true
}
