package main

import (
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/client/driver"
	"github.com/mcp-conform/mcp-conform/refimpl/client/official"
)

func newRefClientCommand() *cobra.Command {
	var applied limitFlags
	command := &cobra.Command{
		Use: "client [URL]",
		Short: "Run the reference client: as a driver, or with a URL in the official scenario that " +
			official.ScenarioVariable + " names",
		Example: "  mcp-conform client -- mcp-conform ref client\n  " + official.ScenarioVariable +
			"=tools_call mcp-conform ref client http://127.0.0.1:8080/mcp",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			values, err := applied.values()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return driver.Serve(command.Context(), command.InOrStdin(), command.OutOrStdout(),
					client.Options{Limits: values})
			}
			return official.Run(command.Context(), args[0], values)
		},
	}
	applied.register(command)
	return command
}
