package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const relayCommand = "relay"

var contracts = map[string]contract.Kind{"driver": contract.JSONLines, "official": contract.Official,
	"command": contract.OneShot}

type clientFlags struct {
	runFlags
	launch     targetFlags
	contract   string
	transports []string
	tls        bool
	listen     bool
	host       contract.HostOptions
	agentHost  string
}

func newClientCommand() *cobra.Command {
	var f clientFlags
	command := &cobra.Command{
		Use:   "client [flags] {-- COMMAND... | --host NAME | --listen}",
		Short: "Test a client",
		Long: `Test a client against a server that the harness plays, on each transport that the client has.
The command is a driver: a small program around the client that takes commands as JSON lines (see docs/clients.md).
With --contract official it is a client written for the official conformance suite, which carries fewer cases.
With --contract command it makes one call and prints the result; {url}, {tool} and {arguments} in it are filled in.
With --host it is an agent host on PATH, which runs in a scratch home against a scripted model (see docs/hosts.md).
With --listen there is no command: you connect a host by hand, and only the wire is judged.`,
		Example: `  mcp-conform client -- node driver.mjs
  mcp-conform client --transport stdio --run 'client/limits/*' -- ./driver
  mcp-conform client --contract official -- ./everything-client
  mcp-conform client --contract command -- ./call '{url}' '{tool}' '{arguments}'
  mcp-conform client --host codex
  mcp-conform client --listen`,
		RunE: f.run,
	}
	f.register(command)
	f.registerTarget(command)
	f.launch.registerLaunch(command)
	flags := command.Flags()
	flags.StringVar(&f.contract, "contract", "driver", "the `CONTRACT` that the command follows: driver, official or command")
	flags.StringSliceVar(&f.transports, "transport", nil,
		fmt.Sprintf("test only this `TRANSPORT`, of %v (repeatable)", listen.Transports()))
	flags.BoolVar(&f.tls, "tls", false,
		"serve over TLS wherever the transport runs on TCP; the driver needs the feature ca")
	f.registerListen(command)
	f.registerHost(command)
	complete(command, "contract", "driver", "official", "command")
	return command
}

func (f *clientFlags) clientOptions(command *cobra.Command, spec target.Spec) (harness.Options, error) {
	options, err := f.options(command)
	if err != nil {
		return options, err
	}
	contract, known := contracts[f.contract]
	if !known {
		return options, fmt.Errorf("--contract %q: want driver, official or command", f.contract)
	}
	options.Target = spec
	err = besideReferenceClient(&options)
	options.Client.Contract, options.Client.TLS = contract, f.tls
	return options, err
}

func besideReferenceClient(options *harness.Options) error {
	reference, client, err := referenceClient()
	options.Role, options.Client = harness.ClientRole, client
	options.Reference = always(reference)
	return err
}

func always(spec target.Spec) func(wire.Transport) target.Spec {
	return func(wire.Transport) target.Spec { return spec }
}

// chooseTransports asks the driver for its own, unless the flags name some or nothing may be launched.
func (f *clientFlags) chooseTransports(command *cobra.Command, options harness.Options) ([]wire.Transport, error) {
	var named []wire.Transport
	for _, name := range f.transports {
		if !slices.Contains(listen.Transports(), wire.Transport(name)) {
			return nil, fmt.Errorf("--transport %q: want one of %v", name, listen.Transports())
		}
		named = appendNew(named, wire.Transport(name))
	}
	switch {
	case len(named) > 0:
		return named, nil
	case f.dryRun && options.Client.Contract == contract.JSONLines:
		return listen.Transports(), nil
	}
	return harness.ClientTransports(command.Context(), options)
}

func (f *clientFlags) run(command *cobra.Command, arguments []string) error {
	if f.listen {
		host := reports.Target{Name: cmp.Or(f.name, "host"), Named: f.name != "", Role: harness.ClientRole.String()}
		return f.guarded(command, target.Spec{}, host, func() error { return f.runListening(command, arguments) })
	}
	if i := slices.IndexFunc(onlyForListen, command.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s needs --listen", onlyForListen[i])
	}
	if command.Flags().Changed("host") {
		return f.runHost(command, arguments)
	}
	if command.ArgsLenAtDash() != 0 || len(arguments) == 0 {
		return errors.New("want a command after --, as in `mcp-conform client -- node driver.mjs`")
	}
	return f.onTarget(command, harness.ClientRole, &f.launch, arguments,
		func(spec target.Spec) error { return f.runCommand(command, spec) })
}

func (f *clientFlags) runCommand(command *cobra.Command, spec target.Spec) error {
	options, err := f.clientOptions(command, spec)
	if err != nil {
		return err
	}
	return f.runOnTransports(command, options, spec)
}

// runOnTransports takes the target as the command line gives it.
func (f *clientFlags) runOnTransports(command *cobra.Command, options harness.Options, given target.Spec) error {
	chosen, err := f.apply(cases.Client())
	if err != nil {
		return err
	}
	transports, err := f.chooseTransports(command, options)
	if err != nil {
		return err
	}
	var parts []runPart
	for _, transport := range transports {
		options.Client.Transport = transport
		showProgress(&options, string(transport))
		options.Rerun = rerunLine(command, given, "--transport", string(transport))
		parts = append(parts, runPart{options, chosen})
		if options.Client.Contract == contract.Agent {
			chosen = leftAfter(options, chosen)
		}
	}
	return f.runParts(command, parts)
}

// referenceClient returns how to launch this binary as the reference's driver, and as the relay for any client.
func referenceClient() (target.Spec, contract.Options, error) {
	binary, err := os.Executable()
	return target.Spec{Command: []string{binary, "ref", "client"}},
		contract.Options{Relay: []string{binary, relayCommand}}, err
}

func newRelayCommand() *cobra.Command {
	return &cobra.Command{
		Use:                relayCommand + " ADDRESS SECRET",
		Short:              "Stand in for the stdio server of a client under test",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, arguments []string) error {
			status, err := listen.Relay(arguments)
			if err != nil {
				return err
			}
			return exitStatus(status)
		},
	}
}
