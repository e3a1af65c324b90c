package main_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

// actAsDefacedServer is the reference with hostile text of a megabyte in its own name and that of a tool,
// and in a line of stdout that is not UTF-8.
func actAsDefacedServer(binary string) {
	text := `<img src=x>\u001b[2J\u0000` + strings.Repeat("a", 1<<20)
	deface := strings.NewReplacer("mcp-conform-reference", text, "test_simple_text", text)
	fmt.Println("\x1b[2J\x00\xff" + text)
	server := exec.Command(binary, "ref", "serve")
	server.Stdin = os.Stdin
	output, _ := server.StdoutPipe()
	_ = server.Start()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		fmt.Println(deface.Replace(lines.Text()))
	}
}

func savedReport(verdict string) string {
	return written("r.json",
		`{"format": 1, "targets": [{"name": "a", "results": [{"case": "ids/string", "kind": "conformance", "verdict": "`+verdict+`"}]}]}`)
}

// everyFormat returns the flags that write each format into the folder.
func everyFormat(folder string) (flags []string) {
	for _, format := range []string{"json", "junit", "html", "markdown", "sarif"} {
		flags = append(flags, "--"+format, filepath.Join(folder, format))
	}
	return flags
}

func filesIn(folder string) map[string]string {
	GinkgoHelper()
	entries, err := os.ReadDir(folder)
	Expect(err).NotTo(HaveOccurred())
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		Expect(err).NotTo(HaveOccurred())
		files[entry.Name()] = string(data)
	}
	return files
}

// judged leaves out what depends on the clock, the machine or the cases that used a process before.
func judged(path string) reports.Target {
	target := readReport(path).Targets[0]
	target.PeakMemoryBytes = 0
	for i := range target.Results {
		result := &target.Results[i]
		result.DurationMs, result.PeakMemoryBytes, result.Transcript, result.ReferenceTranscript = 0, 0, nil, nil
		result.Sent = regexp.MustCompile(`"id":\d+`).ReplaceAllString(result.Sent, "")
	}
	return target
}

var _ = Describe("--shard", slow, func() {
	It("gives, once merged, the results and the exit status of one run", func() {
		folder := GinkgoT().TempDir()
		test := func(name string, flags ...string) int {
			return run(slices.Concat([]string{"server", "--json", filepath.Join(folder, name), "--parallel", "2",
				"--run", "stdio/stdout-hygiene,traffic/*,ids/*,lifecycle/*,limits/json_max_depth/*"}, flags,
				[]string{"--", self, actAs, "chatty", binary})...).Status
		}
		Expect(test("whole")).To(Equal(1))
		whole := judged(filepath.Join(folder, "whole"))
		Expect(whole.Limits).NotTo(BeEmpty())
		for _, index := range []string{"1", "2", "3"} {
			test("shard-"+index, "--shard", index+"/3")
			Expect(len(judged(filepath.Join(folder, "shard-"+index)).Results)).To(BeNumerically("<", len(whole.Results)))
		}
		Expect(run("report", filepath.Join(folder, "shard-*"), "--json",
			filepath.Join(folder, "merged")).Status).To(Equal(1))
		Expect(judged(filepath.Join(folder, "merged"))).To(BeComparableTo(whole))
		expectRefusal(run("report", filepath.Join(folder, "shard-[13]")), "shard 2/3 is missing")
	})

	It("deals out every case of the plan", func() {
		planned := func(flags ...string) []string {
			plan := run(slices.Concat([]string{"server", "--dry-run"}, flags,
				[]string{"http://127.0.0.1:{port}/mcp", "--", "x"})...).Stdout
			return slices.Compact(slices.Sorted(
				slices.Values(regexp.MustCompile(`(?m)^ *(run|skip) +\S+`).FindAllString(plan, -1))))
		}
		whole, dealt := planned(),
			slices.Concat(planned("--shard", "1/3"), planned("--shard", "2/3"), planned("--shard", "3/3"))
		Expect(len(dealt)).To(BeNumerically("<", len(whole)*11/10))
		Expect(slices.Compact(slices.Sorted(slices.Values(dealt)))).To(Equal(whole))
	})

	It("is refused when malformed or empty", func() {
		for _, value := range []string{"0/2", "3/2", "1", "a/b", "1/257"} {
			expectRefusal(run("server", "--shard", value, "--", "x"), "want I/N")
		}
		expectRefusal(run("server", "--shard", "2/2", "--run", "ids/string", "--", "x"), "use fewer shards")
	})
})

var _ = Describe("mcp-conform report", func() {
	It("gives from a saved report what the run gave, with a hostile target's text inert and bounded", func() {
		direct, converted := GinkgoT().TempDir(), GinkgoT().TempDir()
		ran := run(slices.Concat([]string{"server", "--run", "stdio/stdout-hygiene,payload/tool-*"},
			everyFormat(direct), []string{"--", self, actAs, "defaced", binary})...)
		Expect(ran.Status).To(Equal(1))
		Expect(run(append([]string{"report", filepath.Join(direct, "json")}, everyFormat(converted)...)...)).
			To(And(HaveField("Status", 1), HaveField("Stdout", ran.Stdout)))
		defaced := readReport(filepath.Join(direct, "json")).Targets[0]
		Expect(defaced.Implementation).To(HavePrefix("<img"))
		Expect(defaced.Results).
			To(ContainElement(HaveField("Tools", ContainElement(HaveField("Name", HavePrefix("<img"))))))
		files := filesIn(direct)
		Expect(filesIn(converted)).To(Equal(files))
		files["terminal"] = ran.Stdout
		for format, text := range files {
			Expect(text).To(And(ContainSubstring("[2J"), Satisfy(utf8.ValidString), Not(MatchRegexp(`[^\n\PC]`))), format)
			Expect(len(text)).To(BeNumerically("<", 200<<10), format)
		}
		Expect(files["html"]).To(And(ContainSubstring("&lt;img"), Not(ContainSubstring("<img"))))
	})

	It("shows the end of stderr, without secrets, where the target exited", func() {
		const secret = "hunter2-hunter2"
		path := scratch("r.json")
		run("server", "--run", "jsonrpc/unknown-method", "--json", path, "--env", "API_SECRET="+secret, "--", self,
			actAs, "dying", binary)
		Expect(run("report", path).Stdout).To(MatchRegexp(`Stderr +\| panic: no handler\n +\| +with key `))
		Expect(os.ReadFile(path)).NotTo(ContainSubstring(secret))
	})

	It("applies a baseline", func() {
		baseline := written("known.yaml", "format: 1\nknown:\n  - {case: ids/string, reason: tracked}\n")
		Expect(run("report", savedReport("fail"), "--baseline", baseline).Status).To(Equal(0))
		Expect(run("report", savedReport("pass"), "--baseline", baseline)).
			To(And(HaveField("Status", 1), HaveField("Stdout", ContainSubstring("STALE"))))
	})

	It("exits as the run did, where that judged nothing or was strict", func() {
		Expect(run("report", savedReport("skip"))).
			To(And(HaveField("Status", 2), HaveField("Stdout", ContainSubstring("Nothing was judged"))))
		strict := written("r.json",
			`{"format": 1, "strict": true, "targets": [{"results": [{"kind": "budget", "verdict": "warn"}]}]}`)
		Expect(run("report", strict).Status).To(Equal(1))
	})

	It("exits 1 from a diff only on a new failure or a lost pass", func() {
		Expect(run("report", "diff", savedReport("pass"), savedReport("skip"))).
			To(And(HaveField("Status", 1), HaveField("Stdout", ContainSubstring("1 lost"))))
		Expect(run("report", "diff", savedReport("pass"), savedReport("fail"))).
			To(And(HaveField("Status", 1), HaveField("Stdout", ContainSubstring("1 new"))))
		Expect(run("report", "diff", savedReport("fail"), savedReport("pass"))).
			To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("1 fixed"))))
	})

	DescribeTable("names a bad report and its fault, and leaves no earlier output standing",
		func(text string, size int, cause string) {
			bad, earlier := written("bad.json", text), written("r.html", "earlier")
			Expect(os.Truncate(bad, int64(max(size, len(text))))).To(Succeed())
			expectRefusal(run("report", savedReport("pass"), bad, "--html", earlier), bad+": "+cause)
			expectRefusal(run("report", "diff", bad, savedReport("pass")), bad+": "+cause)
			Expect(os.ReadFile(earlier)).To(ContainSubstring("not tested"))
		},
		Entry("cut off", "{\"format\": 1,\r\n\"targets\": [", 0, "line 2: not valid JSON"),
		Entry("a wrong type", `{"format": 1, "targets": [{"results": 5}]}`, 0,
			"line 1, at /targets/0/results: the value has the wrong type"),
		Entry("of a later release", `{"format": 2}`, 0, "it has format 2"),
		Entry("of too many targets", `{"format": 1, "targets": [{}`+strings.Repeat(",{}", 2000)+"]}", 0,
			"it has more than 2,000 items"),
		Entry("too large", "", 128<<20+1, "it is larger than 128 MiB"),
	)

	It("writes nothing over the report that it reads", func() {
		path := savedReport("pass")
		expectRefusal(run("report", path, "--html", path), "a saved report and --html both name "+path)
		expectRefusal(run("report", path, "--json", path), "a saved report and --json both name "+path)
	})

	It("keeps each earlier report that it cannot write in full, and writes the others", func() {
		if runtime.GOOS == "windows" {
			Skip("Windows has no limit on the size of a process's files")
		}
		folder := GinkgoT().TempDir()
		run(append([]string{"report", savedReport("pass")}, everyFormat(folder)...)...)
		earlier := filesIn(folder)
		// Only the page is longer than 8 blocks, be they of 512 or 1,024 bytes.
		limited := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -f 8; exec "$@"`, "sh", binary, "report",
			savedReport("fail")}, everyFormat(folder))...)
		output, _ := limited.CombinedOutput()
		Expect(limited.ProcessState.ExitCode()).To(Equal(2))
		Expect(output).To(And(ContainSubstring("Failed: 1 fail"),
			ContainSubstring(`cannot write %q: file too large`, filepath.Join(folder, "html"))))
		Expect(filesIn(folder)).To(And(HaveLen(len(earlier)), HaveKeyWithValue("html", earlier["html"]),
			HaveKeyWithValue("sarif", ContainSubstring("ids/string"))))
	})
})
