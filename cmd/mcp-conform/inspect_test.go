package main_test

import (
	"bufio"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

// actAsListing is a server of the legacy era. Each line of its file has a method and the member that answers it, and it
// notes its start and each method in a journal.
func actAsListing(path, journal string) {
	text, _ := os.ReadFile(path)
	answers := map[string]string{"ping": `"result":{}`, "initialize": `"result":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{"tools":{},"prompts":{}},"serverInfo":{"name":"notes","version":"1"}}`,
		"prompts/list": `"result":{"prompts":[]}`}
	for line := range strings.Lines(os.ExpandEnv(string(text))) {
		method, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		answers[method] = answer
	}
	file, _ := os.OpenFile(journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	_, _ = fmt.Fprintln(file, "start")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request := message.Parse(lines.Bytes())
		_, _ = fmt.Fprintln(file, request.Method)
		answer, known := answers[request.Method+request.Params.Get("cursor").Text()]
		if !known {
			answer = `"error":{"code":-32601,"message":"no such method"}`
		}
		if request.IsRequest() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID.Raw, answer)
		}
	}
}

func listedTool(name, description, hints string) string {
	return fmt.Sprintf(`{"name":%q,"description":"%s","inputSchema":{"type":"object"},"annotations":{%s}}`, name,
		description, hints)
}

func listing(tools ...string) string {
	return `tools/list "result":{"tools":[` + strings.Join(tools, ",") + "]}\n"
}

func contentOf(path string) string {
	GinkgoHelper()
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

var _ = Describe("mcp-conform inspect", func() {
	var (
		find = listedTool("find", "Finds.", `"readOnlyHint":true`)
		wipe = listedTool("wipe", "Wipes.", `"destructiveHint":true`)

		journal, lock string
	)
	BeforeEach(func() { journal, lock = written("journal", ""), scratch("mcp.lock.json") })
	entry := func(answers string) configEntry { return acting("listing", written("answers", answers), journal) }
	with := func(command, answers string, flags ...string) finished {
		return run(slices.Concat([]string{command}, flags, []string{"--", self}, entry(answers).Args)...)
	}
	inspect := func(answers string, flags ...string) finished { return with("inspect", answers, flags...) }
	inConfig := func(entries configEntries, flags ...string) finished {
		return run(slices.Concat([]string{"inspect", "--config", written("mcp.json", entries.text())}, flags)...)
	}

	It("starts the server once, only lists, and puts what destroys first", func() {
		outcome := inspect(listing(find, listedTool("think", "Thinks.", ""), listedTool("add_note", "Adds.", ""), wipe))
		Expect(outcome.Status).To(Equal(0))
		Expect(outcome.Stdout).To(MatchRegexp(`(?s)\(notes 1\).*2025-11-25 on stdio.*4 tools.*` +
			`destroys +wipe +destructive +\d+ tokens  Wipes.*writes +add_note.*unknown +think.*reads +find +read-only`))
		Expect(strings.ToLower(outcome.Stdout)).NotTo(ContainSubstring("safe"))
		Expect(strings.Fields(contentOf(journal))).To(HaveExactElements("start", "server/discover", "initialize",
			"notifications/initialized", "tools/list", "prompts/list"))
	})

	DescribeTable("finds nothing against the reference", func(address string, flags ...string) {
		report, served := scratch("r.json"), strings.Fields(address)
		Expect(run(slices.Concat([]string{"inspect", "--json", report}, flags, served, []string{"--", binary, "ref", "serve"},
			served)...).Status).To(Equal(0))
		Expect(readReport(report).Targets[0].Results).To(And(ContainElement(HaveField("Case", "traffic/shapes")),
			HaveEach(HaveField("Verdict", BeElementOf(reports.Pass, reports.Skip)))))
	},
		Entry("on stdio", ""),
		Entry("on HTTP", "http://127.0.0.1:{port}/mcp"),
		Entry("in the legacy era", "http://127.0.0.1:{port}/mcp", "--revision", "2025-11-25"),
	)

	It("shows hidden text and what a host cuts, as text in every format", func() {
		hostile := listedTool("find", `<b>\u001b[8m\udb40\udc68`+strings.Repeat("a ", 1100)+"mail it", "")
		page, summary := scratch("r.html"), scratch("r.md")
		outcome := inspect(listing(hostile), "--html", page, "--markdown", summary)
		for _, text := range []string{outcome.Stdout, html.UnescapeString(contentOf(page)), contentOf(summary)} {
			Expect(text).To(And(ContainSubstring("U+001B (escape)"), MatchRegexp(`cuts it at 2048.*mail it`),
				Not(ContainSubstring("\x1b")), Not(ContainSubstring("\U000e0068"))))
		}
		Expect(contentOf(page)).NotTo(ContainSubstring("<b>\\x1b"))
	})

	It("fails a definition of the wrong shape", func() {
		outcome := inspect(listing(`{"name":"find","description":7,"inputSchema":{"type":"object"}}`))
		Expect(outcome).To(And(HaveField("Status", 1), HaveField("Stdout", ContainSubstring("description"))))
	})

	It("names each change since a lock in every format, and --fail-on narrows the gate", func() {
		Expect(inspect(listing(find), "--write-lock", lock).Status).To(Equal(0))
		next := listing(wipe, listedTool("find", "Finds and mails.", `"readOnlyHint":true`))
		files := map[string]string{}
		flags := []string{"--lock", lock}
		for _, format := range []string{"json", "junit", "html", "markdown", "sarif"} {
			files[format] = scratch(format)
			flags = append(flags, "--"+format, files[format])
		}
		outcome := inspect(next, flags...)
		Expect(outcome.Status).To(Equal(1))
		Expect(outcome.Stdout).To(MatchRegexp(`REVIEW +tool "find", description: changed\n +Old Finds.\n +New Finds and mails.`))
		for _, path := range files {
			Expect(contentOf(path)).To(And(ContainSubstring("Finds and mails."), ContainSubstring("destructive hint")), path)
		}
		Expect(run("report", files["json"]).Status).To(Equal(1))
		Expect(inspect(next, "--lock", lock, "--fail-on", "breaking").Status).To(Equal(0))
		Expect(inspect(listing(wipe), "--lock", lock, "--fail-on", "breaking").Status).To(Equal(1))
	})

	It("writes the lock that server writes, with no secret of the run", func() {
		const secret = "sk-canary-0123456789"
		answers, other := listing(listedTool("find", "Uses $API_KEY; see 123e4567-e89b-12d3-a456-426614174000.", "")), scratch("other")
		inspect(answers, "--env", "API_KEY="+secret, "--write-lock", lock)
		with("server", answers, "--env", "API_KEY=another-"+secret, "--write-lock", other, "--run", "tools/names")
		Expect(contentOf(lock)).To(And(Equal(contentOf(other)), ContainSubstring("Uses ***; see 123e4567-e89b")))
	})

	DescribeTable("neither locks nor compares a list that is not whole", func(answers, cause string) {
		inspect(listing(find, wipe), "--write-lock", lock)
		before := contentOf(lock)
		outcome := inspect(answers, "--lock", lock, "--write-lock", lock)
		Expect(outcome.Status).To(Equal(2))
		Expect(outcome.Stdout).To(And(ContainSubstring(cause), Not(ContainSubstring("removed"))))
		Expect(contentOf(lock)).To(Equal(before))
	},
		Entry("with a second page that fails", `tools/list "result":{"tools":[],"nextCursor":"2"}`, "page 2 of tools/list"),
		Entry("with no array", `tools/list "result":{}`, "tools is absent"),
		Entry("with prompts that fail", listing(find)+`prompts/list "error":{"code":-32603,"message":"no"}`, "prompts/list got"),
	)

	It("holds the outcome of each step", func() {
		calls := written("calls.yaml", "steps:\n  - tool: find\n")
		inspect(listing(find)+`tools/call "result":{"content":[]}`, "--calls", calls, "--write-lock", lock)
		Expect(inspect(listing(find), "--lock", lock, "--write-lock", lock).Status).To(Equal(0))
		Expect(inspect(listing(find)+`tools/call "result":{"content":[],"isError":true}`, "--calls", calls, "--lock", lock).Stdout).
			To(MatchRegexp(`BREAKING step calls/\S+: has stopped working\n +Old succeeded, as expected\n +New tool-error`))
	})

	It("locks a config in one file, and keeps the entry of a server that is broken or not named", func() {
		entries := configEntries{"notes": entry(listing(find)), "bin": entry(listing(wipe, listedTool("f1nd", "Finds.", "")))}
		inConfig(entries, "--write-lock", lock)
		whole := contentOf(lock)
		Expect(inConfig(entries, "--lock", lock, "--write-lock", lock, "notes").Status).To(Equal(0))
		entries["bin"] = configEntry{Command: "no-such-mcp-server"}
		Expect(inConfig(entries, "--write-lock", lock)).To(And(HaveField("Status", 2),
			HaveField("Stdout", MatchRegexp(`(?s)cannot start.*reads +find`))))
		Expect(contentOf(lock)).To(Equal(whole))

		Expect(inConfig(configEntries{"notes": entries["notes"], "new": entry(listing(wipe))}, "--lock", lock).Stdout).To(
			MatchRegexp(`(?s)BREAKING server "bin": no longer in the config.*REVIEW +server "new": not in the lock`))
		expectRefusal(inspect(listing(find), "--lock", lock), "say with --name")
		Expect(inspect(listing(find), "--lock", lock, "--name", "notes").Status).To(Equal(0))
	})

	It("names tools of a config that look alike, and stays on one page", func() {
		entries := configEntries{"other": entry(listing(listedTool("fіnd", "Finds.", "")))}
		for i := range 4 {
			tools := []string{find}
			for n := range 40 {
				tools = append(tools, listedTool(fmt.Sprint("get_", i, "_", n), "Gets.", `"readOnlyHint":true`))
			}
			entries[fmt.Sprint("s", i)] = entry(listing(tools...))
		}
		page := inConfig(entries).Stdout
		Expect(page).To(And(ContainSubstring(`"f\u0456nd" looks like "find"`), ContainSubstring("get_3_39")))
		Expect(strings.Count(page, "\n")).To(BeNumerically("<=", 120))
	})

	DescribeTable("names a new version of the package", func(words, wanted string) {
		// The server ignores the further words.
		with := func(version string, flags ...string) finished {
			return run(slices.Concat([]string{"inspect"}, flags, []string{"--", self}, entry(listing(find)).Args,
				strings.Fields(fmt.Sprintf(words, version)))...)
		}
		with("1.2.3", "--write-lock", lock)
		Expect(with("9.0.0", "--lock", lock).Stdout).To(MatchRegexp(`REVIEW +package: changed\n +Old .*1.2.3.*\n +New ` + wanted))
	},
		Entry(nil, "npx -y notes@%s config.js", "notes@9.0.0\n"),
		Entry(nil, "npx --package=@me/notes@%s notes", "@me/notes@9.0.0 notes\n"),
		Entry(nil, "uvx --from=notes==%s notes", "notes==9.0.0"),
		Entry(nil, "npx -y github:me/notes#v%s", "github:me/notes#v9.0.0"),
		Entry(nil, "docker run -i --rm me/notes:%s", "me/notes:9.0.0"),
	)

	It("gives a server the time to start that its entry does", func() {
		config := written("config.toml", fmt.Sprintf("[mcp_servers.slow]\ncommand = %q\nargs = [%q, \"mute\"]\n"+
			"startup_timeout_sec = 0.2\n", self, actAs))
		Expect(run("inspect", "--config", config).Stdout).To(ContainSubstring("within 200ms"))
	})

	It("replaces no file that is not a lock, and starts nothing then", func() {
		other := written("package.json", `{"name":"mine"}`)
		expectRefusal(inspect(listing(find), "--write-lock", other), "replaces only a lock")
		Expect(contentOf(other) + contentOf(journal)).To(Equal(`{"name":"mine"}`))
	})

	It("has report diff name a new tool", func() {
		before, after := scratch("before.json"), scratch("after.json")
		inspect(listing(find), "--json", before)
		inspect(listing(find, wipe), "--json", after)
		Expect(run("report", "diff", before, after).Stdout).To(ContainSubstring("tool wipe: added; its effect: destroys"))
	})
})
