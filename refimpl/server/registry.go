package server

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// registry keeps features in the order in which they were added. Cursors name an entry's serial number
// and not its index, so they stay valid while entries come and go.
type registry[T any] struct {
	mu      sync.RWMutex
	byKey   map[string]entry[T]
	entries []entry[T]
	last    atomic.Int64
}

type entry[T any] struct {
	serial int64
	value  T
}

func (g *registry[T]) used() bool { return g.last.Load() > 0 }

// put replaces an entry of the same key in its place.
func (g *registry[T]) put(key string, value T) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byKey == nil {
		g.byKey = map[string]entry[T]{}
	}
	held, exists := g.byKey[key]
	held.value = value
	if exists {
		g.entries[position(g.entries, held.serial)] = held
	} else {
		held.serial = g.last.Add(1)
		g.entries = append(g.entries, held)
	}
	g.byKey[key] = held
}

func (g *registry[T]) remove(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	held, exists := g.byKey[key]
	if exists {
		at := position(g.entries, held.serial)
		g.entries = slices.Delete(g.entries, at, at+1)
		delete(g.byKey, key)
	}
	return exists
}

func (g *registry[T]) get(key string) (T, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	held, exists := g.byKey[key]
	return held.value, exists
}

func (g *registry[T]) snapshot() []entry[T] {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.Clone(g.entries)
}

func position[T any](entries []entry[T], serial int64) int {
	at, _ := slices.BinarySearchFunc(entries, serial,
		func(e entry[T], serial int64) int { return cmp.Compare(e.serial, serial) })
	return at
}
