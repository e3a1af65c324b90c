package target

import (
	"os"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const reapInterval = 2 * time.Second

// AdoptOrphans makes this process the parent of every descendant that loses its own, even of one that has dropped
// its environment. The function that it returns ends them. It is for a program that starts no processes but targets.
func AdoptOrphans() (end func()) {
	// A shell may have left its own children to this process, whose orphans could not be told from a target's.
	if len(children()) > 0 || unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil {
		return func() {}
	}
	done := make(chan struct{})
	var reaping sync.WaitGroup
	reaping.Go(func() {
		for {
			select {
			case <-time.After(reapInterval):
				orphans()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		reaping.Wait()
		endOrphans()
	}
}

func children() []*process.Process {
	all, _ := (&process.Process{Pid: int32(os.Getpid())}).Children() // It fails only for a bad pattern.
	return all
}

// orphans collects the adopted children that have ended, and returns the others.
func orphans() (living []*process.Process) {
	all := children()
	// While no target is starting, each child that os/exec waits for is in launched.
	forking.Lock()
	defer forking.Unlock()
	for _, child := range all {
		if _, ours := launched.Load(int(child.Pid)); ours {
			continue
		}
		if ended, err := unix.Wait4(int(child.Pid), nil, unix.WNOHANG, nil); ended == 0 && err == nil {
			living = append(living, child)
		}
	}
	return living
}

func endOrphans() {
	asked := map[int32]bool{}
	ask := func(orphan *process.Process) {
		if !asked[orphan.Pid] {
			asked[orphan.Pid], _ = true, orphan.Terminate()
		}
	}
	if !outlastOrphans(DefaultStopTimeout, hurried, ask) {
		outlastOrphans(killWait, nil, func(orphan *process.Process) { _ = orphan.Kill() })
	}
}

// outlastOrphans signals the orphans until none is left, and reports whether that came in time.
func outlastOrphans(wait time.Duration, giveUp <-chan struct{}, signal func(*process.Process)) bool {
	timeout := time.After(wait)
	for left := orphans(); len(left) > 0; left = orphans() {
		for _, orphan := range left {
			signal(orphan)
		}
		select {
		case <-time.After(exitPoll):
		case <-timeout:
			return false
		case <-giveUp:
			return false
		}
	}
	return true
}
