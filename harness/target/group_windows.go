package target

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// isolate keeps Ctrl-C from reaching the target, which would look like a crash.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func terminateGroup(*os.Process) error { return errors.ErrUnsupported }

func killGroup(leader *os.Process) { _ = leader.Kill() }

func inGroup(int32, *os.Process) bool { return false }
