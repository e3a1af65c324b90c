package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/mcp-conform/mcp-conform/reports"
)

// results runs `server` and returns its outcome, with the results of its report.
func results(arguments ...[]string) (finished, []reports.Result) {
	GinkgoHelper()
	path := scratch("r.json")
	outcome := run(slices.Concat(append([][]string{{"server", "--json", path}}, arguments...)...)...)
	return outcome, readReport(path).Targets[0].Results
}

func flags(all ...string) []string { return all }

func haveResult(verdict reports.Verdict, observed string) OmegaMatcher {
	return And(HaveField("Verdict", verdict), HaveField("Observed", ContainSubstring(observed)))
}

var _ = Describe("a default run on somebody's own server", slow, Ordered, ContinueOnFailure, func() {
	var requests, sessions string
	var first, second *gexec.Session
	BeforeAll(func() {
		requests, sessions = scratch("requests.json"), scratch("sessions.json")
		// Unbounded, each would take minutes. They run beside the other specs, and the last one judges them.
		first = start(append(flags("server", "--json", requests, "--run", "flood/requests"),
			notesCommand("delay=300ms")...)...)
		second = start(append(flags("server", "--json", sessions, "--run", "sessions/flood"),
			notesOverHTTP("slow-initialize=1s")...)...)
	})

	DescribeTable("leaves its state file whole", func(command func(habits string) []string, habits string) {
		state := written("state.json", `["a note"]`)
		outcome, _ := results(flags("--run", "ids/*,stdio/exits-after-session", "--revision", "2025-11-25",
			"--timeout", "1s",
			"--stop-timeout", "4s"), command("state="+state+","+habits))
		Expect(outcome.Status).To(BeNumerically("<", 2), outcome.Stderr)
		Expect(os.ReadFile(state)).To(BeEquivalentTo(`["a note"]`))
		Expect(state + ".raced").NotTo(BeAnExistingFile())
	},
		Entry("when it saves at the end of input", func(h string) []string { return notesCommand(h) }, "save-takes=1200ms"),
		Entry("when it saves on SIGTERM", notesOverHTTP, "save-takes=1200ms,saves-on-signal"),
		Entry("when a wrapper ends before it has saved", func(h string) []string {
			return []string{"http://127.0.0.1:{port}/mcp", "--", "sh", "-c", `"$@"; exit`, "sh", self, actAs, "notes",
				h + ",port={port}"}
		}, "save-takes=300ms,saves-on-signal"),
	)

	It("runs copies side by side only with --parallel", func() {
		state := written("state.json", "[]")
		results(flags("--run", "ids/*", "--parallel", "2"), notesCommand("state="+state))
		Expect(state + ".raced").To(BeAnExistingFile())
	})

	It("calls no real tool that has the name of a fixture", func() {
		called := scratch("called")
		_, all := results(flags("--run", "tasks/*", "--revision", "2026-07-28"), notesCommand("fixture-names="+called))
		Expect(called).NotTo(BeAnExistingFile())
		Expect(all).To(ContainElement(haveResult(reports.Skip, "greet, and takes that name for one only on a test server")))
	})

	It("sends no load through a command that names another host, until that is allowed", func() {
		plan := func(further ...string) string {
			return run(slices.Concat(flags("server", "--dry-run"), further,
				flags("--", "mcp-remote", "https://mcp.example.invalid/mcp"))...).Stdout
		}
		Expect(plan()).To(MatchRegexp(`skip +flood/requests .*--allow-load mcp.example.invalid`))
		Expect(plan("--allow-load", "mcp.example.invalid")).To(MatchRegexp(`run +flood/requests `))
		Expect(run("fuzz", "--", "mcp-remote", "https://mcp.example.invalid/mcp").Stderr).
			To(ContainSubstring("--allow-load"))
	})

	DescribeTable("ends a helper that has double-forked", func(habits string) {
		pids := GinkgoT().TempDir()
		results(flags("--run", "ids/string", "--stop-timeout", "1s"), notesCommand("daemon="+pids+habits))
		Expect(stillRunning(pids)).To(BeEmpty())
	},
		Entry("with its environment", ""),
		Entry("without it", ",bare"),
	)

	DescribeTable("stops a case in which the server takes too much of the machine", func(habit, budget, observed string) {
		_, all := results(flags("--run", "malformed/not-json,ids/string", budget, "--stop-timeout", "1s"),
			notesCommand(habit))
		Expect(all).To(ConsistOf(HaveField("Verdict", reports.Pass), haveResult(reports.Warn, observed)))
	},
		Entry("memory", "hoards", "--memory-budget=64MiB", "its memory grew by more than 64 MiB"),
		Entry("processes", "forks", "--process-budget=4", "more than 4 processes"),
	)

	It("still reports a hang if the server goes over its budget during the last probe", func() {
		_, all := results(flags("--run", "jsonrpc/unknown-method", "--memory-budget=64MiB", "--timeout", "2s",
			"--stop-timeout", "200ms"), notesCommand("hoards,after-unknown-method"))
		Expect(all).To(ConsistOf(And(haveResult(reports.Fail, "stopped serving"), haveResult(reports.Fail, "memory grew"))))
	})

	It("sizes its floods to a slow server", func() {
		Expect(first.Wait(hangLimit).ExitCode()).To(Equal(0))
		Expect(readReport(requests).Targets[0].Results).To(ConsistOf(haveResult(reports.Pass, "each was answered")))
		second.Wait(hangLimit)
		Expect(readReport(sessions).Targets[0].Results).To(ConsistOf(haveResult(reports.Skip, "could be opened in time")))
	})
})

var _ = Describe("a server of a config", slow, func() {
	environment := func(further ...string) string {
		seen, folder := scratch("environment"), GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(folder, ".env"), []byte("FROM_FILE=ab$CD9x\n"), 0o600)).To(Succeed())
		config := written("mcp.json", fmt.Sprintf(
			`{"servers": {"notes": {"command": %q, "args": [%q, "notes", %q], "env": {"OWN": "1"}, "envFile": %q}}}`,
			self, actAs, "environment="+seen, filepath.Join(folder, ".env")))
		GinkgoT().Setenv("UNRELATED", "mine")
		Expect(run(append(flags("server", "--run", "ids/string", "--config", config), further...)...).Status).To(Equal(0))
		text, err := os.ReadFile(seen)
		Expect(err).NotTo(HaveOccurred())
		return string(text)
	}

	It("gets a short list of variables and its own, as they are written", func() {
		Expect(environment()).To(And(ContainSubstring("\nPATH="), ContainSubstring("\nOWN=1\n"),
			ContainSubstring("\nFROM_FILE=ab$CD9x\n"),
			Not(ContainSubstring("UNRELATED"))))
	})

	It("takes turns with an entry that has the same command", func() {
		state := written("state.json", `["a note"]`)
		entry := configEntry{Command: self, Args: []string{actAs, "notes", "save-takes=300ms,state=" + state}}
		config := written("mcp.json", configEntries{"a": entry, "b": entry}.text())
		Expect(run("server", "--run", "ids/string", "--config", config).Status).To(Equal(0))
		Expect(state + ".raced").NotTo(BeAnExistingFile())
	})

	It("gets them all with --inherit-env", func() {
		Expect(environment("--inherit-env")).To(ContainSubstring("\nUNRELATED=mine\n"))
	})
})

var _ = DescribeTable("no output replaces an input or another output", func(arguments ...string) {
	folder := GinkgoT().TempDir()
	files := map[string]string{"mcp.json": `{"servers": {"a": {"command": "./server.sh", "envFile": "a.env"}}}`,
		"a.env":       "A=1",
		"limits.yaml": "json_max_depth: 64", "token": "abcdef", "server.sh": "exit", "known.yaml": "format: 1"}
	for name, content := range files {
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o700)).To(Succeed())
	}
	GinkgoT().Setenv("PATH", folder+":"+os.Getenv("PATH"))
	Expect(os.Symlink("mcp.json", filepath.Join(folder, "link"))).To(Succeed())
	Expect(os.Link(filepath.Join(folder, "limits.yaml"), filepath.Join(folder, "hard"))).To(Succeed())
	Expect(os.Symlink(".", filepath.Join(folder, "here"))).To(Succeed())
	command := exec.Command(binary, arguments...)
	command.Dir = folder
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	Expect(session.Wait(hangLimit).ExitCode()).To(Equal(2))
	Expect(string(session.Err.Contents())).To(ContainSubstring("both name"))
	for name, content := range files {
		Expect(os.ReadFile(filepath.Join(folder, name))).To(BeEquivalentTo(content))
	}
},
	Entry("the config", "server", "--config", "mcp.json", "--json", "mcp.json"),
	Entry("the config, by a link", "server", "--config", "mcp.json", "--html", "link"),
	Entry("an envFile", "server", "--config", "mcp.json", "--junit", "a.env"),
	Entry("a script of the config", "server", "--config", "mcp.json", "--junit", "server.sh"),
	Entry("the limits, by a hard link", "server", "--limits", "limits.yaml", "--sarif", "hard", "--", "true"),
	Entry("the baseline", "server", "--baseline", "known.yaml", "--write-baseline", "known.yaml", "--json",
		"here/known.yaml", "--", "true"),
	Entry("a secret's file", "server", "--header", "X-Key: @token", "--markdown", "token", "http://127.0.0.1:{port}/",
		"--", "true"),
	Entry("the server's script", "server", "--json", "server.sh", "--", "sh", "server.sh"),
	Entry("the server's program, on PATH", "server", "--cwd", "/", "--json", "server.sh", "--", "server.sh"),
	Entry("a driver's data", "client", "--json", "a.env", "--", "true", "--state=a.env"),
	Entry("an input to replay", "fuzz", "--replay", "token", "--json", "token", "--", "true"),
	Entry("a saved report", "report", "mcp.json", "--json", "link"),
	Entry("an output that is yet to be written", "server", "--json", "new", "--html", "here/new", "--", "true"),
)
