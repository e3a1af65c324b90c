package main_test

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/mcp-conform/mcp-conform/reports"
)

func stillRunning(pidFolder string) (pids []int) {
	entries, err := os.ReadDir(pidFolder)
	Expect(err).NotTo(HaveOccurred())
	Expect(entries).NotTo(BeEmpty())
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if child, err := process.NewProcess(int32(pid)); err == nil {
			if status, err := child.Status(); err == nil && !slices.Contains(status, process.Zombie) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

var _ = Describe("mcp-conform server", func() {
	chatty := func(flags ...string) finished {
		return run(slices.Concat([]string{"server", "--run", "stdio/stdout-hygiene,ids/string"}, flags,
			[]string{"--", self, actAs, "chatty", binary})...)
	}

	It("reports a finding beside what the reference did, with a line that reruns it", func() {
		path, junit := scratch("r.json"), scratch("r.xml")
		outcome := chatty("--json", path, "--junit", junit, "--seed", "9")
		Expect(outcome.Status).To(Equal(1))
		Expect(outcome.Stdout).To(And(MatchRegexp(`HIGH .*fail .*stdout-noise`), Not(ContainSubstring("\x1b"))))
		Expect(outcome.Stderr).To(ContainSubstring("found high: Text on stdout"))
		Expect(os.ReadFile(junit)).To(ContainSubstring("<failure"))
		finding := readReport(path).Targets[0].Results[0]
		Expect(finding).To(And(HaveField("Verdict", reports.Fail), HaveField("Reference", "no breach")))
		Expect(finding.Reproduce).To(ContainSubstring("--seed=9"))
		again := run(strings.Fields(strings.ReplaceAll(finding.Reproduce, "'", ""))[1:]...)
		Expect(again.Stdout).To(MatchRegexp(`HIGH .*fail .*stdout-noise`))
	})

	It("repeats a flag in that line although the server's command has one of the same name", func() {
		path := scratch("r.json")
		run("server", "--run", "ids/string", "--json", path, "--timeout", "7s", "--", self, actAs, "chatty", binary,
			"--timeout", "5")
		Expect(readReport(path).Targets[0].Results[0].Reproduce).
			To(And(ContainSubstring(" --timeout=7s -- "), HaveSuffix(" --timeout 5")))
	})

	It("reaches a limit above the default byte budget only when the budget is raised", func() {
		declared := written("limits.yaml", "stdio.max_line_bytes: 65 MiB\n")
		atLimit := func(budget string) reports.Verdict {
			path := scratch("r.json")
			run("server", "--run", "limits/stdio.max_line_bytes/at", "--limits", declared, "--byte-budget", budget,
				"--json", path,
				"--", binary, "ref", "serve", "--limits", declared)
			return readReport(path).Targets[0].Results[0].Verdict
		}
		Expect(atLimit("64 MiB")).To(Equal(reports.Skip))
		Expect(atLimit("66MiB")).To(Equal(reports.Pass))
	})

	It("trusts the authority in a file with a byte order mark and CRLF", func() {
		authority := scratch("ca.pem")
		server := start("ref", "serve", "https://127.0.0.1:0/mcp", "--write-ca", authority)
		Eventually(server.Err, hangLimit).Should(gbytes.Say(`listening on \S+\n`))
		_, address, _ := strings.Cut(string(server.Err.Contents()), "listening on ")
		pem, err := os.ReadFile(authority)
		Expect(err).NotTo(HaveOccurred())
		saved := written("saved.pem", "\ufeff"+strings.ReplaceAll(string(pem), "\n", "\r\n"))
		Expect(run("server", "--run", "ids/string", "--ca", saved, strings.TrimSpace(address)).Status).To(Equal(0))
	})

	It("keeps stdout to the report that is sent there", func() {
		Expect(jsontext.Value(chatty("--json", "-").Stdout).IsValid()).To(BeTrue())
	})

	It("accepts the failures of a baseline that it wrote, until they are fixed", func() {
		baseline := scratch("known.yaml")
		Expect(chatty("--write-baseline", baseline).Status).To(Equal(1))
		Expect(chatty("--baseline", baseline).Status).To(Equal(0))
		fixed := run("server", "--run", "stdio/stdout-hygiene", "--baseline", baseline, "--", binary, "ref", "serve")
		Expect(fixed.Status).To(Equal(1))
		Expect(strings.ToLower(fixed.Stdout)).To(ContainSubstring("stale"))
	})

	It("holds a server to a limits file", slow, func() {
		limited := func(actual string) int {
			return run("server", "--run", "limits/http.max_body_bytes/*", "--limits",
				written("limits.yaml", "\ufeffHTTP.max_body_bytes: 64 KiB # as deployed\r\n"),
				"http://127.0.0.1:{port}/mcp", "--", binary, "ref", "serve", "http://127.0.0.1:{port}/mcp", "--set",
				"http.max_body_bytes="+actual).Status
		}
		Expect(limited("65536")).To(Equal(0))
		Expect(limited("65537")).To(Equal(1))
	})

	It("plans without launching, and keeps load from a remote host until it is named", func() {
		plan := func(flags ...string) string {
			outcome := run(slices.Concat([]string{"server", "--dry-run"}, flags,
				[]string{"https://mcp.example.invalid/mcp"})...)
			Expect(outcome.Status).To(Equal(0))
			return outcome.Stdout
		}
		Expect(plan()).To(MatchRegexp(`skip +flood/requests .*--allow-load mcp.example.invalid`))
		Expect(plan("--allow-load", "mcp.example.invalid")).To(MatchRegexp(`run +flood/requests `))
		Expect(run("server", "--dry-run", "--", "no-such-command-anywhere").Stdout).To(ContainSubstring("64 MiB"))
	})

	It("writes a partial report on an interrupt, and leaves no process behind", slow, func() {
		if runtime.GOOS == "windows" {
			Skip("Windows cannot send an interrupt to one process")
		}
		path, pids := scratch("r.json"), GinkgoT().TempDir()
		session := start("server", "--json", path, "--parallel", "1", "--", self, actAs, "parent", binary, pids)
		Eventually(session.Err, hangLimit).Should(gbytes.Say(`cases \d+/`))
		Expect(session.Interrupt().Wait(hangLimit).ExitCode()).To(Equal(2))
		report := readReport(path)
		Expect(report.Partial).To(BeTrue())
		Expect(report.Targets[0].Results).NotTo(Or(BeEmpty(), ContainElement(HaveField("Verdict", reports.Fail))))
		Eventually(stillRunning).WithArguments(pids).Should(BeEmpty())
	})
})

var _ = Describe("the catalogue commands", func() {
	It("list cases as text and as JSON", func() {
		Expect(run("list", "--run", "IDS/*").Stdout).To(And(ContainSubstring("ids/string"), Not(ContainSubstring("http/"))))
		Expect(run("list", "--json", "-").Stdout).To(ContainSubstring(`"case": "limits/stdio.max_line_bytes/over"`))
	})

	It("explain a case with its clause", func() {
		Expect(run("explain", "http/foreign-origin").Stdout).
			To(ContainSubstring("https://modelcontextprotocol.io/specification/"))
	})

	It("complete case ids in a shell", func() {
		Expect(run("__complete", "server", "--run", "ids/s").Stdout).To(ContainSubstring("ids/string"))
	})
})
