package dpop

import (
	"crypto/sha256"
	"errors"
	"sync"
	"time"
)

// maxSeen bounds each generation. Under more load the oldest proofs are forgotten early: to refuse new ones instead
// would let one client lock out all others, and the window still bounds a replay.
const maxSeen = 100_000

// Seen remembers proofs for as long as they are valid. The zero Seen is ready, and safe for concurrent use.
type Seen struct {
	mu            sync.Mutex
	recent, older map[[sha256.Size]byte]bool
	since         time.Time
}

// Spend fails for a proof that has been spent before.
func (s *Seen) Spend(proof Proof) error {
	key := sha256.Sum256([]byte(proof.Thumbprint + proof.ID))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent[key] || s.older[key] {
		return errors.New("the proof has been used before")
	}
	// A proof from a clock that is ahead is valid for two windows.
	if len(s.recent) == maxSeen || time.Since(s.since) > 2*window {
		s.older, s.recent, s.since = s.recent, map[[sha256.Size]byte]bool{}, time.Now()
	}
	s.recent[key] = true
	return nil
}
