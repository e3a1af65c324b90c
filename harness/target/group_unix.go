//go:build unix

package target

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the target a process group of its own: signals reach its children, and Ctrl-C reaches only the harness.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func terminateGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL)
	_ = leader.Kill()
}

func inGroup(pid int32, leader *os.Process) bool {
	group, err := syscall.Getpgid(int(pid))
	return err == nil && group == leader.Pid
}
