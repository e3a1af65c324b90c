package main_test

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func textIn(path string) string {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

var _ = Describe("mcp-conform server --calls", func() {
	const (
		created = `create_draft {"text":"Buy milk"}`
		deleted = `delete_draft {"id":` + draftID + `}`
	)
	var journal, report, example string
	BeforeEach(func() {
		journal, report = written("journal", ""), scratch("report.json")
		example = regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindStringSubmatch(textIn("../../docs/calls.md"))[1]
	})
	command := func(file string, flags ...string) []string {
		return slices.Concat([]string{"server", "--json", report, "--calls", written("calls.yaml", file)}, flags,
			[]string{"--", self, actAs, "drafts", journal})
	}
	// around puts steps between the making of a draft and its clean-up.
	around := func(steps ...string) string {
		return "steps:\n- {name: create, tool: create_draft, arguments: {text: Buy milk}, capture: {id: draft.id}}\n- " +
			strings.Join(steps, "\n- ") + "\ncleanup:\n- {name: delete, tool: delete_draft, arguments: {id: '{{id}}'}}"
	}
	// seen returns the distinct processes and sessions in the journal, and what they got.
	seen := func() (places, requests []string) {
		for line := range strings.Lines(textIn(journal)) {
			place, request, _ := strings.Cut(strings.TrimSpace(line), " ")
			places, requests = append(places, place), append(requests, request)
		}
		return slices.Compact(places), requests
	}
	requests := func() []string {
		_, all := seen()
		return all
	}
	outcomes := func() (lines []string) {
		for _, result := range readReport(report).Targets[0].Results {
			lines = append(lines, fmt.Sprintf("%s %s", result.Verdict, strings.TrimPrefix(result.Case, "calls/")))
		}
		return lines
	}
	const steps = "--run=calls/*"
	exampleRequests := []string{created, "read draft://" + draftID, `get_draft {"id":0}`, deleted}
	exampleOutcomes := []string{"pass create", "pass read-it-back", "pass no-such-draft", "pass delete_draft"}

	It("runs the example of the docs, with a JUnit test for each step", func() {
		junit := scratch("junit.xml")
		Expect(run(command(example, steps, "--junit", junit)...).Status).To(Equal(0))
		Expect(outcomes()).To(Equal(exampleOutcomes))
		Expect(requests()).To(Equal(exampleRequests))
		Expect(textIn(junit)).To(MatchRegexp(`(?s)tests="4".*calls/create.*calls/read-it-back.*calls/delete_draft`))
	})

	It("keeps to one session over HTTP, and ends it", func() {
		Expect(run(append(command(example, steps, "http://127.0.0.1:{port}/mcp"), "{port}")...).Status).To(Equal(0))
		places, all := seen()
		Expect(places).To(HaveLen(1))
		Expect(all).To(Equal(append(exampleRequests, "end")))
	})

	It("stops with a session that is lost, and cleans up in a new one", func() {
		run(append(command(around("tool: leave", "tool: get_draft"), steps, "http://127.0.0.1:{port}/mcp"), "{port}")...)
		Expect(outcomes()).To(Equal([]string{"pass create", "pass leave", "blocked get_draft", "pass delete"}))
		Expect(requests()).To(ContainElement(deleted))
	})

	It("reads the file as Windows saves it", func() {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
			String(strings.ReplaceAll(strings.ReplaceAll(example, "tool:", "Tool:"), "\n", " # é\r\n"))
		Expect(err).NotTo(HaveOccurred())
		Expect(run(command(saved, steps)...).Status).To(Equal(0))
		Expect(requests()).To(Equal(exampleRequests))
	})

	It("refuses a bad or large file before it sends anything", func() {
		expectRefusal(run(command(around("{tool: crash, expct: refused}"))...), "calls.yaml:3:17: ", `"expect"?`)
		expectRefusal(run(command(strings.Repeat("#", 1<<20+1))...), "larger than 1.0 MiB")
		Expect(requests()).To(BeEmpty())
	})

	It("runs the steps at each revision that is named", func() {
		Expect(run(command(example, steps, "--revision=2025-06-18,2025-11-25")...).Status).To(Equal(0))
		Expect(requests()).To(Equal(slices.Concat(exampleRequests, exampleRequests)))
	})

	It("does not repeat a step that crashes the server, and cleans up on a new process", func() {
		Expect(run(command(around("tool: crash", "tool: get_draft"), steps)...).Status).To(Equal(1))
		Expect(outcomes()).To(Equal([]string{"pass create", "fail crash", "blocked get_draft", "pass delete"}))
		places, all := seen()
		Expect(all).To(Equal([]string{created, "crash {}", deleted}))
		Expect(places).To(HaveLen(2))
	})

	It("does not repeat a step whose error speaks of a rate limit", func() {
		run(command(around("tool: busy", "tool: get_draft"), steps)...)
		Expect(outcomes()).To(Equal([]string{"pass create", "blocked busy", "blocked get_draft", "pass delete"}))
		Expect(requests()).To(Equal([]string{created, "busy {}", deleted}))
	})

	It("cleans up after a step that gets no answer", slow, func() {
		run(command(around("{tool: stall, expect: refused}", "tool: get_draft"), steps, "--timeout=2s")...)
		Expect(outcomes()).To(Equal([]string{"pass create", "fail stall", "blocked get_draft", "pass delete"}))
		Expect(requests()).To(Equal([]string{created, "stall {}", deleted}))
	})

	It("cleans up on Ctrl-C", slow, func() {
		if runtime.GOOS == "windows" {
			Skip("Windows cannot send an interrupt")
		}
		session := start(command(around("tool: stall", "tool: get_draft"), steps, "--timeout=10m")...)
		Eventually(requests, hangLimit).Should(ContainElement("stall {}"))
		session.Interrupt().Wait(hangLimit)
		Expect(requests()).To(Equal([]string{created, "stall {}", deleted}))
		Expect(outcomes()).To(Equal([]string{"pass create", "pass delete"}))
	})

	It("sends no step with a value missing, nor one for a tool that is not listed", func() {
		run(command(around("{tool: get_drafts, expect: refused, capture: {v: v}}", "read: 'x:{{v}}'"), steps)...)
		Expect(requests()).To(Equal([]string{created, deleted}))
		results := verdictsIn(report)
		Expect(results["calls/get_drafts"].Observed).To(HaveSuffix(`no tool "get_drafts"; the nearest is "get_draft"`))
		Expect(results["calls/read"].Observed).To(Equal("not sent, since calls/get_drafts captured no value for {{v}}"))
	})

	It("shows the steps to the monitor, and allows no generated call", func() {
		run(command(around("tool: mumble"), "--run=calls/*,call/*,traffic/*", "--revision=2025-11-25")...)
		Expect(requests()).To(Equal([]string{created, "mumble {}", deleted}))
		Expect(readReport(report).Targets[0].Results).To(ContainElement(And(HaveField("Case", HavePrefix("traffic/")),
			HaveField("Sent", "the traffic of calls/mumble"))))
	})

	It("keeps arguments, captures, content and secrets out of its output", func() {
		GinkgoT().Setenv("PHRASE", "plum")
		outcome := run(command(around("{tool: get_draft, arguments: {id: 'n{{id}}', key: '${PHRASE}', own: quince}}",
			"{read: 'draft://{{id}}', expect: {contains: 'a ${PHRASE} {{id}}'}}"), steps, "--verbose")...)
		Expect(requests()).To(ContainElement(ContainSubstring(`"key":"plum"`)))
		Expect(outcomes()).To(Equal([]string{"pass create", "fail get_draft", "fail read", "pass delete"}))
		Expect(outcome.Stdout).To(ContainSubstring(`does not contain "a ${PHRASE} {{id}}"`))
		Expect(outcome.Stdout + outcome.Stderr + textIn(report)).NotTo(MatchRegexp(`\bn?` + draftID + `\b|milk|plum|quince`))
	})

	It("gives a selected step what it builds on, and keeps a skipped one out of the rerun line", func() {
		run(command(around("tool: crash", "{read: 'x:{{id}}'}", "tool: busy"), "--run=calls/read", "--skip=calls/crash")...)
		Expect(requests()).To(Equal([]string{created, "read x:" + draftID, deleted}))
		Expect(verdictsIn(report)["calls/read"].Reproduce).To(MatchRegexp(`--run calls/read .*--calls.*--skip calls/crash`))
	})

	It("accepts a step's failure from a baseline", func() {
		baseline, file := scratch("baseline.yaml"), around("tool: get_draft")
		Expect(run(command(file, steps, "--write-baseline", baseline)...).Status).To(Equal(1))
		Expect(run(command("# The steps move down.\n"+file, steps, "--baseline", baseline)...).Status).To(Equal(0))
	})

	It("runs the steps in one shard, and keeps their order in a merge", func() {
		parts := []string{scratch("1.json"), scratch("2.json")}
		for i, part := range parts {
			run(command(example, "--run=calls/*,jsonrpc/unknown-method", fmt.Sprintf("--shard=%d/2", i+1), "--json", part)...)
		}
		Expect(requests()).To(Equal(exampleRequests))
		Expect(run("report", "--json", report, parts[0], parts[1]).Status).To(Equal(0))
		Expect(outcomes()[1:]).To(Equal(exampleOutcomes))
	})

	It("lists, explains and plans the steps without sending them", func() {
		path := written("calls.yaml", example)
		Expect(run("list", "--calls", path, steps).Stdout).To(ContainSubstring("calls/no-such-draft"))
		Expect(run("explain", "--calls", path, "calls/no-such-draft").Stdout).To(ContainSubstring("a refusal"))
		Expect(run(command(example, "--dry-run")...).Stdout).To(ContainSubstring("clean-up: tools/call delete_draft"))
		Expect(requests()).To(BeEmpty())
	})

	It("takes one server of a config", func() {
		config := written("mcp.json", configEntries{"a": acting("drafts", journal), "b": acting("mute")}.text())
		arguments := []string{"server", "--calls", written("calls.yaml", example), steps, "--config", config}
		expectRefusal(run(arguments...), "--calls needs the name")
		Expect(run(append(arguments, "a")...).Status).To(Equal(0))
		Expect(requests()).To(Equal(exampleRequests))
	})
})
