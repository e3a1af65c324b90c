package hosts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
)

func TestHosts(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "hosts")
}

func load(text string) (hosts.Table, error) {
	path := filepath.Join(GinkgoT().TempDir(), "hosts.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return hosts.Load(path)
}

func ceilings(table hosts.Table, measure hosts.Measure) (all []string) {
	for _, ceiling := range table.Figure(measure, "", 0).Ceilings {
		all = append(all, fmt.Sprintf("%s=%d", ceiling.Host, ceiling.Amount))
	}
	return all
}

var _ = Describe("A hosts file", func() {
	DescribeTable("changes the built-in table",
		func(text string, measure hosts.Measure, want ...string) {
			builtIn := ceilings(hosts.Table{}, measure)
			table, err := load(text)
			Expect(err).NotTo(HaveOccurred())
			Expect(ceilings(table, measure)).To(HaveExactElements(want))
			Expect(ceilings(hosts.Table{}, measure)).To(Equal(builtIn))
		},
		Entry("by adding a host", "Ours: {tools: 40}", hosts.Tools, "Ours=40", "VS Code=128", "Gemini API=512"),
		Entry("by changing a ceiling", "vs code: {tools: 256}", hosts.Tools, "VS Code=256", "Gemini API=512"),
		Entry("by removing a host", "IBM Bob before 1.126: off", hosts.ToolListBytes, "IBM Bob=300000"),
		Entry("by removing a ceiling", "Cloudflare: {idle_time: off}", hosts.IdleTime),
		Entry("only where it says so", "Cloudflare: {idle_time: off}", hosts.RequestBodyBytes, "nginx=1048576",
			"Cloudflare=100000000"),
	)

	It("gives its source, or itself, for what it sets", func() {
		table, err := load("A: {tools: 1, source: Our gateway}\nB: {tools: 2, source: }")
		Expect(err).NotTo(HaveOccurred())
		Expect(table.Figure(hosts.Tools, "", 3).Exceeded()).
			To(HaveExactElements(HaveField("Source", "Our gateway"), HaveField("Source", "The hosts file")))
	})

	const clean = "Ours:\n  result_bytes: 4 MiB\n  idle_time: 90 s\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	DescribeTable("reads the same",
		func(text string) {
			table, err := load(text)
			Expect(err).NotTo(HaveOccurred())
			Expect(ceilings(table, hosts.ResultBytes)).To(ContainElement("Ours=4194304"))
			Expect(ceilings(table, hosts.IdleTime)).To(ContainElement("Ours=90000"))
		},
		Entry("when it is clean", clean),
		Entry("with a BOM, CRLF and comments", "\ufeff# ours\r\n"+strings.ReplaceAll(clean, "\n", " # as deployed\r\n")),
		Entry("in UTF-16", wide),
		Entry("as JSON", `{"Ours": {"result_bytes": 4194304, "idle_time": "90000ms"}}`),
		Entry("in any letter case", "Ours:\n  Result-Bytes: 4mib\n  IDLE_TIME: 1M 30S"),
		Entry("with units in words", "Ours:\n  result_bytes: 4,194,304 bytes\n  idle_time: 90 seconds"),
		Entry("with an alias", "Theirs: &same {result_bytes: 4 MiB, idle_time: 1.5 min}\nOurs: *same"),
	)

	DescribeTable("is refused, with the place and the cause,",
		func(text, want string) {
			_, err := load(text)
			Expect(err).To(MatchError(And(ContainSubstring("hosts.yaml"), ContainSubstring(want))))
		},
		Entry("if it is empty", "# nothing\n", "names no host"),
		Entry("if it is too large", strings.Repeat("#", 64<<10+1), "larger than 64 KiB"),
		Entry("for a list", "- Ours\n", "line 1: want host names"),
		Entry("for a tab", "Ours:\n\ttools: 1\n", "line 2"),
		Entry("for a lost indent", "Ours:\ntools: 1\n", "line 1: want \"off\" after \"Ours\", or indented ceilings"),
		Entry("for an unknown measure", "Ours:\n  tool: 1\n", `line 2: "tool" is neither`),
		Entry("for a host given twice", "Ours: {tools: 1}\nours: {tools: 2}\n", "line 2: \"ours\" is given twice"),
		Entry("for a measure given twice", "Ours:\n  tools: 1\n  Tools: 2\n", "line 3: tools is given twice"),
		Entry("for turning off a host that is not there", "VSCode: off\n", `no host "VSCode"`),
		Entry("for a time without a unit", "Ours:\n  idle_time: 90\n", "line 2: idle_time"),
		Entry("for a size that nginx and Kubernetes read differently", "Ours:\n  result_bytes: 4m\n",
			"line 2: result_bytes"),
		Entry("for a dot that may part thousands", "Ours:\n  result_tokens: 25.000\n", "line 2: result_tokens"),
		Entry("for such a dot in a size", "Ours:\n  result_bytes: 1.000 KB\n", "thousands or decimals"),
		Entry("for a decimal comma", "Ours:\n  result_bytes: 1,5 MB\n", "line 2: result_bytes"),
		Entry("for a negative amount", "Ours:\n  tools: -1\n", "line 2: tools"),
	)
})
