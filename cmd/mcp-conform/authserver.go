package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func newAuthServerCommand() *cobra.Command {
	var run runFlags
	var reach targetFlags
	var auth accessFlags
	command := &cobra.Command{
		Use:   "auth-server [flags] URL [-- COMMAND...]",
		Short: "Test an authorization server",
		Long: `Test the OAuth authorization server whose issuer identifier is URL.

The harness registers clients of its own where it can; otherwise give it one with --client-id and --redirect-uri.
It follows redirects and keeps cookies as a browser does, but fills in no form: use a test set-up that approves
without asking, or pass the cookie of a user who is logged in. Cases that leave clients, codes or tokens behind
count as load.`,
		Example: `  mcp-conform auth-server http://127.0.0.1:9000
  mcp-conform auth-server 'http://127.0.0.1:{port}' -- ./issuer --port '{port}'
  mcp-conform auth-server --allow-load auth.example.com --header 'Cookie: ${COOKIE}' https://auth.example.com`,
		RunE: func(command *cobra.Command, arguments []string) error {
			return run.onTarget(command, harness.AuthServerRole, &reach, arguments, func(spec target.Spec) error {
				return testAuthServer(command, &run, &auth, spec)
			})
		},
	}
	run.register(command)
	run.registerTarget(command)
	reach.register(command)
	auth.registerClient(command)
	command.Flags().StringVar(&auth.given.Resource, "resource", "",
		"ask for tokens for the MCP server at `URL`, as an MCP client does")
	command.Flags().StringVar(&auth.given.ActAsIssuer, "act-as-issuer", "",
		"sign grants for users and workloads as the identity provider at `URL`, which the server is set up to trust")
	cobra.CheckErr(command.Flags().MarkHidden("grpc-method"))
	return command
}

func testAuthServer(command *cobra.Command, run *runFlags, auth *accessFlags, spec target.Spec) error {
	chosen, err := run.apply(cases.AuthServer())
	if err != nil {
		return err
	}
	options, err := run.options(command)
	if err != nil {
		return err
	}
	if options.Access, err = auth.client(); err != nil {
		return err
	}
	options.Role, options.Target = harness.AuthServerRole, spec
	options.Rerun = rerunLine(command, spec)
	showProgress(&options, "cases")
	reference, err := referenceIssuer()
	if err != nil {
		return err
	}
	options.Reference = func(wire.Transport) target.Spec { return reference }
	return run.runParts(command, []runPart{{options, chosen}})
}

func referenceIssuer() (target.Spec, error) {
	const address = "http://127.0.0.1:" + target.PortMark
	binary, err := os.Executable()
	return target.Spec{URL: address, Command: []string{binary, "ref", "serve", "--issuer", address}}, err
}
