//go:build unix

package client_test

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

var _ = Describe("a launched server", func() {
	// launch runs a shell script in which "$0" is the reference server, and returns the process ids that it has noted.
	launch := func(ctx context.Context, script string, grace time.Duration) (*client.Client, func() []int) {
		command, stderr := self(), gbytes.NewBuffer()
		command.Args, command.Stderr = []string{"bash", "-c", `note() { echo "pid $1" >&2; }; ` + script,
			os.Args[0]}, stderr
		c := closing(client.Launch(ctx, command,
			client.Options{Limits: limits.Values{}.WithDuration(limits.ShutdownGrace, grace)}))
		return c, func() (pids []int) {
			for _, match := range regexp.MustCompile(`pid (\d+)\n`).FindAllSubmatch(stderr.Contents(), -1) {
				pids = append(pids, must(strconv.Atoi(string(match[1]))))
			}
			return pids
		}
	}
	gone := func(pid int) bool {
		status, err := (&process.Process{Pid: int32(pid)}).Status()
		return err != nil || status[0] == process.Zombie
	}

	DescribeTable("leaves nothing behind", func(ctx SpecContext, script string, grace time.Duration) {
		c, noted := launch(ctx, script, grace)
		Eventually(noted).Should(HaveLen(2))
		c.Close()
		Eventually(noted).Should(HaveEach(Satisfy(gone)))
	},
		Entry("if it exits before its child", `note $$; sleep 60 & note $!; exec "$0"`, time.Hour),
		Entry("if its child has left the group", `note $$; set -m; sleep 60 & note $!; set +m; exec "$0"`, time.Hour),
		Entry("if it ignores its input and SIGTERM", `trap "" TERM; note $$; sleep 60 & note $!; "$0"; wait`,
			50*time.Millisecond),
	)

	It("has its stderr drained, and is started again after a crash", func(ctx SpecContext) {
		c, noted := launch(ctx, `head -c 300000 /dev/zero >&2; note $$; exec "$0"`, time.Hour)
		Eventually(noted).Should(HaveLen(1))
		Expect(syscall.Kill(noted()[0], syscall.SIGKILL)).To(Succeed())
		Eventually(noted).Should(HaveEach(Satisfy(gone)))
		must(c.CallTool(ctx, "test_simple_text", nil))
		Eventually(noted).Should(HaveLen(2))
	})
})
