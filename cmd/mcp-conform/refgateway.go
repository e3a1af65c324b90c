package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	refgateway "github.com/mcp-conform/mcp-conform/refimpl/gateway"
)

func newRefGatewayCommand() *cobra.Command {
	var upstream string
	var applied limitFlags
	command := &cobra.Command{
		Use:   "gateway [URL...] {--upstream URL | -- COMMAND...}",
		Short: "Run the reference gateway, on stdio or at each URL",
		Example: `  mcp-conform ref gateway --upstream http://127.0.0.1:8080/mcp
  mcp-conform ref gateway http://127.0.0.1:8080/mcp -- node server.js`,
		RunE: func(command *cobra.Command, urls []string) (err error) {
			var launched []string
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				urls, launched = urls[:dash], urls[dash:]
			}
			if (upstream == "") == (len(launched) == 0) {
				return errors.New("want one upstream: --upstream URL, or a command after --")
			}
			options := refgateway.Options{Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
				Connect: func(ctx context.Context, options client.Options) (*client.Client, error) {
					if upstream != "" {
						return client.Dial(ctx, upstream, options)
					}
					return client.Launch(ctx, client.Command{Args: launched, Env: os.Environ(), Stderr: os.Stderr}, options)
				}}
			if options.Limits, err = applied.values(); err != nil {
				return err
			}
			relay := refgateway.New(options)
			defer relay.Close()
			return refimpl.Serve(command.Context(), refimpl.Config{URLs: urls, Server: relay.Server()})
		},
	}
	applied.register(command)
	command.Flags().StringVar(&upstream, "upstream", "", "pass requests on to the server at `URL`")
	return command
}

// referenceGateway returns how to launch this binary as the reference gateway. Any upstream but one on stdio is on HTTP.
func referenceGateway(binary string, front, behind wire.Transport) target.Spec {
	spec := target.Local(front, binary, "ref", "gateway")
	if behind == wire.Stdio {
		spec.Command = append(spec.Command, "--", gateway.CommandMark)
	} else {
		spec.Command = append(spec.Command, "--upstream", gateway.URLMark)
	}
	return spec
}
