package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

var updateManual = flag.Bool("manual", false, "rewrite docs/commands.md")

func TestCommandsPageIsTheHelp(t *testing.T) {
	const path = "../../docs/commands.md"
	g := NewWithT(t)
	var page strings.Builder
	page.WriteString("# Commands and flags\n\nThis is the `--help` of each command. " +
		"`go test ./cmd/mcp-conform -run CommandsPage -manual` writes the page.\n")
	var describe func(*cobra.Command)
	describe = func(command *cobra.Command) {
		var help strings.Builder
		command.SetOut(&help)
		g.Expect(command.Help()).To(Succeed())
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n```\n", command.CommandPath(), strings.TrimSpace(help.String()))
		for _, sub := range command.Commands() {
			if sub.IsAvailableCommand() {
				describe(sub)
			}
		}
	}
	describe(newRootCommand())
	if *updateManual {
		g.Expect(os.WriteFile(path, []byte(page.String()), 0o644)).To(Succeed())
	}
	written, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(written)).To(Equal(page.String()), "run go test ./cmd/mcp-conform -run CommandsPage -manual")
}
