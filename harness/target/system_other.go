//go:build !linux

package target

import (
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

func dieWithParent(*syscall.SysProcAttr) {}

// AdoptOrphans does nothing here: only Linux lets a process be the parent of its orphaned descendants.
func AdoptOrphans() (end func()) { return func() {} }

func memoryOf(member *process.Process) (resident, peak int64) {
	memory, err := member.MemoryInfo()
	if err != nil {
		return 0, 0
	}
	return int64(memory.RSS), int64(memory.RSS)
}

func scheduleOf(...int32) Schedule { return Schedule{} }
