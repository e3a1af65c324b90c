package main_test

import (
	"os/exec"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/mcp-conform/mcp-conform/reports"
)

// memoryCap has the kernel refuse the harness more than 512 MiB of private memory, touched or not.
const memoryCap = `ulimit -d 524288 && exec "$@"`

var buildHostile = sync.OnceValues(func() (string, error) {
	return gexec.Build("github.com/mcp-conform/mcp-conform/internal/hostileserver")
})

func processesOf(program string) (pids []int32) {
	all, err := process.Processes()
	Expect(err).NotTo(HaveOccurred())
	for _, p := range all {
		if path, _ := p.Exe(); path == program {
			pids = append(pids, p.Pid)
		}
	}
	return pids
}

var _ = DescribeTable("under a memory cap, a hostile server gets a true report and leaves no process", slow,
	func(behaviour string, overHTTP bool, caseID string, verdict reports.Verdict, observed string) {
		hostile, err := buildHostile()
		Expect(err).NotTo(HaveOccurred())
		path, server := scratch("r.json"), []string{"--", hostile, behaviour}
		if overHTTP {
			server = []string{"http://127.0.0.1:{port}/mcp", "--", hostile, behaviour, "{port}"}
		}
		timeout := "30s"
		if verdict == reports.Fail {
			timeout = "1500ms" // These wait it out.
		}
		arguments := slices.Concat([]string{"-c", memoryCap, "sh", binary, "server", "--json", path,
			"--run", caseID, "--revision", "2025-11-25", "--timeout", timeout, "--stop-timeout", "500ms"}, server)
		session, err := gexec.Start(exec.Command("sh", arguments...), GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		Expect(session.Wait(hangLimit).ExitCode()).To(BeElementOf(0, 1))
		Expect(readReport(path).Targets[0].Results).
			To(ConsistOf(And(HaveField("Verdict", verdict), HaveField("Observed", ContainSubstring(observed)))))
		Eventually(processesOf).WithArguments(hostile).Should(BeEmpty())
	},
	Entry("an endless line", "endless-line", false, "jsonrpc/unknown-method", reports.Fail, "stopped serving"),
	Entry("an endless event", "endless-line", true, "jsonrpc/unknown-method", reports.Fail, "does not read"),
	Entry("endless stderr", "endless-stderr", false, "jsonrpc/unknown-method", reports.Pass, "-32601"),
	Entry("endless notifications", "endless-notifications", false, "jsonrpc/unknown-method", reports.Fail, "no response"),
	Entry("endless requests", "endless-requests", false, "jsonrpc/unknown-method", reports.Fail, "no response"),
	Entry("endless requests on a stream", "endless-requests", true, "jsonrpc/unknown-method", reports.Fail, "no response"),
	Entry("a dripping response", "dripping", true, "jsonrpc/unknown-method", reports.Fail, "no response"),
	Entry("a compression bomb", "compression-bomb", true, "jsonrpc/unknown-method", reports.Fail, "response"),
	Entry("endless pages", "endless-pages", false, "lists/tools/paging", reports.Warn, "no end"),
	Entry("a gigabyte of results", "huge-results", false, "flood/requests", reports.Pass, "each was answered"),
	Entry("huge results side by side", "huge-results", true, "flood/requests", reports.Pass, "each was answered"),
	Entry("a server that stops reading", "deaf", false, "jsonrpc/unknown-method", reports.Fail, "stopped serving"),
	Entry("a server that ignores SIGTERM and leaves a child", "stubborn", false, "ids/string", reports.Pass, "a result"),
)
