package target

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// memoryOf reads the kernel's high-water mark, which gopsutil does not expose, and so misses no spike between samples.
func memoryOf(member *process.Process) (resident, peak int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", member.Pid))
	field := func(name string) (kib int64) {
		_, rest, _ := strings.Cut(string(status), name)
		_, _ = fmt.Sscan(rest, &kib) // A process that has ended has no such line, and no memory.
		return kib << 10
	}
	return field("VmRSS:"), field("VmHWM:")
}

// scheduleOf follows https://docs.kernel.org/scheduler/sched-stats.html#proc-pid-schedstat.
func scheduleOf(pids ...int32) (total Schedule) {
	for _, pid := range pids {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			counters, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
			var ran, starved time.Duration
			_, _ = fmt.Sscan(string(counters), &ran, &starved) // A thread may have ended since.
			total.Ran, total.Starved = total.Ran+ran, total.Starved+starved
		}
	}
	return total
}
