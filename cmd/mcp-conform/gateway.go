package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const maxTemplateBytes = 1 << 20

type gatewayFlags struct {
	runFlags
	reach               targetFlags
	transport, revision string
	port                uint16
}

func newGatewayCommand() *cobra.Command {
	var f gatewayFlags
	command := &cobra.Command{
		Use:   "gateway [flags] [URL] [-- COMMAND...]",
		Short: "Test a gateway, proxy or bridge from both ends",
		Long: `Test a gateway as the client in front of it and as the server behind it, and compare what one end sends with
what the other gets. The gateway serves stdio, or the URL. It learns where its upstream is from {upstream-command}
or {upstream-url}, which may stand in the command, in --env and in --config-template. One that is already running
is given with its URL alone, and with --upstream-port.

Only the tools of the harness's own upstream are called. See docs/gateways.md.`,
		Example: `  mcp-conform gateway -- npx -y mcp-remote '{upstream-url}'
  mcp-conform gateway 'http://127.0.0.1:{port}/mcp' -- npx -y mcp-proxy --port '{port}' -- '{upstream-command}'
  mcp-conform gateway --config-template gateway.yaml 'http://127.0.0.1:{port}/mcp' -- ./gateway --config '{config}'
  mcp-conform gateway --upstream-port 9000 http://127.0.0.1:8080/mcp`,
		RunE: func(command *cobra.Command, arguments []string) error {
			return f.onTarget(command, harness.GatewayRole, &f.reach, arguments,
				func(spec target.Spec) error { return f.run(command, spec) })
		},
	}
	f.register(command)
	f.registerName(command)
	f.reach.register(command)
	flags := command.Flags()
	f.reach.template = flags.String("config-template", "",
		"fill in the placeholders of `FILE`, and put the path of that copy in place of {config}")
	flags.StringVar(&f.transport, "upstream-transport", "",
		fmt.Sprintf("serve {upstream-url} on this `TRANSPORT`, of %v (default http)", gateway.URLTransports))
	flags.StringVar(&f.revision, "upstream-revision", "",
		"have the upstream speak only this `REVISION` (default: whichever the gateway speaks to it)")
	flags.Uint16Var(&f.port, "upstream-port", 0,
		"serve the upstream at http://127.0.0.1:`N`/mcp, for a gateway that is set up with that address")
	cobra.CheckErr(flags.MarkHidden("grpc-method"))
	cobra.CheckErr(flags.MarkHidden("byte-budget"))
	return command
}

func readTemplate(path string, spec target.Spec) (none target.Template, _ error) {
	switch named := spec.Mentions(target.ConfigMark); {
	case path == "" && named:
		return none, errors.New("{config} needs --config-template FILE")
	case path == "":
		return none, nil
	case !named:
		return none, errors.New("--config-template needs {config} in the command or in --env, where the gateway is given its config")
	}
	text, err := textfile.Read(path, maxTemplateBytes)
	if err != nil {
		return none, fmt.Errorf("--config-template: %s: %w", path, err)
	}
	return target.Template{Name: filepath.Base(path), Text: string(text)}, nil
}

func (f *gatewayFlags) run(command *cobra.Command, spec target.Spec) error {
	chosen, err := f.apply(cases.Gateway())
	if err != nil {
		return err
	}
	options, err := f.options(command)
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	options.Role, options.Target, options.Rerun = harness.GatewayRole, spec, rerunLine(command, spec)
	options.Gateway = gateway.Options{Relay: []string{binary, relayCommand}, Transport: wire.Transport(f.transport),
		Revision: message.Revision(f.revision), Port: f.port}
	if _, err := options.Gateway.Check(spec); err != nil {
		return err
	}
	options.Reference = func(front wire.Transport) target.Spec {
		return referenceGateway(binary, front, options.Gateway.Upstream(spec))
	}
	showProgress(&options, "cases")
	return f.runOne(command, options, chosen)
}
