package target

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// The defaults of a Supervisor.
const (
	DefaultStopTimeout   = 10 * time.Second
	DefaultMemoryBudget  = 2 << 30
	DefaultProcessBudget = 128
)

const (
	// briefStop is for a test program, which has nothing to save.
	briefStop = time.Second
	// leastInputWait is left for a target that has been seen to outlive the end of its input.
	leastInputWait = 250 * time.Millisecond
)

// Supervisor holds the terms on which the copies of one target run and end, and what has been learnt of them.
// The zero Supervisor has the defaults.
type Supervisor struct {
	// StopTimeout is the time between SIGTERM and SIGKILL. Half of it lies between the end of input and SIGTERM.
	StopTimeout time.Duration
	// MemoryBudget and ProcessBudget are what a copy may use beyond its idle state.
	MemoryBudget  int64
	ProcessBudget int

	mu         sync.Mutex
	disposable bool
	// slowestExit is the longest time that a copy took to end after its input, and outlivesInput that one did not.
	slowestExit   time.Duration
	outlivesInput bool
	idle          usage
}

// usage is what a process tree holds at one moment.
type usage struct {
	memory    int64
	processes int
}

// MarkDisposable says that the target is a test program, which need not be waited for.
func (s *Supervisor) MarkDisposable() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disposable = true
}

// MarkIdle takes what a process uses now as the level above which the budgets count. Only the first call has an effect.
func (s *Supervisor) MarkIdle(p *Process) {
	s.mu.Lock()
	known := s.idle != usage{}
	s.mu.Unlock()
	if known {
		return
	}
	now := p.tree.sample()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = now
}

// stopWaits returns how long a copy gets after the end of its input, and after SIGTERM.
// Many servers never heed the first, and would otherwise cost the whole wait at every restart.
func (s *Supervisor) stopWaits() (afterInput, afterSignal time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	timeout := cmp.Or(s.StopTimeout, DefaultStopTimeout)
	switch {
	case s.disposable:
		return 0, min(briefStop, timeout)
	case s.outlivesInput:
		return min(leastInputWait+2*s.slowestExit, timeout/2), timeout
	}
	return timeout / 2, timeout
}

func (s *Supervisor) noteEndOfInput(ended bool, after time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ended {
		s.slowestExit = max(s.slowestExit, after)
	} else {
		s.outlivesInput = true
	}
}

// excess says what a tree uses beyond that many times its budgets, or returns "".
func (s *Supervisor) excess(now usage, times int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	memory, processes := cmp.Or(s.MemoryBudget, DefaultMemoryBudget), cmp.Or(s.ProcessBudget, DefaultProcessBudget)
	switch {
	case s.idle == usage{}:
	case now.processes-s.idle.processes > times*processes:
		return fmt.Sprintf("it started more than %d processes (--process-budget)", processes)
	case now.memory-s.idle.memory > int64(times)*memory:
		return fmt.Sprintf("its memory grew by more than %s (--memory-budget)", humanize.IBytes(uint64(memory)))
	}
	return ""
}
