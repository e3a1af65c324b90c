package main_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/stdio"
	"github.com/mcp-conform/mcp-conform/reports"
)

// actAsShop is a server with real tools and no fixtures. It notes each start and each call in a journal,
// and its version shows its directory and the variable SETTING.
func actAsShop(journal string, tools []string) {
	note := func(line string) {
		file, _ := os.OpenFile(journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		_, _ = fmt.Fprintln(file, line)
		_ = file.Close()
	}
	note("start " + strings.Join(tools, " "))
	folder, _ := os.Getwd()
	srv := server.New(server.Options{Info: protocol.Implementation{Name: filepath.Base(folder),
		Version: "v" + os.Getenv("SETTING")}})
	for _, name := range tools {
		_ = srv.AddTool(server.Tool{Tool: protocol.Tool{Name: name, Description: "Not for tests."},
			Handler: func(context.Context, *server.Request, jsontext.Value) (protocol.ToolResult, error) {
				note("call " + name)
				return server.TextResult("done"), nil
			}})
	}
	_ = stdio.Serve(context.Background(), srv, os.Stdin, os.Stdout)
}

type configEntry struct {
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Cwd      string            `json:"cwd,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Disabled bool              `json:"disabled,omitzero"`
}

type configEntries map[string]configEntry

// text lists the servers by name.
func (entries configEntries) text() string {
	text, _ := json.Marshal(map[string]configEntries{"mcpServers": entries}, json.Deterministic(true))
	return string(text)
}

func acting(arguments ...string) configEntry {
	return configEntry{Command: self, Args: append([]string{actAs}, arguments...)}
}

var _ = Describe("mcp-conform server --config", func() {
	var journal, reportPath string
	BeforeEach(func() { journal, reportPath = written("journal", ""), scratch("report.json") })
	shop := func(tools ...string) configEntry { return acting(append([]string{"shop", journal}, tools...)...) }
	vet := func(entries configEntries, arguments ...string) finished {
		return run(slices.Concat([]string{"server", "--json", reportPath, "--config",
			written("mcp.json", entries.text())}, arguments)...)
	}
	noted := func() string {
		text, err := os.ReadFile(journal)
		Expect(err).NotTo(HaveOccurred())
		return string(text)
	}
	notTested := func(name, cause string) OmegaMatcher {
		return And(HaveField("Name", name), HaveField("Unreachable", ContainSubstring(cause)))
	}

	It("gives a matrix with totals and collisions, and calls no tool", func() {
		outcome := vet(configEntries{"books": shop("search", "buy"), "music": shop("search", "play", "delete")},
			"--run", "payload/*,tools/*,call/*,params/*")
		Expect(outcome.Status).To(Equal(0), outcome.Stdout)
		Expect(outcome.Stdout).To(And(MatchRegexp(`books +2 +\d+ +\d+ pass`), MatchRegexp(`music +3 +\d+ +\d+ pass`),
			MatchRegexp(`All servers together.*\n.*\n +tools +5 `),
			MatchRegexp(`collide.*\n +search +books, music\n1 name`)))
		Expect(noted()).To(And(ContainSubstring("start"), Not(ContainSubstring("call"))))
	})

	It("names each cause with its server as it is found", func() {
		outcome := vet(configEntries{"loud": acting("chatty", binary), "books": shop("search")},
			"--run", "stdio/stdout-hygiene")
		Expect(outcome.Stderr).To(And(ContainSubstring("loud: found high: Text on stdout"),
			Not(ContainSubstring("books: found"))))
	})

	It("calls a tool of the one server that is named", func() {
		entries := configEntries{"books": shop("search", "buy"), "music": shop("search")}
		expectRefusal(vet(entries, "--call", "search"), "the one server")
		Expect(vet(entries, "books", "--call", "search", "--run", "payload/result-tokens").Status).To(Equal(0))
		Expect(strings.Split(strings.TrimSpace(noted()), "\n")).
			To(And(ContainElement("call search"), HaveEach(BeElementOf("start search buy", "call search"))))
	})

	It("explains each server that cannot start, and tests the others", func() {
		closed := httptest.NewServer(nil)
		closed.Close()
		outcome := vet(configEntries{"a": {Command: "no-such-command-anywhere"},
			"b": {Command: self, Args: []string{"${UNSET_ANYWHERE}"}},
			"c": acting("exiting"), "d": {URL: closed.URL}, "e": {Command: self, Cwd: "no/such/folder"},
			"f": shop("search")}, "--run", "ids/string")
		Expect(outcome.Status).To(Equal(2))
		Expect(readReport(reportPath).Targets).To(HaveExactElements(notTested("a", "not found"),
			notTested("b", "set the environment variable UNSET_ANYWHERE"),
			notTested("c", "missing setting"), notTested("d", "refused"), notTested("e", "no such directory"),
			HaveField("Results", HaveEach(HaveField("Verdict", reports.Pass)))))
	})

	It("gives up on a server that never answers", func() {
		vet(configEntries{"mute": acting("mute")}, "--startup-timeout", "300ms")
		Expect(readReport(reportPath).Targets).To(HaveExactElements(notTested("mute", "did not answer within 300ms")))
	})

	It("tests servers side by side, and reports them all on an interrupt", func() {
		config := written("mcp.json", configEntries{"a-mute": acting("mute"), "b-shop": shop("search")}.text())
		session := start("server", "--config", config, "--json", reportPath, "--run", "ids/string",
			"--startup-timeout", "1h")
		Eventually(session.Err, hangLimit).Should(gbytes.Say("servers 1/2  b-shop"))
		Expect(session.Interrupt().Wait(hangLimit).ExitCode()).To(Equal(2))
		Expect(readReport(reportPath).Targets).
			To(HaveExactElements(notTested("a-mute", "interrupted"), HaveField("Results", Not(BeEmpty()))))
	})

	It("runs no more at once than --parallel says", func() {
		Expect(vet(configEntries{"a": shop("a"), "b": shop("b"), "c": shop("c")}, "--run", "ids/string", "--parallel",
			"1").Status).To(Equal(0))
		Expect(slices.Compact(strings.Split(noted(), "\n"))).To(Equal([]string{"start a", "start b", "start c", ""}))
	})

	It("shows the reference beside each server", func() {
		vet(configEntries{"a": shop(), "b": shop("search"), "c": shop("search")}, "--run",
			"jsonrpc/unknown-method,payload/tool-count", "--parallel", "1")
		for _, tested := range readReport(reportPath).Targets[1:] {
			Expect(tested.Results).To(HaveExactElements(HaveField("Reference", ContainSubstring("-32601")),
				HaveField("Reference", ContainSubstring("-32601")),
				And(HaveField("Observed", "1 tool"), HaveField("Reference", MatchRegexp(`^\d\d+ tools`)))))
		}
	})

	It("passes on env and cwd, and masks a secret in every server's output", func() {
		GinkgoT().Setenv("SETTING", "hunter2hunter2")
		own, other := shop(), shop()
		own.Env, own.Cwd = map[string]string{"SETTING": "2", "PLAIN": "${SETTING}"}, filepath.Dir(journal)
		vet(configEntries{"own": own, "sibling": other}, "--run", "ids/string", "--inherit-env")
		Expect(readReport(reportPath).Targets).To(HaveExactElements(
			HaveField("Implementation", filepath.Base(own.Cwd)+" v2"), HaveField("Implementation", HaveSuffix(" v***"))))
	})

	It("keeps the name of a server that is also a value in its env, in a line that reruns it alone", func() {
		named := shop("query")
		named.Env = map[string]string{"PGUSER": "postgres"}
		vet(configEntries{"postgres": named, "queue": {Command: "no-such-command-anywhere"}}, "--run", "ids/string")
		tested := readReport(reportPath).Targets[0]
		Expect(tested.Name).To(Equal("postgres"))
		again := run(strings.Fields(strings.ReplaceAll(tested.Results[0].Reproduce, "'", ""))[1:]...)
		Expect(again).To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("Target postgres"))))
	})

	It("starts a disabled server only by name", func() {
		off := shop("off")
		off.Disabled = true
		entries := configEntries{"off": off, "on": shop("on")}
		Expect(vet(entries, "--run", "ids/string").Stderr).To(ContainSubstring("off is disabled"))
		Expect(noted()).NotTo(ContainSubstring("off"))
		vet(entries, "--run", "ids/string", "off")
		Expect(noted()).To(ContainSubstring("off"))
	})

	It("plans without launching, and sends load only to a server that --allow-load names", func() {
		plan := vet(configEntries{"a": shop(), "b": shop(), "c": {URL: "http://127.0.0.1:1/mcp"}}, "--dry-run", "--run",
			"flood/requests", "--allow-load", "b").Stdout
		Expect(plan).To(And(MatchRegexp(`Server a\nskip .*--allow-load`), MatchRegexp(`Server b\nrun `),
			MatchRegexp(`Server c\nskip .*--allow-load`)))
		Expect(noted()).To(BeEmpty())
	})

	It("leaves out a server for whose transport no case is selected", func() {
		outcome := vet(configEntries{"local": shop(), "remote": {URL: "http://127.0.0.1:1/mcp"}}, "--run",
			"stdio/stdout-hygiene")
		Expect(outcome).To(And(HaveField("Status", 0), HaveField("Stderr", ContainSubstring("remote is left out"))))
	})

	It("holds servers against the user's table of hosts, alone and together", func() {
		outcome := vet(configEntries{"a": shop("a", "b"), "b": shop("c", "d", "e")}, "--run", "payload/tool-count",
			"--hosts", written("hosts.yaml", "Ours: {tools: 2}"), "--verbose")
		Expect(outcome.Stdout).To(And(MatchRegexp(`tools +2 +within 2 \(Ours\)`),
			ContainSubstring("3 tools, which is over 2 (Ours)"), MatchRegexp(`tools +5 +over 2 \(Ours\)`)))
	})

	It("shows a name as text", func() {
		outcome := vet(configEntries{"\x1b[2J<b>": shop(), "\x1b[31m": {Command: "x", Disabled: true}}, "--run",
			"ids/string")
		Expect(outcome.Stdout + outcome.Stderr).To(And(ContainSubstring("<b>"), Not(ContainSubstring("\x1b"))))
	})

	DescribeTable("refuses, before it starts anything,",
		func(cause string, arguments ...string) {
			expectRefusal(vet(configEntries{"books": shop()}, arguments...), cause)
			Expect(noted()).To(BeEmpty())
		},
		Entry("an unknown name", `no server "boks"; it lists books`, "boks"),
		Entry("an unknown name for load", `no server "localhost"`, "--allow-load", "localhost"),
		Entry("a header for all servers", "--header is for one server", "--header", "A: b"),
		Entry("a login for all servers", "--login is for one server", "--login"),
		Entry("a missing file", "config absent.json", "--config", "absent.json"),
		Entry("a missing hosts file", "absent.yaml", "--hosts", "absent.yaml"),
	)
})
