package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	sampleInterval = 5 * time.Millisecond
	startupLimit   = 30 * time.Second
	mebibyte       = 1 << 20
)

var proportionalSize = regexp.MustCompile(`Pss: +(\d+) kB`)

// finish runs a tester to its end, calling watch at intervals if there is one. Status 1 only means findings.
func finish(command *exec.Cmd, watch func(root *process.Process)) (seconds float64, err error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	started := time.Now()
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var ticks <-chan time.Time
	if watch != nil {
		ticks = time.Tick(sampleInterval)
	}
	for {
		select {
		case <-ticks:
			watch(&process.Process{Pid: int32(command.Process.Pid)})
		case err := <-ended:
			if err != nil && command.ProcessState.ExitCode() != 1 {
				return 0, fmt.Errorf("%s: %w: %s", command, err, &stderr)
			}
			return time.Since(started).Seconds(), nil
		}
	}
}

// peakMemory returns the most that a command held, in MiB. It takes a run of its own, since sampling costs time.
func peakMemory(command *exec.Cmd, withChildren bool) (float64, error) {
	var peak uint64
	_, err := finish(command, func(root *process.Process) { peak = max(peak, resident(root, withChildren)) })
	return float64(peak) / mebibyte, err
}

// resident adds up proportional set sizes, in which a page that processes share counts once. An ended process counts as 0.
func resident(root *process.Process, withChildren bool) (total uint64) {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", root.Pid))
	if found := proportionalSize.FindSubmatch(maps); found != nil {
		kibibytes, _ := strconv.ParseUint(string(found[1]), 10, 64)
		total = kibibytes << 10
	}
	if withChildren {
		children, _ := root.Children()
		for _, child := range children {
			total += resident(child, true)
		}
	}
	return total
}

// listening starts a server on a free loopback port, for which {port} stands in its arguments.
func listening(words ...string) (address string, server *exec.Cmd, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address = free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	words = slices.Clone(words)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "{port}", port)
	}
	server = exec.Command(words[0], words[1:]...)
	if err := errors.Join(free.Close(), server.Start()); err != nil {
		return "", nil, err
	}
	for deadline := time.Now().Add(startupLimit); time.Now().Before(deadline); time.Sleep(sampleInterval) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return address, server, conn.Close()
		}
	}
	end(server)
	return "", nil, fmt.Errorf("%s does not listen", server)
}

// processorTime is what a running process has used so far. One that has ended counts as 0.
func processorTime(server *exec.Cmd) time.Duration {
	times, err := (&process.Process{Pid: int32(server.Process.Pid)}).Times()
	if err != nil {
		return 0
	}
	return time.Duration((times.User + times.System) * float64(time.Second))
}

func end(server *exec.Cmd) {
	_ = server.Process.Kill()
	_ = server.Wait()
}
