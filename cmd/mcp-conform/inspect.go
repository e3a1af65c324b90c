package main

import "github.com/spf13/cobra"

// inspectedAtOnce is how many servers of a config are started together.
const inspectedAtOnce = 8

func newInspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect [flags] [URL] [-- COMMAND...] | --config FILE [NAME...]",
		Short: "List what a server offers, check its definitions, and lock them",
		Long: `Connect to a server as a host does, list its tools, prompts and templates, and check those definitions.
It sends no attack, reads no resource, and calls no tool unless --calls names one.

--write-lock saves what the servers offer, and --lock fails when any of it has changed.`,
		Example: `  mcp-conform inspect -- npx -y @modelcontextprotocol/server-memory
  mcp-conform inspect --config .vscode/mcp.json --write-lock mcp.lock.json
  mcp-conform inspect --config .vscode/mcp.json --lock mcp.lock.json --fail-on breaking`,
	}
	flags := &serverFlags{}
	flags.run.base.Inspect = true
	flags.register(command)
	return command
}
