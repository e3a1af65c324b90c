package target

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	sampleInterval = 200 * time.Millisecond
	// launchEnvVar is inherited by every descendant, and so shows whose it is when its parent has gone.
	launchEnvVar = "MCP_CONFORM_LAUNCH"
)

// Without the cache, a step of the clock changes the start time of every process, which then counts as gone.
var cacheBootTime = sync.OnceFunc(func() { process.EnableBootTimeCache(true) })

// tree follows the descendants of a process, also those that leave its process group or lose their parent.
type tree struct {
	// mark is the entry that the root's environment must have.
	mark string
	done chan struct{}

	mu sync.Mutex
	// known holds the pids of the last sample. Only new ones are asked whose they are.
	known   map[int32]bool
	members map[int32]*process.Process
	peak    int64
	closed  bool
}

// newTree must be called before the root starts.
func newTree() *tree {
	cacheBootTime()
	t := &tree{mark: launchEnvVar + "=" + rand.Text(), members: map[int32]*process.Process{}, done: make(chan struct{})}
	t.newPids()
	return t
}

// watch hands each sample to check, until the tree is closed.
func (t *tree) watch(root int, check func(usage)) {
	t.adopt(int32(root))
	go func() {
		ticker := time.NewTicker(sampleInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				check(t.sample())
			case <-t.done:
				return
			}
		}
	}()
}

func (t *tree) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	clear(t.members)
	close(t.done)
}

func (t *tree) adopt(pid int32) {
	// NewProcess records the start time, by which IsRunning later tells a reused pid apart.
	if member, err := process.NewProcess(pid); err == nil {
		t.members[pid] = member
	}
}

func (t *tree) newPids() (fresh []int32) {
	pids, err := process.Pids()
	if err != nil {
		return nil
	}
	now := make(map[int32]bool, len(pids))
	for _, pid := range pids {
		now[pid] = true
		if !t.known[pid] {
			fresh = append(fresh, pid)
		}
	}
	t.known = now
	return fresh
}

func (t *tree) marks(p *process.Process) bool {
	environment, _ := p.Environ() // That of another user's process cannot be read.
	return slices.Contains(environment, t.mark)
}

func (t *tree) adoptNew() {
	parents := map[int32]int32{}
	for _, pid := range t.newPids() {
		candidate := &process.Process{Pid: pid}
		parent, err := candidate.Ppid()
		if err != nil || t.members[pid] != nil {
			continue
		}
		if t.members[parent] != nil || t.marks(candidate) {
			t.adopt(pid)
		} else {
			parents[pid] = parent
		}
	}
	for grew := true; grew; {
		grew = false
		for pid, parent := range parents {
			if t.members[parent] != nil {
				t.adopt(pid)
				delete(parents, pid)
				grew = true
			}
		}
	}
}

func (t *tree) sample() (now usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return now
	}
	t.adoptNew()
	var peaks int64
	for pid, member := range t.members {
		if !t.known[pid] {
			delete(t.members, pid)
		} else if resident, peak := memoryOf(member); resident > 0 {
			now.memory, now.processes, peaks = now.memory+resident, now.processes+1, peaks+peak
		}
	}
	t.peak = max(t.peak, peaks)
	return now
}

func (t *tree) peakMemory() int64 {
	t.sample()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.peak
}

func (t *tree) pids() []int32 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.members))
}

func (t *tree) running() (members []*process.Process) {
	t.sample()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, member := range t.members {
		if alive(member) {
			members = append(members, member)
		}
	}
	return members
}

func alive(p *process.Process) bool {
	status, _ := p.Status()
	running, _ := p.IsRunning()
	return running && !slices.Contains(status, process.Zombie)
}
