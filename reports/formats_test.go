package reports_test

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

type format func(w io.Writer, report *reports.Report, strict bool) error

func (f format) of(report *reports.Report) string {
	GinkgoHelper()
	return rendered(func(w io.Writer) error { return f(w, report, false) })
}

var (
	asHTML     = format(reports.WriteHTML).of
	asMarkdown = format(reports.WriteMarkdown).of
)

var formatsForPeople = map[string]format{"terminal": terminalFormat(false), "JUnit": reports.WriteJUnit,
	"HTML": reports.WriteHTML, "Markdown": reports.WriteMarkdown, "SARIF": reports.WriteSARIF}

func terminalFormat(verbose bool) format {
	return func(w io.Writer, report *reports.Report, strict bool) error {
		return reports.WriteTerminal(w, report, reports.TerminalOptions{Verbose: verbose, Strict: strict})
	}
}

func diffFormat(w io.Writer, report *reports.Report, _ bool) error {
	_, err := reports.WriteDiff(w, sample(), report, reports.TerminalOptions{})
	return err
}

var _ = DescribeTableSubtree("Each format",
	func(write format) {
		It("keeps hostile text inert", func() {
			text := write.of(hostileReport(hostile))
			expectInert(text)
			Expect(text).To(ContainSubstring(`x1b`))
		})

		It("is no larger for text of a megabyte than for a tenth of that", func() {
			for _, unit := range []string{hostile + "é", "\x00", "a"} {
				repeated := func(size int) string { return write.of(hostileReport(strings.Repeat(unit, size/len(unit)))) }
				text := repeated(1 << 20)
				expectInert(text)
				Expect(text).To(ContainSubstring("bytes more)"))
				Expect(len(text)).To(And(BeNumerically("<", len(repeated(100<<10))*101/100+1000),
					BeNumerically("<", 2<<20)))
			}
		})

		It("returns the writer's error", func() {
			reader, writer := io.Pipe()
			full := errors.New("disk full")
			Expect(reader.CloseWithError(full)).To(Succeed())
			Expect(write(writer, hostileReport("a"), false)).To(MatchError(full))
		})
	},
	Entry("terminal", terminalFormat(false)),
	Entry("verbose terminal", terminalFormat(true)),
	Entry("JUnit", format(reports.WriteJUnit)),
	Entry("HTML", format(reports.WriteHTML)),
	Entry("Markdown", format(reports.WriteMarkdown)),
	Entry("SARIF", format(reports.WriteSARIF)),
	Entry("diff", format(diffFormat)),
)

var _ = Describe("The Markdown report", func() {
	It("matches its golden file", func() { expectGolden("report.md", asMarkdown(sample())) })

	It("has a target's text only in code, and in no more cells than a table has", func() {
		text := asMarkdown(hostileReport(hostile))
		prose := regexp.MustCompile("(?s)\n```text\n.*?\n```\n").ReplaceAllString(text, "\n")
		for table := range strings.SplitSeq(prose, "\n\n") {
			if header, _, _ := strings.Cut(table, "\n"); strings.HasPrefix(table, "|") {
				for row := range strings.Lines(table) {
					Expect(strings.Count(row, "|")).To(Equal(strings.Count(header, "|")), row)
				}
			}
		}
		Expect(prose).To(ContainSubstring("@someone"))
		prose = regexp.MustCompile(`(?m)^(<details><summary>[\w :]+</summary>|</details>)$`).ReplaceAllString(prose, "")
		Expect(regexp.MustCompile("`[^`\n]+`").ReplaceAllString(prose, "")).NotTo(MatchRegexp("[`<@[]|evil"))
	})

	It("fits a job summary, and says what it left out", func() {
		report := reportOf()
		for i := range 2000 {
			report.Targets[0].Results = append(report.Targets[0].Results,
				result(fmt.Sprint(i, " fail"), observed(strings.Repeat("a", 900))))
		}
		text := asMarkdown(report)
		Expect(len(text)).To(BeNumerically("<", 1<<20))
		Expect(text).To(And(ContainSubstring("2,000 things to fix"), MatchRegexp("\n\n.*leaves out [0-9,]+ sections")))
	})

	It("gives up wire logs before it gives up a cause", func() {
		report := reportOf()
		log := slices.Repeat([]reports.Line{{Direction: "sent", Text: strings.Repeat("a", 900)}}, 60)
		for i := range 40 {
			report.Targets[0].Results = append(report.Targets[0].Results,
				result(fmt.Sprint(i, " fail"), func(r *reports.Result) { r.Transcript = log }))
		}
		text := asMarkdown(report)
		Expect(strings.Count(text, "\n## MEDIUM")).To(Equal(40))
		Expect(strings.Count(text, "Wire log\n")).To(And(BeNumerically(">", 10), BeNumerically("<", 40)))
		Expect(text).To(And(ContainSubstring("## Totals"), ContainSubstring("leaves out")))
	})
})

var _ = DescribeTableSubtree("The page and the Markdown",
	func(render func(*reports.Report) string) {
		It("lead with the worst cause of any target, and end with what was not tested and the totals", func() {
			report := caused(reportOf(result("mild fail"), result("x skip", observed("add --call NAME"))), reports.Low)
			other := caused(reportOf(result("middling fail"), result("grave warn")), reports.Medium, reports.Critical)
			other.Targets[0].Name = "second"
			report.Targets = append(report.Targets, other.Targets[0])
			text := render(report)
			var places []int
			for _, part := range []string{"grave", "middling", "mild", "add --call NAME", "1 skip in"} {
				Expect(text).To(ContainSubstring(part))
				places = append(places, strings.Index(text, part))
			}
			Expect(slices.IsSorted(places)).To(BeTrue(), "%v", places)
		})

		It("say whose a cause is, and give its fix once", func() {
			text := render(sample())
			Expect(text).To(And(ContainSubstring("as the Example SDK 1.x does"), ContainSubstring("deployment")))
			Expect(strings.Count(text, "discard up to the next newline")).To(Equal(1))
		})

		It("mark the deciding line, even at the end of a long log", func() {
			log := slices.Repeat([]reports.Line{{Direction: "sent", Text: "filler"}}, 300)
			log[250] = reports.Line{Direction: "received", Text: "the answer", Deciding: true}
			text := render(reportOf(result("a fail", func(r *reports.Result) { r.Transcript = log })))
			Expect(text).To(And(MatchRegexp(`▶[^▶\n]{0,70}the answer`), Not(MatchRegexp(`▶[^▶\n]{0,70}filler`)),
				ContainSubstring("99 more lines")))
		})
	},
	Entry("HTML", asHTML),
	Entry("Markdown", asMarkdown),
)

var _ = Describe("The overview of a config", func() {
	It("adds up the tool lists, names collisions, and explains a server that did not start", func() {
		report := reportOf()
		report.Config, report.Targets = "mcp.json", []reports.Target{
			{Name: "one", Results: []reports.Result{result("a pass", costing("search", 60_000))}},
			{Name: "two", Results: []reports.Result{result("a pass", costing("search", 60_000))}},
			{Name: "broken", Unreachable: "no such command"},
		}
		for _, text := range []string{shown(report, reports.TerminalOptions{}), asMarkdown(report), asHTML(report)} {
			Expect(text).To(And(MatchRegexp(`120,000 bytes.*over 100,000 \(Some host\)`), MatchRegexp(`search.*one, two`),
				ContainSubstring("| no such command"), ContainSubstring("Incomplete")))
		}
	})
})
