package trial

import "sync/atomic"

// Silence is one quiet period that several cases share, in turn on one connection. Each takes its input for ignored
// after a moment, and the runner holds their outcomes back until the whole period has passed with no late answer.
// Any goroutine may use it. A nil Silence never begins.
type Silence struct{ begun, broken atomic.Bool }

// Begin says that a case has taken an input for ignored.
func (s *Silence) Begin() { s.begun.Store(true) }

// Begun reports whether an outcome rests on the silence.
func (s *Silence) Begun() bool { return s != nil && s.begun.Load() }

// Break says that something came which may be the answer to such an input.
func (s *Silence) Break() { s.broken.Store(true) }

// Broken reports whether the outcomes are void.
func (s *Silence) Broken() bool { return s.broken.Load() }

// Silence returns the quiet period that the case shares, or nil if it sits out its own.
func (t *Trial) Silence() *Silence { return t.setting.Silence }
