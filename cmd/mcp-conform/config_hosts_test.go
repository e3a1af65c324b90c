package main_test

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("mcp-conform server --config gives a server its secret, and shows none, for",
	func(format string) {
		GinkgoT().Setenv("SETTING", "hunter2hunter2")
		// The format gets the command, its arguments and the path of a file with a secret.
		arguments := fmt.Sprintf(`%q, "shop", %q`, actAs, written("journal", ""))
		config := written("copy.txt", fmt.Sprintf(format, self, arguments, written("key", "hunter2filed\n")))
		reportPath := scratch("report.json")
		outcome := run("server", "--json", reportPath, "--config", config, "--run", "ids/string", "--verbose")
		Expect(outcome.Status).To(Equal(2), outcome.Stdout+outcome.Stderr)
		Expect(readReport(reportPath).Targets).To(HaveExactElements(
			And(HaveField("Name", "broken"), HaveField("Unreachable", ContainSubstring("copy.txt: line "))),
			And(HaveField("Name", "shop"), HaveField("Implementation", HaveSuffix(" v***")))))
		report, err := os.ReadFile(reportPath)
		Expect(err).NotTo(HaveOccurred())
		Expect(outcome.Stdout + outcome.Stderr + string(report)).NotTo(ContainSubstring("hunter2"))
	},
	Entry("Codex", `api_key = "hunter2other"
		[mcp_servers.broken]
		args = "hunter2other"
		[mcp_servers.shop]
		command = %[1]q
		args = [%[2]s]
		env_vars = ["SETTING"]`),
	Entry("opencode", `{"provider": {"apiKey": "hunter2other"}, "mcp": {"broken": {"command": "hunter2other"},
		"shop": {"type": "local", "command": [%q, %s], "environment": {"SETTING": "{file:%s}"}}}}`),
	Entry("Zed", `{"context_servers": {"broken": {"settings": {"token": "hunter2other"}},
		"shop": {"command": {"path": %[1]q, "args": [%[2]s], "env": {"SETTING": "hunter2plain"}}}}}`),
	Entry("Gemini CLI", `{"mcpServers": {"broken": {"httpUrl": "hunter2other"},
		"shop": {"command": %[1]q, "args": [%[2]s], "env": {"SETTING": "$SETTING"}}}}`),
	Entry("Copilot CLI", `{"broken": {"type": "http"},
		"shop": {"type": "local", "command": %[1]q, "args": [%[2]s], "env": {"SETTING": "$SETTING"}}}`),
	Entry("Windsurf", `{"mcpServers": {"broken": {"serverUrl": "hunter2other"},
		"shop": {"command": %q, "args": [%s], "env": {"SETTING": "${file:%s}"}}}}`),
)
