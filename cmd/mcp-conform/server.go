package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

func newServerCommand() *cobra.Command {
	var run runFlags
	var reach targetFlags
	var auth accessFlags
	var config string
	var inheritEnv bool
	command := &cobra.Command{
		Use:   "server [flags] [URL] [-- COMMAND...] | --config FILE [NAME...]",
		Short: "Test a server",
		Long: `Test a server that a command runs on stdio, one that is listening at a URL, or one that a command
serves at a URL. With a command the harness sees exits and memory, and restarts the server after damage;
{port} in the URL, the command and --env is a free port.

No tool is called except test fixtures and those allowed with --call, --call-read-only or --calls. One copy of the
server runs at a time, unless it is a test server. Floods and huge or slow input go only to this machine and to hosts
named with --allow-load; a command that names another host may be a bridge to it, and gets none.

With --config, the servers that a host's config lists are tested side by side, or those named after it.
They get no load unless --allow-load names them.`,
		Example: `  mcp-conform server -- npx -y @modelcontextprotocol/server-everything stdio
  mcp-conform server --json r.json --junit r.xml http://127.0.0.1:8080/mcp
  mcp-conform server 'http://127.0.0.1:{port}/mcp' -- ./server --port '{port}'
  mcp-conform server --header 'Authorization: Bearer ${TOKEN}' https://mcp.example.com/mcp
  mcp-conform server --login --allow-origin https://auth.example.com https://mcp.example.com/mcp
  mcp-conform server --run 'limits/*' --limits limits.yaml -- python server.py
  mcp-conform server --calls calls.yaml --run 'calls/*' -- node server.js
  mcp-conform server --config .vscode/mcp.json --html report.html`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if command.Flags().Changed("config") {
				return configRun{&run, &reach, config, inheritEnv, command}.run(arguments)
			}
			if inheritEnv {
				return errors.New("--inherit-env needs --config; a command after -- has your environment anyway")
			}
			return run.onTarget(command, harness.ServerRole, &reach, arguments, func(spec target.Spec) error {
				return testServer(command, &run, &auth, spec)
			})
		},
	}
	run.register(command)
	run.registerTarget(command)
	reach.register(command)
	auth.register(command)
	run.calls.register(command)
	run.steps.register(command,
		"make the calls, prompts and reads in `FILE`, in order, and check their results; see docs/calls.md")
	command.Flags().StringVar(&config, "config", "",
		"test the servers in `FILE`, a config of Claude Desktop, Claude Code, Cursor or VS Code")
	command.Flags().StringVar(&run.hosts, "hosts", "", "change the ceilings and rules of hosts with `FILE`")
	command.Flags().BoolVar(&inheritEnv, "inherit-env", false,
		"give the servers of --config your whole environment, and not only PATH, HOME and the like")
	return command
}

func testServer(command *cobra.Command, run *runFlags, auth *accessFlags, spec target.Spec) error {
	chosen, err := run.serverCases(command)
	if err != nil {
		return err
	}
	options, err := run.options(command)
	if err != nil {
		return err
	}
	if options.Access, err = auth.access(spec); err != nil {
		return err
	}
	options.Target = spec
	showProgress(&options, "cases")
	options.Rerun = rerunLine(command, spec, run.steps.rerunArguments()...)
	run.steps.apply(&options)
	if options.Reference, err = referenceServer(); err != nil {
		return err
	}
	return run.runOne(command, options, chosen)
}
