package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

func newServerCommand() *cobra.Command {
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
	}
	(&serverFlags{}).register(command)
	return command
}

// serverFlags are those of server and inspect.
type serverFlags struct {
	run        runFlags
	reach      targetFlags
	auth       accessFlags
	config     string
	inheritEnv bool
}

func (f *serverFlags) register(command *cobra.Command) {
	command.RunE = f.runCommand
	flags := command.Flags()
	if f.run.base.Inspect {
		f.run.registerBasics(command)
		f.run.registerName(command)
		f.reach.registerReach(command)
	} else {
		f.run.register(command)
		f.run.registerTarget(command)
		f.reach.register(command)
		f.run.calls.register(command)
	}
	f.auth.register(command)
	f.run.lock.register(command)
	f.run.steps.register(command,
		"make the calls, prompts and reads in `FILE`, in order, and check their results; see docs/calls.md")
	flags.StringVar(&f.config, "config", "", "take the servers in `FILE`, the config of a host; see docs/configs.md")
	flags.StringVar(&f.run.hosts, "hosts", "", "change the ceilings and rules of hosts with `FILE`")
	flags.BoolVar(&f.inheritEnv, "inherit-env", false,
		"give the servers of --config your whole environment, and not only PATH, HOME and the like")
}

func (f *serverFlags) runCommand(command *cobra.Command, arguments []string) error {
	if command.Flags().Changed("config") {
		return configRun{&f.run, &f.reach, f.config, f.inheritEnv, command}.run(arguments)
	}
	if f.inheritEnv {
		return errors.New("--inherit-env needs --config; a command after -- has your environment anyway")
	}
	return f.run.onTarget(command, harness.ServerRole, &f.reach, arguments, func(spec target.Spec) error {
		return testServer(command, &f.run, &f.auth, spec)
	})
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
	if !options.Inspect {
		showProgress(&options, "cases")
	}
	options.Rerun = rerunLine(command, spec, run.steps.rerunArguments()...)
	run.steps.apply(&options)
	if err := run.prepareServers(&options, run.described.Named); err != nil {
		return err
	}
	run.lock.notePackage(run.described.Name, spec.Command)
	return run.runOne(command, options, chosen)
}

// prepareServers adds what a run on one server and on a config share. An inspection starts no reference.
func (f *runFlags) prepareServers(options *harness.Options, named bool) (err error) {
	options.WholeLists = f.lock.wanted()
	if err = f.lock.load(named); err == nil && !options.Inspect {
		options.Reference, err = referenceServer()
	}
	return err
}
