package main_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("the flag --call", func() {
	DescribeTable("names the place of a mistake, and no value", func(entry, wanted string) {
		result := run("server", "--dry-run", "--call", entry, "--", "true")
		Expect(result.Status).To(Equal(2))
		Expect(result.Stderr).To(And(ContainSubstring(wanted), Not(ContainSubstring("vault"))))
	},
		Entry(nil, `find={"a":{"b":vault}}`, `line 1, column 11 (at "/a/b")`),
		Entry(nil, `find={key:vault}`, "names need double quotes"),
		Entry(nil, `find={"key":"vault"`, "ends too early"),
		Entry(nil, `find={"a":"vault","a":1}`, "twice"),
		Entry(nil, `find=["vault"]`, "want a JSON object"),
		Entry(nil, `find{"key":"vault"}`, "an = before any arguments"),
	)

	It("has the plan say how often a tool is called", func() {
		Expect(run("server", "--dry-run", "--call", `find={"key":"vault"}`, "--call-read-only", "--", "true").Stdout).To(And(
			MatchRegexp(`Will call "find" and the tools that are marked as read-only.* at most 300 times`),
			Not(ContainSubstring("vault"))))
	})

	DescribeTable("is repeated in a rerun line", func(arguments, wanted string) {
		path := scratch("report.json")
		result := run("server", "--run", "call/succeeds", "--json", path, "--call", "conform_echo="+arguments,
			"--", binary, "ref", "serve")
		Expect(result.Stderr).To(ContainSubstring(`Will call "conform_echo"`))
		Expect(readReport(path).Targets[0].Results[0].Reproduce).To(ContainSubstring(wanted))
	},
		Entry("with a variable for private values", `{"key":"my vault"}`, `--call conform_echo="${CALL_CONFORM_ECHO:?}"`),
		Entry("as it is for harmless ones", `{"path":"/","all":true}`, `--call 'conform_echo={"path":"/","all":true}'`),
	)
})
