package reports_test

import (
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

func shown(report *reports.Report, options reports.TerminalOptions) string {
	GinkgoHelper()
	return rendered(func(w io.Writer) error { return reports.WriteTerminal(w, report, options) })
}

func headings(results ...reports.Result) []string {
	GinkgoHelper()
	var lines []string
	text := shown(reportOf(results...), reports.TerminalOptions{Verbose: true})
	for _, line := range regexp.MustCompile(`(?m)^(KNOWN| +(fail|blocked)| +Blocked ) .*`).FindAllString(text, -1) {
		lines = append(lines, strings.Join(strings.Fields(strings.Replace(line, "conformance · ", "", 1)), " "))
	}
	return lines
}

func expectInert(text string) {
	GinkgoHelper()
	Expect(utf8.ValidString(text)).To(BeTrue())
	Expect(text).NotTo(MatchRegexp(`(?m)[^\n\PC]|\p{Zl}|^\s*::|##\[|\[\[ATTACHMENT\|`))
}

var _ = Describe("The terminal report", func() {
	It("matches its golden files", func() {
		expectGolden("terminal.txt", shown(sample(), reports.TerminalOptions{}))
		expectGolden("terminal-verbose.txt", shown(sample(), reports.TerminalOptions{Verbose: true, Strict: true}))
	})

	It("adds nothing but colour with Color", func() {
		coloured := shown(sample(), reports.TerminalOptions{Color: true})
		Expect(coloured).To(ContainSubstring("\x1b[1;31mHIGH"))
		Expect(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "")).
			To(Equal(shown(sample(), reports.TerminalOptions{})))
	})

	It("joins only results that agree, and names only the places where they ran", func() {
		Expect(headings(result("a fail stdio r1"), result("a fail stdio r2"), result("a fail http r2"),
			result("a fail http r1", observed("other")))).
			To(Equal([]string{"fail a stdio · r1, r2; http · r2", "fail a http · r1"}))
	})

	It("folds blocked results under the cause on their own transport", func() {
		Expect(headings(result("b blocked http r", blockedBy("a")), result("a fail stdio r"),
			result("a fail http r", observed("other")))).
			To(Equal([]string{"fail a stdio · r", "fail a http · r", "Blocked 1 other case could not run: b"}))
	})

	It("makes one finding of blocked results whose cause is no result", func() {
		var results []reports.Result
		for _, id := range strings.Fields("a b c d e") {
			results = append(results, result(id+" blocked stdio r", blockedBy("a")))
		}
		Expect(headings(results...)).
			To(Equal([]string{"blocked a stdio · r", "Blocked 4 other cases could not run: b, c, d, e"}))
	})

	It("shows a blocked result that fails the run though its cause is known", func() {
		Expect(headings(result("a fail stdio r", known), result("b blocked stdio r", blockedBy("a")))).
			To(Equal([]string{"blocked b stdio · r", "KNOWN This does not hold: a [a · tracked upstream]"}))
	})

	It("cites no requirement against a robustness finding", func() {
		report := reportOf(result("a fail", func(r *reports.Result) {
			r.Kind, r.Clause = reports.Robustness,
				&reports.Clause{Level: "MUST", Text: "Survive.", URL: "https://example.com/"}
		}))
		Expect(shown(report, reports.TerminalOptions{})).NotTo(ContainSubstring("MUST"))
		Expect(shown(report, reports.TerminalOptions{Verbose: true})).To(And(ContainSubstring("https://example.com/"),
			ContainSubstring("not on a requirement of MCP"), Not(ContainSubstring("MUST"))))
	})

	It("ends on the outcome", func() {
		report := reportOf(result("a warn"))
		Expect(shown(report, reports.TerminalOptions{})).To(HaveSuffix("Passed: 1 warn in 21.3s (seed 7)\n"))
		Expect(shown(report, reports.TerminalOptions{Strict: true})).
			To(ContainSubstring("Failed: 1 warn (failing under --strict)"))
		report.Partial = true
		Expect(shown(report, reports.TerminalOptions{})).To(MatchRegexp("results are partial.*\nIncomplete: "))
	})

	It("says what is expected once, and adds the title only where it says something else", func() {
		expecting := func(expected string) string {
			return shown(reportOf(result("a fail", func(r *reports.Result) {
				r.Title, r.Expected = "It is refused", expected
			})), reports.TerminalOptions{Verbose: true})
		}
		Expect(expecting("It is refused")).To(And(MatchRegexp(`Expected +It is refused`), Not(ContainSubstring("Checks"))))
		Expect(expecting("HTTP 403")).To(MatchRegexp(`Checks +It is refused\n +Expected +HTTP 403\n`))
	})

	It("shows only the end of a long stderr", func() {
		text := shown(reportOf(result("a fail", func(r *reports.Result) {
			r.Stderr = "first\n" + strings.Repeat("middle\n", 50) + "last"
		})), reports.TerminalOptions{Verbose: true})
		Expect(text).To(And(MatchRegexp(`Stderr +\| middle\n( +\| middle\n){14} +\| last\n`),
			Not(ContainSubstring("first"))))
	})

	It("makes one finding of false starts that differ only in their port", func() {
		Expect(headings(result("a blocked http r", observed("nothing listened at http://127.0.0.1:2001/")),
			result("b blocked http r", observed("nothing listened at http://127.0.0.1:2002/")))).
			To(Equal([]string{"blocked a http · r", "Blocked 1 other case could not run: b"}))
	})

	It("gives the first and the serious causes in a few lines, and the others in one", func() {
		report := caused(reportOf(result("a warn"), result("b warn"), result("c fail"), result("d fail"), result("e fail")),
			reports.Low, reports.High, reports.Medium, reports.Low, reports.Critical)
		Expect(shown(report, reports.TerminalOptions{})).To(MatchRegexp(
			`\nCRITICAL e .*\n( +\w+ .*\n)+\nHIGH +b .*\n( +\w+ .*\n)+\nMEDIUM +c .*\nLOW +d .*\nLOW +a .*\n--verbose`))
		report = caused(reportOf(result("a warn"), result("b warn"), result("c warn"), result("d warn")),
			reports.Low, reports.Low, reports.Low, reports.Low)
		Expect(shown(report, reports.TerminalOptions{})).To(MatchRegexp(`\nLOW +a .*\n( +\w+ .*\n)+\nLOW +b .*\nLOW `))
	})

	It("says first which flag would test more, and counts the skips for all fixtures as one reason", func() {
		report := reportOf(result("a skip", observed("needs the fixture tool x; see docs/fixtures.md")),
			result("b skip", observed("needs the fixture prompt y; see docs/fixtures.md")),
			result("c skip", observed("pass --call NAME")), result("d skip", observed("it has no prompts")))
		Expect(shown(report, reports.TerminalOptions{})).
			To(MatchRegexp(`1 × pass --call NAME\n +2 × needs a test fixture.*\n +1 × for other reasons`))
	})
})

var _ = DescribeTable("Inert",
	func(text, want string) {
		Expect(reports.Inert(text)).To(Equal(want))
		Expect(reports.Inert(want)).To(Equal(want), "a second pass changes nothing")
	},
	Entry("keeps ordinary text", `C:\bin "é" 日本 🙂 �`, `C:\bin "é" 日本 🙂 �`),
	Entry("spells C0 controls", "\x1b[0m\x00\r\n\t\x7f", `\x1b[0m\x00\r\n\t\x7f`),
	Entry("spells C1 controls and bad bytes", "\u009b\x9b\xe2\x80", `\u009b\x9b\xe2\x80`),
	Entry("spells invisible characters", "\u202e\u2066\u2028\U000e0041", `\u202e\u2066\u2028\U000e0041`),
	Entry("disarms CI commands", "##vso[task.complete]", `##vso\x5btask.complete]`),
)
