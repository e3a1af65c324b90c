package target

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// stderrGrace is how long the last output of an ended process is waited for; a child may hold the pipe open.
const stderrGrace = 200 * time.Millisecond

// launched holds the pids of the children that os/exec has yet to wait for.
var launched sync.Map

// Process is a launched target together with its children.
type Process struct {
	// Stdin and Stdout are the pipes of a stdio target. Stdout is nil for a network target, whose output joins stderr.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd        *exec.Cmd
	input      *inputPipe
	output     *outputPipe
	supervisor *Supervisor
	tree       *tree
	stderr     tail
	exited     chan struct{}
	terminate  func() error
	stop       sync.Once
	// overBudget is closed once excess is set.
	overBudget chan struct{}
	excess     string
}

func launch(spec Spec, env []string, ownsStdout bool) (*Process, error) {
	if info, err := os.Stat(spec.Dir); spec.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("cannot start in %s: no such directory", spec.Dir)
	}
	p := &Process{cmd: exec.Command(spec.Command[0], spec.Command[1:]...), tree: newTree(),
		supervisor: cmp.Or(spec.Supervisor, &Supervisor{}), exited: make(chan struct{}), overBudget: make(chan struct{})}
	p.terminate = sync.OnceValue(func() error { return terminateGroup(p.cmd.Process) })
	p.cmd.Dir, p.cmd.Env = spec.Dir, spec.Inherited()
	if dir, err := filepath.Abs(spec.Dir); err == nil && spec.Dir != "" {
		p.cmd.Env = append(p.cmd.Env, "PWD="+dir)
	}
	p.cmd.Env = slices.Concat(p.cmd.Env, spec.Env, env, []string{p.tree.mark})
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, &p.stderr, stderrGrace
	isolate(p.cmd)

	// The pipes are ours, not exec's, which would close them at exit and lose the last lines.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childIn.Close() }()
	p.input = &inputPipe{File: stdin}
	p.cmd.Stdin, p.Stdin = childIn, p.input
	if ownsStdout {
		stdout, childOut, err := os.Pipe()
		if err != nil {
			p.closePipes()
			return nil, err
		}
		defer func() { _ = childOut.Close() }()
		p.output = &outputPipe{file: stdout}
		p.cmd.Stdout, p.Stdout = childOut, p.output
	}
	if err := p.start(); err != nil {
		p.closePipes()
		return nil, fmt.Errorf("cannot start %s: %w", spec.Command[0], rootCause(err))
	}
	return p, nil
}

func (p *Process) start() error {
	forking.RLock()
	defer forking.RUnlock()
	if err := p.cmd.Start(); err != nil {
		return err
	}
	pid := p.cmd.Process.Pid
	launched.Store(pid, true)
	p.tree.watch(pid, p.checkBudget)
	go func() {
		_ = p.cmd.Wait() // Ending reads the outcome from ProcessState.
		launched.Delete(pid)
		close(p.exited)
	}()
	return nil
}

// checkBudget leaves it to the harness to stop a tree that is over its budget, unless it runs away.
func (p *Process) checkBudget(now usage) {
	if excess := p.supervisor.excess(now, 1); excess != "" && p.excess == "" {
		p.excess = excess
		close(p.overBudget)
	}
	if p.supervisor.excess(now, 2) != "" {
		p.kill()
	}
}

// OverBudget is closed once the tree has used more memory or processes than its Supervisor allows.
func (p *Process) OverBudget() <-chan struct{} { return p.overBudget }

// Excess says which budget the tree has gone over, or is empty.
func (p *Process) Excess() string {
	select {
	case <-p.overBudget:
		return p.excess
	default:
		return ""
	}
}

func rootCause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return rootCause(inner)
	}
	return err
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitsWithin waits for the process to end.
func (p *Process) ExitsWithin(wait time.Duration) bool {
	select {
	case <-p.exited:
	case <-time.After(wait):
	}
	return p.Ending() != ""
}

// Ending says how the process ended, or is empty while it runs.
func (p *Process) Ending() string {
	select {
	case <-p.exited:
	default:
		return ""
	}
	if code := p.cmd.ProcessState.ExitCode(); code >= 0 {
		return fmt.Sprintf("the process exited with status %d", code)
	}
	return fmt.Sprintf("the process ended (%s)", p.cmd.ProcessState)
}

// PeakMemory returns the most resident memory, in bytes, that the process tree has held.
func (p *Process) PeakMemory() int64 { return p.tree.peakMemory() }

// Memory returns the bytes that the process and its descendants have resident now.
// Unlike PeakMemory, it shows growth below the level that earlier cases have reached.
func (p *Process) Memory() int64 { return p.tree.sample().memory }

// Schedule is how long threads have had a processor and have waited for one. It is zero where the system does not say.
type Schedule struct{ Ran, Starved time.Duration }

// Schedule returns that of the tree. The waits of this process count too, since it must run to feed the tree and to
// hear from it.
func (p *Process) Schedule() Schedule {
	total := scheduleOf(p.tree.pids()...)
	total.Starved += scheduleOf(int32(os.Getpid())).Starved
	return total
}

// StderrOffset marks the present end of the process's stderr.
func (p *Process) StderrOffset() int64 { return p.stderr.offset() }

// StderrSince returns the last lines that the process wrote to stderr after the mark.
func (p *Process) StderrSince(offset int64) string { return p.stderr.since(offset) }

// WithholdStderr keeps nothing more of the process's stderr. It lasts, since a buffer may hold a line back for long.
func (p *Process) WithholdStderr() { p.stderr.seal() }

func (p *Process) closePipes() {
	_ = p.input.Close()
	if p.output != nil {
		_ = p.output.file.Close()
	}
}
