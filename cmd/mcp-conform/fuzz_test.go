package main_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const plantedFault = `"cursor":[`

// actAsFragileServer is the reference, except that it dies of a line that holds the fault.
func actAsFragileServer(binary, fault string) {
	server := exec.Command(binary, "ref", "serve")
	server.Stdout = os.Stdout
	feed, _ := server.StdinPipe()
	_ = server.Start()
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadString('\n')
		if err != nil || strings.Contains(line, fault) {
			_, _ = io.WriteString(os.Stderr, "panic: no handler\n\twith key "+os.Getenv("API_SECRET")+"\n")
			os.Exit(4)
		}
		_, _ = io.WriteString(feed, line)
	}
}

var _ = Describe("mcp-conform fuzz", func() {
	It("finds a planted fault, shrinks the input to it, and replays it", func() {
		folder := GinkgoT().TempDir()
		fuzz := func(flags ...string) finished {
			return run(append(append([]string{"fuzz", "--revision", "2025-11-25"}, flags...), "--", self, actAs,
				"fragile", binary)...)
		}
		found := fuzz("--duration", hangLimit.String(), "--save", folder)
		Expect(found.Status).To(Equal(1))
		Expect(found.Stdout).To(ContainSubstring("exited with status 4"))
		saved, err := filepath.Glob(filepath.Join(folder, "*.input"))
		Expect(saved, err).To(HaveLen(1))
		Expect(os.ReadFile(saved[0])).To(BeEquivalentTo(plantedFault))

		Expect(fuzz("--replay", saved[0]).Status).To(Equal(1))
		Expect(run("fuzz", "--replay", saved[0], "--", binary, "ref", "serve").Status).To(Equal(0))
	})

	It("refuses a remote host that is not named", func() {
		expectRefusal(run("fuzz", "--dry-run", "https://mcp.example.invalid/mcp"), "--allow-load mcp.example.invalid")
	})
})
