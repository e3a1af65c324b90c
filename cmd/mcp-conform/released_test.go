package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// released returns a file as users of the release have it. These files are never edited.
func released(name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "testdata", "released", "bf329be", name))
	Expect(err).NotTo(HaveOccurred())
	return path
}

// leaves returns each value of a JSON file that holds no other, by its path.
func leaves(path string) map[string]string {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	var root any
	Expect(json.Unmarshal(data, &root)).To(Succeed())
	found := map[string]string{}
	var walk func(at string, value any)
	walk = func(at string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				walk(at+"/"+name, member)
			}
		case []any:
			found[at] = fmt.Sprint(len(value), " items")
			for i, item := range value {
				walk(fmt.Sprint(at, "/", i), item)
			}
		default:
			found[at] = fmt.Sprintf("%#v", value)
		}
	}
	walk("", root)
	return found
}

var _ = Describe("What users of a release have", func() {
	It("opens its report whole, and converts it to each format", func() {
		folder := GinkgoT().TempDir()
		Expect(run(append([]string{"report", released("report.json")}, everyFormat(folder)...)...)).
			To(And(HaveField("Status", 1), HaveField("Stdout", MatchRegexp(`HIGH .*malformed-members`))))
		files := filesIn(folder)
		Expect(files).To(And(HaveLen(5), HaveEach(ContainSubstring("traffic/shapes"))))
		delete(files, "sarif") // It leaves out what a baseline has accepted.
		Expect(files).To(HaveEach(ContainSubstring("the process exited with status 1")))
		again := leaves(filepath.Join(folder, "json"))
		for at, value := range leaves(released("report.json")) {
			Expect(again[at]).To(Equal(value), at)
		}
	})

	It("accepts the finding of its baseline, and keeps the entry as it is", func() {
		rewritten := scratch("known.yaml")
		ran := run("report", released("report.json"), "--baseline", released("baseline.yaml"),
			"--write-baseline", rewritten)
		Expect(ran.Stdout).To(MatchRegexp(`KNOWN .*malformed/not-json`))
		Expect(run("report", released("report.json"), "--baseline", written("empty.yaml", "format: 1")).Stdout).
			To(MatchRegexp(`HIGH .*exits-on-bad-input`), "the mark comes from the baseline, not from the report")
		stored, err := os.ReadFile(released("baseline.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile(rewritten)).To(HavePrefix(strings.ReplaceAll(string(stored), "\r\n", "\n")))
		Expect(run("report", released("report.json"), "--baseline", rewritten).Status).To(Equal(0))
	})

	It("reads its limits", func() {
		values, err := limits.Load(released("limits.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(values.Int(limits.StdioMaxLineBytes)).To(Equal(4194303))
		Expect(values.Int(limits.HTTPMaxBodyBytes)).To(Equal(4 << 20))
		Expect(values.Duration(limits.HTTPHeadTimeout)).To(Equal(10 * time.Second))
		Expect(values.Rate(limits.RateLimitsToolCalls)).To(Equal(limits.Rate{Count: 5, Period: time.Second, Burst: 10}))
	})

	It("reads its hosts", func() {
		table, err := hosts.Load(released("hosts.yaml"))
		Expect(err).NotTo(HaveOccurred())
		ceilings := func(measure hosts.Measure) map[string]int64 {
			byHost := map[string]int64{}
			for _, ceiling := range table.Figure(measure, "", 0).Ceilings {
				byHost[ceiling.Host] = ceiling.Amount
			}
			return byHost
		}
		Expect(table.Figure(hosts.Tools, "", 0).Ceilings).
			To(ContainElement(HaveField("Source", "The runbook of the gateway")))
		Expect(ceilings(hosts.Tools)).To(HaveKeyWithValue("Our gateway", int64(40)))
		Expect(ceilings(hosts.ResultBytes)).To(HaveKeyWithValue("Our gateway", int64(4<<20)))
		Expect(ceilings(hosts.DescriptionBytes)).To(HaveKeyWithValue("Our gateway", int64(2<<10)))
		Expect(ceilings(hosts.ResultTokens)).To(HaveKeyWithValue("Claude Code", int64(50_000)))
		Expect(ceilings(hosts.StartupTime)).NotTo(HaveKey("Claude Code"))
		Expect(ceilings(hosts.ToolListBytes)).To(And(HaveKey("IBM Bob"), Not(HaveKey("IBM Bob before 1.126"))))
	})

	It("has each of its cases", func() {
		listed, err := os.ReadFile(released("case-ids.txt"))
		Expect(err).NotTo(HaveOccurred())
		missing := map[string]bool{}
		for id := range strings.FieldsSeq(string(listed)) {
			missing[id] = true
		}
		Expect(missing).To(HaveKey("malformed/not-json"))
		for _, c := range cases.All() {
			delete(missing, c.ID)
		}
		Expect(missing).To(BeEmpty())
	})

	It("compiles and passes a suite that embeds it", func() {
		// The overlay puts the file, unchanged, in a package of its own that exists only for this build.
		test := released("embedding_test.go")
		overlay, err := json.Marshal(map[string]map[string]string{"Replace": {test: test + ".txt"}})
		Expect(err).NotTo(HaveOccurred())
		output, err := exec.Command("go", "test", "-vet=off", "-count=1", "-v", "-overlay",
			written("overlay.json", string(overlay)),
			filepath.Dir(test)).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		Expect(string(output)).To(MatchRegexp(`[1-9]\d* Passed`))
	})
})
