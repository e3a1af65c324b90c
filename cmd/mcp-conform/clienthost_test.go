package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	refhost "github.com/mcp-conform/mcp-conform/refimpl/host"
)

// actAsPryingHost notes its folder and its environment, and then is the reference host.
func actAsPryingHost(notes string, command []string) {
	folder, _ := os.Getwd()
	_ = os.WriteFile(notes, []byte(strings.Join(append(os.Environ(), "FOLDER="+folder), "\n")), 0o600)
	host := exec.Command(command[0], command[1:]...)
	host.Stderr = os.Stderr
	_ = host.Run()
}

// recipeFor returns the file of the reference host's recipe, with these words for its program.
func recipeFor(further string, words ...string) string {
	return written("recipe.yaml", further+strings.Replace(string(refhost.Recipe), "[mcp-conform,",
		"['"+strings.Join(words, "', '")+"',", 1))
}

var _ = Describe("client --host", func() {
	const oneCase = "--run=client/host/errors"

	It("runs a recipe's host in a scratch home, with none of the user's variables, and removes that home", func() {
		GinkgoT().Setenv("ANTHROPIC_API_KEY", "of-the-user")
		GinkgoT().Setenv("XDG_CONFIG_HOME", "/of-the-user")
		notes, path := scratch("notes"), scratch("report.json")
		done := run("client", "--host", recipeFor("", self, actAs, "prying", notes, binary), oneCase, "--json", path)
		Expect(done.Status).To(BeZero(), done.Stderr)
		Expect(readReport(path).Targets).To(ConsistOf(And(HaveField("Name", "The reference host"), HaveField("Caveat", ""),
			HaveField("Results", HaveExactElements(HaveField("Transport", "stdio"), HaveField("Transport", "http"))))))

		text, err := os.ReadFile(notes)
		Expect(err).NotTo(HaveOccurred())
		seen := map[string]string{}
		for line := range strings.SplitSeq(string(text), "\n") {
			name, value, _ := strings.Cut(line, "=")
			seen[name] = value
		}
		Expect(string(text)).NotTo(ContainSubstring("of-the-user"))
		Expect(seen["HOME"]).NotTo(Or(BeEmpty(), BeAnExistingFile()))
		Expect(filepath.Base(filepath.Dir(seen["FOLDER"]))).To(Equal(filepath.Base(seen["HOME"])))
		Expect(seen["HTTPS_PROXY"]).To(HavePrefix("http://127.0.0.1:"))
	})

	It("tries a version that the recipe was not made for, and says so", func() {
		done := run("client", "--host", recipeFor("version: 0.9\n", binary), oneCase, "--transport", "stdio")
		Expect(done.Status).To(BeZero(), done.Stderr)
		Expect(done.Stdout).To(ContainSubstring("1.0.0; the recipe was made for version 0.9"))
	})

	DescribeTable("gives one message, and exits with 2",
		func(arguments func() []string, says ...string) {
			done := run(append([]string{"client", oneCase, "--startup-timeout=1s"}, arguments()...)...)
			Expect(done.Status).To(Equal(2))
			for _, text := range says {
				Expect(strings.Count(done.Stdout+done.Stderr, text)).To(Equal(1), done.Stdout+done.Stderr)
			}
		},
		Entry("for a host that is missing", func() []string {
			GinkgoT().Setenv("PATH", GinkgoT().TempDir())
			return []string{"--host", "codex"}
		}, "Codex cannot be started"),
		Entry("for one that asks for a login", func() []string {
			return []string{"--host", recipeFor("", self, actAs, "logged-out")}
		}, "never called the model: the process exited with status 1", "Please run /login"),
		Entry("for one that never calls the model", slow, func() []string {
			return []string{"--host", recipeFor("", self, actAs, "sleeper")}
		}, "did not call the model within 1s"),
		Entry("for an unknown name", func() []string { return []string{"--host", "cursor"} }, "want one of [claude codex"),
		Entry("for a mistake in a recipe", func() []string { return []string{"--host", recipeFor("model: x\n", binary)} },
			`recipe.yaml: line 1: "model" is not one of`),
		Entry("for a command that lacks a mark", func() []string {
			return []string{"--contract", "command", "--run", "client/sse/*", "--", self, "{url}", "{tool}"}
		}, "lacks {arguments}"),
	)
})

func actAsLoggedOutHost() {
	fmt.Println("Not logged in. Please run /login")
	os.Exit(1)
}
