package hostconfig_test

import (
	"fmt"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/hostconfig"
)

// loadWithin checks all the memory that a config takes, whether it is kept or not.
func loadWithin(mebibytes int, text string) ([]hostconfig.Server, error) {
	GinkgoHelper()
	path := save("mcp.json", text)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	servers, err := hostconfig.Load(path)
	runtime.ReadMemStats(&after)
	Expect((after.TotalAlloc-before.TotalAlloc)>>20).To(BeNumerically("<", mebibytes), "MiB allocated")
	return servers, err
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

var _ = Describe("A large config", func() {
	const one = `"mcpServers": {"one": {"command": "x"}}`
	thousand := func(entry string) string { return `"servers": {` + numbered(1000, "\n\"s%d\": "+entry+",") + "}" }

	DescribeTable("loads in memory in proportion",
		func(open, piece string, count int, end string) {
			text := "{" + open + strings.Repeat(piece, count) + end + one + "}"
			Expect(loadWithin(2+6*len(text)>>20, text)).To(HaveExactElements(HaveField("Spec.Command", []string{"x"})))
		},
		Entry("with commas and brackets in a string", `"history": "`, `[{,\",`, 120_000, `",`),
		Entry("with commas and brackets in comments", "", "// [{,\n/* [{, */", 60_000, ""),
		Entry("with 16 MiB of history", `"history": [`, `{"display":"a, b","pastedContents":{}},`, 430_000, "],"),
	)

	DescribeTable("is refused in little memory, with the line and the cause,",
		func(open, piece string, count int, end, want string) {
			_, err := loadWithin(8, open+strings.Repeat(piece, count)+end)
			Expect(err).To(MatchError(MatchRegexp(want)))
		},
		Entry("for brackets", "\n", "[", 240_000, "", "line 2.*nested more than 1,000 deep"),
		Entry("for objects", "\n", `{"a":`, 200_000, "", "line 2.*nested more than 1,000 deep"),
		Entry("for arguments", "{\n"+`"servers": {"a": {"args": [`, "0,", 250_000, "]}}}",
			`line 2: "servers" holds more than 250,000`),
		Entry("for inputs", "{"+one+",\n"+`"inputs": [`, "{},", 250_000, "]}", `line 2: "inputs" holds more than 250,000`),
	)

	It("shares one envFile among its entries", func() {
		save(".env", numbered(1000, "NAME_%d="+strings.Repeat("v", 1000)+"\n"))
		servers, err := loadWithin(48, "{"+thousand(`{"command": "x", "envFile": ".env", "env": {"NAME_0": "own"}}`)+"}")
		Expect(err).NotTo(HaveOccurred())
		Expect(servers).To(HaveLen(1000))
		Expect(servers[999].Spec.Env).To(HaveLen(1000))
		Expect(servers[999].Spec.Env[0]).To(Equal("NAME_0=own"))
	})

	It("refuses an envFile that no process could be given", func() {
		save(".env", "A="+strings.Repeat("v", 1<<20))
		Expect(loadEntry(`{"command": "x", "envFile": ".env"}`).Problem).To(MatchError(ContainSubstring("larger than 1")))
	})

	DescribeTable("bounds what its entries take together",
		func(envFile func() string, argument string) {
			save(".env", envFile())
			servers, err := loadWithin(256, `{"inputs": [{"id": "a", "default": "`+strings.Repeat("v", 1<<20)+`"}],`+
				thousand(`{"command": "x", "envFile": ".env", "args": ["`+argument+`"]}`)+"}")
			Expect(err).NotTo(HaveOccurred())
			Expect(servers[0].Problem).NotTo(HaveOccurred())
			Expect(servers[999].Problem).To(MatchError(MatchRegexp("line 1001: .*more than 32 MiB")))
			Expect(servers[999].Files).To(HaveLen(1))
		},
		Entry("from an envFile", func() string { return numbered(100_000, "A%d=\n") }, ""),
		Entry("from a PATH", func() string { return "PATH=" + strings.Repeat("a:a;", 50_000) }, ""),
		Entry("from an input", func() string { return "" }, "${input:a}"),
	)
})
