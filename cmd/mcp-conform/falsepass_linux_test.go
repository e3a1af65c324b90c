package main_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/mcp-conform/mcp-conform/reports"
)

// attached starts a notes server that the harness knows nothing of, and returns its URL.
func attached(habits string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	address := listener.Addr().(*net.TCPAddr)
	Expect(listener.Close()).To(Succeed())
	server, err := gexec.Start(exec.Command(self, actAs, "notes", habits+",port="+strconv.Itoa(address.Port)), nil, nil)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { server.Kill().Wait(hangLimit) })
	Eventually(func() error {
		conn, err := net.Dial("tcp", address.String())
		if err == nil {
			return conn.Close()
		}
		return err
	}, hangLimit).Should(Succeed())
	return "http://" + address.String() + "/mcp"
}

var _ = Describe("exit 0", slow, func() {
	It("is not given when every case is skipped", func() {
		outcome, all := results(flags("--run", "resources/read-text"), notesCommand(""))
		Expect(all).To(ConsistOf(HaveField("Verdict", reports.Skip)))
		Expect(outcome.Status).To(Equal(2))
	})

	It("waits for a declared time limit that is longer than the patience", func() {
		declared := written("limits.yaml", "http.head_timeout: 300 ms")
		outcome, all := results(flags("--run", "limits/http.head_timeout/over,ids/string", "--limits", declared,
			"--patience", "100ms"), notesOverHTTP(""))
		Expect(all).To(ContainElement(haveResult(reports.Fail, "after the declared 300ms")))
		Expect(outcome.Status).To(Equal(1))
	})

	DescribeTable("is not given under a baseline for another fault", func(id, known, other string) {
		baseline := scratch("known.yaml")
		status := func(flag, habits string) int {
			outcome, _ := results(flags("--run", id, "--revision", "2025-11-25", "--timeout", "1s", "--stop-timeout",
				"200ms", flag, baseline), notesCommand(habits))
			return outcome.Status
		}
		Expect(status("--write-baseline", known)).To(Equal(1))
		Expect(status("--baseline", known)).To(Equal(0))
		Expect(status("--baseline", other)).To(Equal(1))
	},
		Entry("a second shape", "traffic/shapes", "null-instructions", "null-instructions,bad-description"),
		Entry("a second tool", "tools/input-schemas", "bad-schemas=alpha", "bad-schemas=alpha+beta"),
		Entry("a crash that became a hang", "malformed/not-json", "crashes", "hangs"),
	)

	It("is not given under the baseline of another server of the config", func() {
		entry := fmt.Sprintf(`{"command": %q, "args": [%q, "notes", "crashes"]}`, self, actAs)
		config, baseline := written("mcp.json", `{"servers": {"a": `+entry+`, "b": `+entry+`}}`), scratch("known.yaml")
		status := func(further ...string) int {
			return run(append(flags("server", "--run", "malformed/not-json", "--config", config), further...)...).Status
		}
		Expect(status("--write-baseline", baseline, "a")).To(Equal(1))
		Expect(status("--baseline", baseline, "a")).To(Equal(0))
		Expect(status("--baseline", baseline)).To(Equal(1))
	})

	It("is never given for a server that died early", func() {
		baseline := scratch("known.yaml")
		chosen := flags("--run", "ids/*,jsonrpc/*", "--revision", "2025-11-25", "--name", "notes")
		results(chosen, flags("--write-baseline", baseline, attached("dies-after=30")))
		outcome, all := results(chosen, flags("--baseline", baseline, attached("dies-after=30")))
		Expect(all).To(ContainElement(HaveField("Verdict", reports.Blocked)))
		Expect(outcome.Status).To(Equal(1))
	})

	DescribeTable("does not stay in the reports when the next run cannot start", func(arguments ...string) {
		path, junit, baseline := scratch("r.json"), scratch("r.xml"), written("known.yaml", "format: 1\n")
		outputs := flags("server", "--json", path, "--junit", junit)
		Expect(run(slices.Concat(outputs, flags("--run", "ids/string"), notesCommand(""))...).Status).To(Equal(0))
		Expect(run(slices.Concat(outputs, flags("--write-baseline", baseline), arguments)...).Status).To(Equal(2))
		Expect(readReport(path).Targets).
			To(ConsistOf(And(HaveField("Unreachable", Not(BeEmpty())), HaveField("Results", BeEmpty()))))
		Expect(os.ReadFile(junit)).To(ContainSubstring("<error"))
		Expect(os.ReadFile(baseline)).To(BeEquivalentTo("format: 1\n"))
	},
		Entry("a command that ends", "--", "false"),
		Entry("a missing config", "--config", "no-such-config.json"),
		Entry("a missing variable", "--header", "X-Key: ${NO_SUCH_VARIABLE}", "http://127.0.0.1:{port}/", "--", "false"),
		Entry("another report that cannot be written", "--html", "no-such-folder/r.html", "--", "false"),
		Entry("a selector that matches nothing", "--run", "no-such-case", "--", "false"),
	)

	saved := func(arguments ...[]string) string {
		path := scratch("r.json")
		run(slices.Concat(append([][]string{{"server", "--json", path}}, arguments...)...)...)
		return path
	}

	It("is not given for shards of different selections", func() {
		shard := func(part, selection string) string {
			return saved(flags("--shard", part, "--run", selection), notesCommand(""))
		}
		first := shard("1/2", "ids/string,ids/integer")
		Expect(run("report", first, shard("2/2", "ids/string,ids/integer")).Status).To(Equal(0))
		Expect(run("report", first, shard("2/2", "ids/string,jsonrpc/unknown-method")).Status).To(Equal(2))
	})

	It("keeps servers apart that share only a command", func() {
		with := func(mode string) string {
			return saved(flags("--run", "malformed/not-json", "--env", "NOTES_MODE="+mode), notesCommand(""))
		}
		merged := scratch("merged.json")
		run("report", "--json", merged, with("plain"), with("crashes"), with("plain"))
		Expect(readReport(merged).Targets).To(HaveLen(2))
	})

	It("is not given by report for a run that failed under --strict", func() {
		Expect(run("report", saved(flags("--strict", "--run", "prompts/unknown"), notesCommand(""))).Status).To(Equal(1))
	})

	It("is not given when the bad tool is on a late page", func() {
		_, all := results(flags("--run", "tools/input-schemas"), notesCommand("pages=1500,bad-schemas=late"))
		Expect(all).To(ConsistOf(haveResult(reports.Fail, `"late"`)))
	})

	It("is not given for a list that leads back to its start", func() {
		_, all := results(flags("--run", "tools/input-schemas,payload/tool-count"), notesCommand("looping-pages"))
		Expect(all).To(And(HaveLen(2), HaveEach(haveResult(reports.Blocked, "led back to an earlier one"))))
	})

	It("is not given for a list that has no end", func() {
		_, all := results(flags("--run",
			"tools/input-schemas,tools/names,traffic/shapes,payload/tool-count,lists/descriptions"),
			notesCommand("empty-pages"))
		Expect(all).To(And(HaveLen(5), HaveEach(haveResult(reports.Blocked, "tools/list had no end"))))
	})
})

var _ = It("takes the blame when it runs out of descriptors", slow, func() {
	path := scratch("r.json")
	command := exec.Command("sh", "-c", `ulimit -n 100 && exec "$@"`, "sh", binary, "server", "--json", path,
		"--revision", "2025-11-25",
		"--run", "flood/unfinished-heads,flood/requests,limits/http.max_connections/*,ids/string", attached(""))
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	Expect(session.Wait(hangLimit).ExitCode()).To(Equal(2))
	all := readReport(path).Targets[0].Results
	Expect(all).To(ContainElement(haveResult(reports.Error, "too many open files")))
	Expect(all).To(HaveEach(HaveField("Verdict", BeElementOf(reports.Pass, reports.Skip, reports.Error))))
})

var _ = It("takes the blame when it lacks the descriptors to launch another copy", func() {
	command := exec.Command("sh", "-c", `ulimit -n 28 && exec "$@"`, "sh", binary, "server", "--parallel", "4",
		"--revision", "2025-11-25", "--run", "malformed/not-json,jsonrpc/*", "--", binary, "ref", "serve")
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	// Now and then the copies start so far apart that the descriptors suffice.
	Expect(session.Wait(hangLimit).ExitCode()).To(BeElementOf(0, 2))
	Expect(string(session.Out.Contents()) + string(session.Err.Contents())).
		To(And(MatchRegexp("too many open files|Passed"), Not(MatchRegexp("BLOCKED|\\[fail "))))
})
