package target

import (
	"cmp"
	"time"
)

// Holdings is what a process and its descendants hold at one moment.
type Holdings struct {
	// Processes includes those that have ended, and that their parent has not waited for.
	Processes int64
	// Descriptors is 0 where the system does not say.
	Descriptors int64
	Memory      int64
}

// Holdings returns those of the tree now.
func (p *Process) Holdings() Holdings {
	held := Holdings{Memory: p.tree.sample().memory}
	p.tree.mu.Lock()
	defer p.tree.mu.Unlock()
	for _, member := range p.tree.members {
		if parent, _ := member.Ppid(); p.tree.members[parent] != nil || alive(member) {
			descriptors, _ := member.NumFDs() // A member that cannot be read adds nothing.
			held.Processes, held.Descriptors = held.Processes+1, held.Descriptors+int64(descriptors)
		}
	}
	return held
}

// Budget returns the processes and the memory that a copy may use beyond its idle state.
func (s *Supervisor) Budget() Holdings {
	return Holdings{Processes: int64(cmp.Or(s.ProcessBudget, DefaultProcessBudget)),
		Memory: cmp.Or(s.MemoryBudget, DefaultMemoryBudget)}
}

// Grace returns the time that a real server gets between SIGTERM and SIGKILL.
func (s *Supervisor) Grace() time.Duration { return cmp.Or(s.StopTimeout, DefaultStopTimeout) }
