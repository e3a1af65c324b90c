package hosts_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
)

func cost(text string, check hosts.Check) string {
	GinkgoHelper()
	table, err := load(text)
	Expect(err).NotTo(HaveOccurred())
	return hosts.Cost(table.Rules(check))
}

var _ = Describe("The rules of hosts", func() {
	It("take what was measured over what was read, and keep the settings that were read", func() {
		Expect(hosts.Table{}.Rules(hosts.LaterPages)).To(ConsistOf(HaveField("Host", "Gemini CLI")))
		Expect(hosts.Table{}.Rules(hosts.PropertyNames)).To(ContainElement(And(HaveField("Host", "Claude Code"),
			HaveField("Known", "measured"), HaveField("Pattern", Not(BeNil())))))
	})

	DescribeTable("are changed by a hosts file",
		func(text string, check hosts.Check, want string) {
			builtIn := hosts.Table{}.Rules(check)
			Expect(cost(text, check)).To(Equal(want))
			Expect(hosts.Table{}.Rules(check)).To(Equal(builtIn))
		},
		Entry("not at all if it has only ceilings", "Gemini CLI: {tools: 1}", hosts.LaterPages,
			"the tool is dropped (Gemini CLI)"),
		Entry("by adding one, worst first", "Ours: {rules: {later_pages: {consequence: server, note: at night}}}",
			hosts.LaterPages, "all tools of the server are lost (Ours, at night), and the tool is dropped (Gemini CLI)"),
		Entry("over a measured one", "gemini cli: {known: read, rules: {later_pages: altered}}", hosts.LaterPages,
			"the model sees an altered tool (Gemini CLI)"),
		Entry("by turning one off", "Gemini CLI: {rules: {later_pages: off}}", hosts.LaterPages, ""),
		Entry("by calling it harmless", "Gemini CLI: {rules: {later_pages: none}}", hosts.LaterPages, ""),
		Entry("by turning all off", "Gemini CLI: {rules: off}", hosts.LaterPages, ""),
		Entry("by turning the host off", "Gemini CLI: off", hosts.LaterPages, ""),
		Entry("by turning one on", "VS Code: {rules: {undefined_required: on}}", hosts.UndefinedRequired,
			"the model sees an altered tool (VS Code, which removes the entry)"),
		Entry("by turning a host on", "OpenAI API in strict mode: on", hosts.OpenObjects,
			"the whole model request fails (OpenAI API in strict mode)"),
		Entry("with a BOM, CRLF, comments and any letter case",
			"\ufeff# ours\r\nOurs:\r\n  Rules:\r\n    Type-Lists: Dropped # sadly\r\n", hosts.TypeLists,
			"the tool is dropped (Ours)"),
	)

	It("keep their evidence when switched, and take the file's when changed", func() {
		table, err := load("VS Code: {rules: {undefined_required: on, root_type: dropped}}\n" +
			"Ours: {rules: {keywords: {consequence: dropped, keywords: 'not, if', date: 2026-01-02}}, version: 1.10}")
		Expect(err).NotTo(HaveOccurred())
		Expect(table.Rules(hosts.UndefinedRequired)).To(ConsistOf(HaveField("Source", HavePrefix("https://"))))
		Expect(table.Rules(hosts.RootType)).To(ContainElement(And(HaveField("Host", "VS Code"), HaveField("Note", ""),
			HaveField("Evidence", hosts.Evidence{Source: "The hosts file"}))))
		Expect(table.Rules(hosts.Keywords)).To(ConsistOf(And(HaveField("Keywords", []string{"not", "if"}),
			HaveField("Evidence.String()", "1.10, 2026-01-02, The hosts file"))))
	})

	It("say what it costs to exceed a ceiling, only for the hosts whose ceiling that is", func() {
		var table hosts.Table
		Expect(table.CostOver(table.Figure(hosts.Tools, "", 512))).To(BeEmpty())
		Expect(table.CostOver(table.Figure(hosts.Tools, "", 513))).To(Equal("the whole model request fails (Gemini API)"))
	})

	DescribeTable("are refused, with the place and the cause,",
		func(rule, want string) {
			_, err := load("Ours:\n  rules:\n    " + strings.ReplaceAll(rule, "\n", "\n    "))
			Expect(err).To(MatchError(ContainSubstring(want)))
		},
		Entry("for a list", "- tuple_items", `line 3: want "on" or "off" after rules`),
		Entry("for an unknown rule", "tuples: dropped", `line 3: the rule "tuples" is neither`),
		Entry("for one given twice", "tuple_items: dropped\nTuple-Items: off", "line 4: tuple_items is given twice"),
		Entry("for switching one that is not there", "tuple_items: off", "needs a consequence"),
		Entry("for an unknown consequence", "tuple_items: bad", `line 3: tuple_items: consequence: "bad" is not one of`),
		Entry("for an unknown field", "tuple_items:\n  effect: dropped", "line 4: tuple_items: effect: want consequence"),
		Entry("for an unknown exception", "tuple_items: {consequence: dropped, except: defs}", `"defs" is not one of`),
		Entry("for missing keywords", "keywords: dropped", "line 3: keywords needs keywords"),
		Entry("for a missing pattern", "property_names: dropped", "needs a pattern"),
		Entry("for a broken pattern", "property_names: {consequence: dropped, pattern: '('}", "pattern: error parsing"),
		Entry("for a pattern that YAML reads as a list", "property_names:\n  pattern: [a-z]", "in single quotes"),
		Entry("for a cut that keeps too much", "name_collisions: {consequence: dropped, longest: 5, keep_end: 6}",
			"needs a longest of at least"),
		Entry("for a date that reads two ways", "tuple_items: {consequence: dropped, date: 01/02/2026}", "is not a date"),
	)

	It("are refused outside rules", func() {
		_, err := load("Ours:\n  tuple_items: dropped")
		Expect(err).To(MatchError(ContainSubstring(`line 2: tuple_items is a rule, so indent it below "rules:"`)))
	})
})
