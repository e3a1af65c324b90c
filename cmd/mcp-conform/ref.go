package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
)

func newRefCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ref",
		Short: "Run the reference implementation",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newRefServeCommand(), newRefClientCommand(), newRefHostCommand(), newRefGatewayCommand())
	return command
}

func newRefServeCommand() *cobra.Command {
	var config refimpl.Config
	var applied limitFlags
	command := &cobra.Command{
		Use:   "serve [URL...]",
		Short: "Run the reference server, on stdio or at each URL",
		Example: `  mcp-conform ref serve
  mcp-conform ref serve http://127.0.0.1:8080/mcp --set http.max_body_bytes=1MiB
  mcp-conform ref serve --auth`,
		RunE: func(command *cobra.Command, urls []string) (err error) {
			config.URLs = urls
			if config.Limits, err = applied.values(); err != nil {
				return err
			}
			return refimpl.Serve(command.Context(), config)
		},
	}
	applied.register(command)
	flags := command.Flags()
	flags.StringVar(&config.CertFile, "cert", "",
		"serve TLS with the PEM certificate in `FILE` (default: make one at start)")
	flags.StringVar(&config.KeyFile, "key", "", "read the PEM key of --cert from `FILE`")
	flags.StringVar(&config.WriteCA, "write-ca", "", "write the authority of the certificate made at start to `FILE`")
	flags.BoolVar(&config.Auth, "auth", false, "demand access tokens, and run an issuer of them that is for tests only")
	flags.StringVar(&config.IssuerURL, "issuer", "", "run the test issuer at `URL`; with no endpoint, run it alone")
	flags.StringVar(&config.TrustIssuer, "trust-issuer", "", "demand access tokens from the issuer at `URL`, and run none")
	flags.StringVar(&config.TrustProvider, "trust-provider", "",
		"have the test issuer take grants for users and workloads from the identity provider at `URL`")
	return command
}

// referenceServer returns how to launch this binary as the reference: like any other target, by its public command.
func referenceServer() (func(wire.Transport) target.Spec, error) {
	binary, err := os.Executable()
	return func(transport wire.Transport) target.Spec {
		return target.Local(transport, binary, "ref", "serve")
	}, err
}
