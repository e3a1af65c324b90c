package target

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	exitPoll = 10 * time.Millisecond
	// killWait bounds the wait for a process that the kernel cannot end at once.
	killWait = 2 * time.Second
)

var (
	hurried   = make(chan struct{})
	hurryOnce sync.Once
)

// Hurry ends every wait for a target to shut down, now and later. It is for a user who interrupts a second time.
func Hurry() { hurryOnce.Do(func() { close(hurried) }) }

// Hurried is closed by Hurry.
func Hurried() <-chan struct{} { return hurried }

// Terminate asks the process and its group to shut down, as a service manager does. It asks only once, since many
// programs take a second request as an order to quit unsaved. Where the system has no such signal it returns
// errors.ErrUnsupported.
func (p *Process) Terminate() error { return p.terminate() }

// Stop ends the process and all its descendants, and returns when they are gone. It closes their input, then sends
// SIGTERM, and only then SIGKILL, with time between the steps to save.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.tree.sample()
		afterInput, afterSignal := p.supervisor.stopWaits()
		if !p.endsAfterInput(afterInput) && !p.endsAfterSignal(afterSignal) {
			p.kill()
		}
		<-p.exited
		p.tree.close()
		p.closePipes()
	})
}

func (p *Process) endsAfterInput(wait time.Duration) bool {
	_ = p.input.Close()
	if p.output == nil {
		return false // A network server is not expected to read its input.
	}
	if _ = p.output.Close(); wait == 0 {
		return false
	}
	ended := p.endsWithin(wait - time.Since(p.input.closedAt))
	p.supervisor.noteEndOfInput(ended, time.Since(p.input.closedAt))
	return ended
}

func (p *Process) endsAfterSignal(wait time.Duration) bool {
	if errors.Is(p.Terminate(), errors.ErrUnsupported) {
		return false
	}
	for _, member := range p.tree.running() {
		if !inGroup(member.Pid, p.cmd.Process) {
			_ = member.Terminate()
		}
	}
	return p.endsWithin(wait)
}

// endsWithin waits for the whole tree, since a wrapper may end while the server behind it still saves.
func (p *Process) endsWithin(wait time.Duration) bool {
	timeout := time.After(wait)
	for next := p.exited; ; next = nil {
		var poll <-chan time.Time
		if next == nil {
			poll = time.After(exitPoll)
		}
		select {
		case <-next:
		case <-poll:
		case <-timeout:
			return false
		case <-hurried:
			return false
		}
		if len(p.tree.running()) == 0 {
			return true
		}
	}
}

// kill goes on until the tree is empty, as its members may be starting others.
func (p *Process) kill() {
	members := p.tree.running()
	killGroup(p.cmd.Process)
	for deadline := time.Now().Add(killWait); len(members) > 0 && time.Now().Before(deadline); members = p.tree.running() {
		for _, member := range members {
			_ = member.Kill()
		}
		time.Sleep(exitPoll)
	}
}

// inputPipe is the standard input of a process.
type inputPipe struct {
	*os.File
	once     sync.Once
	closedAt time.Time
}

func (i *inputPipe) Close() (err error) {
	i.once.Do(func() { i.closedAt, err = time.Now(), i.File.Close() })
	return err
}

// outputPipe is the standard output of a process. Once closed it discards what comes,
// so that a last line does not end the process with SIGPIPE before it has saved.
type outputPipe struct {
	file   *os.File
	closed atomic.Bool
}

func (o *outputPipe) Read(buffer []byte) (int, error) {
	if !o.closed.Load() {
		if n, err := o.file.Read(buffer); !o.closed.Load() {
			return n, err
		}
	}
	return 0, os.ErrClosed
}

func (o *outputPipe) Close() error {
	if !o.closed.Swap(true) {
		// Where pipes have deadlines, this ends a read that is under way.
		_ = o.file.SetReadDeadline(time.Now())
		go o.discard()
	}
	return nil
}

func (o *outputPipe) discard() {
	for {
		if _, err := io.Copy(io.Discard, o.file); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		_ = o.file.SetReadDeadline(time.Time{})
	}
}
