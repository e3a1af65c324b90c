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
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

func newSelfCommand() *cobra.Command {
	var run runFlags
	var only []string
	command := &cobra.Command{
		Use:   "self",
		Short: "Test the reference implementation, with its limits enforced",
		Long: "Run every case against the reference on every transport. A warning counts as a failure.\n" +
			"Unless a flag narrows the run, a row that no case passed for makes it incomplete.",
		Example: `  mcp-conform self
  mcp-conform self --transport http --run 'limits/*'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			run.strict, run.wantsEveryRow = true, !slices.ContainsFunc(narrowingFlags, command.Flags().Changed)
			untested := reports.Target{Name: "the reference", Role: harness.ServerRole.String()}
			return run.guarded(command, target.Spec{}, untested, func() error { return runSelf(command, &run, only) })
		},
	}
	run.register(command)
	command.Flags().StringSliceVar(&only, "transport", nil,
		fmt.Sprintf("test only this `TRANSPORT`, of %v (repeatable)", target.Transports()))
	return command
}

func runSelf(command *cobra.Command, run *runFlags, only []string) error {
	for _, name := range only {
		if !slices.Contains(target.Transports(), wire.Transport(name)) {
			return fmt.Errorf("--transport %q: want one of %v", name, target.Transports())
		}
	}
	chosen, err := run.apply(cases.All())
	if err != nil {
		return err
	}
	options, err := run.options(command)
	if err != nil {
		return err
	}
	options.Limits, options.Parallel = limits.Reference(), cmp.Or(options.Parallel, harness.DefaultParallel)
	selves, err := selfParts(options, chosen)
	if err != nil {
		return err
	}
	var parts []runPart
	for _, self := range selves {
		if len(only) == 0 || slices.Contains(only, string(self.transport)) {
			self.options.Name = "the reference " + self.name
			showProgress(&self.options, self.name)
			self.options.Rerun = rerunLine(command, target.Spec{}, "--transport", string(self.transport))
			parts = append(parts, self.runPart)
		}
	}
	return run.runParts(command, parts)
}

// selfPart is the reference in one role, on one transport.
type selfPart struct {
	runPart
	// name follows "the reference".
	name      string
	transport wire.Transport
}

func selfParts(options harness.Options, chosen []harness.Case) ([]selfPart, error) {
	servers, serverErr := selfServers(options, chosen)
	clients, clientErr := selfClients(options, chosen)
	gateways, gatewayErr := selfGateways(options, chosen)
	auth, authErr := selfAuthorization(options, chosen)
	return slices.Concat(servers, clients, gateways, auth), errors.Join(serverErr, clientErr, gatewayErr, authErr)
}

func selfServers(options harness.Options, chosen []harness.Case) (parts []selfPart, err error) {
	reference, err := referenceServer()
	cleartext := slices.DeleteFunc(slices.Clone(chosen),
		func(c harness.Case) bool { return c.Needs.TLS || c.Needs.Auth != 0 })
	for _, transport := range target.Transports() {
		options.Target = reference(transport)
		parts = append(parts, selfPart{runPart{options, cleartext}, "on " + string(transport), transport})
		if options.Target = options.Target.OverTLS(); options.Target.Secure() {
			parts = append(parts, selfPart{runPart{options, cases.OverTLS(transport, chosen)},
				"on " + string(transport) + " over TLS", transport})
		}
	}
	return parts, err
}

func selfClients(options harness.Options, chosen []harness.Case) (parts []selfPart, err error) {
	// The cases about TLS bring their own, so ordinary traffic is all that is run twice.
	ordinary := slices.DeleteFunc(slices.Clone(chosen), func(c harness.Case) bool { return c.Watches == 0 })
	options.Role = harness.ClientRole
	options.Target, options.Client, err = referenceClient()
	for _, transport := range listen.Transports() {
		options.Client.Transport, options.Client.TLS = transport, false
		parts = append(parts, selfPart{runPart{options, chosen}, "client on " + string(transport), transport})
		if options.Client.TLS = transport != wire.Stdio && transport != wire.Unix; options.Client.TLS {
			parts = append(parts, selfPart{runPart{options, ordinary},
				"client on " + string(transport) + " over TLS", transport})
		}
	}
	var hostErr error
	options.Target, options.Client, hostErr = referenceHost()
	options.Limits = limits.Values{} // The driver has shown them, and only it can be given small ones.
	for _, transport := range options.Client.Recipe.Transports {
		options.Client.Transport = transport
		parts = append(parts, selfPart{runPart{options, chosen}, "host on " + string(transport), transport})
	}
	return parts, errors.Join(err, hostErr)
}

// selfGateways gives the reference gateway with each of the standard transports on each side.
func selfGateways(options harness.Options, chosen []harness.Case) (parts []selfPart, err error) {
	binary, err := os.Executable()
	options.Role, options.Gateway.Relay = harness.GatewayRole, []string{binary, relayCommand}
	for _, front := range []wire.Transport{wire.Stdio, wire.HTTP} {
		for _, behind := range []wire.Transport{wire.Stdio, wire.HTTP} {
			options.Target = referenceGateway(binary, front, behind)
			parts = append(parts, selfPart{runPart{options, chosen}, fmt.Sprintf("gateway from %s to %s", front, behind), front})
		}
	}
	return parts, err
}

// selfAuthorization gives the reference server behind a token, and the reference's issuer.
func selfAuthorization(options harness.Options, chosen []harness.Case) (parts []selfPart, err error) {
	reference, err := referenceServer()
	if err != nil {
		return nil, err
	}
	options.Access.ActAsIssuer = "http://127.0.0.1:0"
	for _, transport := range target.Transports() {
		options.Target = reference(transport)
		parts = append(parts, selfPart{runPart{options, cases.BehindToken(transport, chosen)},
			"on " + string(transport) + " behind a token", transport})
	}
	options.Role = harness.AuthServerRole
	options.Target, err = referenceIssuer()
	return append(parts, selfPart{runPart{options, chosen}, "authorization server", wire.HTTP}), err
}
