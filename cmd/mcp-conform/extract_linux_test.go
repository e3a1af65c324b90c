package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("An extract of a config's run", Ordered, func() {
	var whole, config string

	BeforeAll(func() {
		config, whole = written("private.json", fmt.Sprintf(`{"mcpServers": {
			"own": {"command": %[1]q, "args": ["ref", "serve"], "env": {"API_TOKEN": "tok-3f9a01c2b7d4"}},
			"neighbour": {"command": %[1]q, "args": ["ref", "serve"]}}}`, binary)), scratch("whole.json")
		// The reference takes a longer line than this, so only a run with these limits fails.
		Expect(run("server", "--config", config, "--allow-load", "own,neighbour", "--revision", "2025-11-25",
			"--limits", written("private.yaml", "stdio.max_line_bytes: 64 KiB"),
			"--run", "limits/stdio.max_line_bytes/over", "--json", whole).Status).To(Equal(1))
		Expect(os.ReadFile(whole)).NotTo(ContainSubstring("tok-3f9a"))
	})

	It("names nothing of the sender's, and its rerun line finds the cause again without the sender's files", func() {
		folder, cause := GinkgoT().TempDir(), readReport(whole).Targets[0].Causes[0].ID
		outcome := run(append([]string{"report", whole, "--target", "own", "--cause", cause}, everyFormat(folder)...)...)
		Expect(outcome.Status).To(Equal(1))
		files := filesIn(folder)
		files["terminal"] = outcome.Stdout
		for format, text := range files {
			Expect(text).To(And(ContainSubstring("set your own in API_TOKEN"), Not(MatchRegexp(`neighbour|private\.`)),
				Not(ContainSubstring(filepath.Dir(binary)))), format)
		}

		rerun := exec.Command("sh", "-c", readReport(filepath.Join(folder, "json")).Targets[0].Causes[0].Rerun)
		rerun.Dir, rerun.Env = GinkgoT().TempDir(), []string{"PATH=" + filepath.Dir(binary), "API_TOKEN=the-vendors-own"}
		output, _ := rerun.CombinedOutput()
		Expect(rerun.ProcessState.ExitCode()).To(Equal(1), string(output))
		Expect(output).To(ContainSubstring(cause))

		Expect(run("report", "diff", whole, whole).Status).To(Equal(0))
		Expect(run("report", "diff", filepath.Join(folder, "json"), filepath.Join(folder, "json")).Status).To(Equal(2))
	})

	It("lists the targets for an unknown name, but not in the files", func() {
		page := scratch("page.html")
		outcome := run("report", whole, "--target", "nobody", "--html", page)
		Expect(outcome.Status).To(Equal(2))
		Expect(outcome.Stderr).To(And(ContainSubstring("- own"), ContainSubstring("- neighbour")))
		Expect(os.ReadFile(page)).To(And(ContainSubstring("no extract was made"), Not(ContainSubstring("neighbour"))))
	})
})
