package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/hostconfig"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

// notForConfig are the flags that describe one target, as each entry does for itself.
var notForConfig = []string{"header", "env", "cwd", "grpc-method", "login", "issuer", "act-as-issuer", "other-token",
	"client-id", "client-secret", "redirect-uri", "scope", "name"}

// configRun tests the servers of a host's config side by side.
type configRun struct {
	*runFlags
	reach      *targetFlags
	path       string
	inheritEnv bool
	command    *cobra.Command
}

func (c configRun) run(names []string) error {
	listed, loadErr := hostconfig.Load(c.path)
	var inputs []input
	for _, server := range listed {
		for _, path := range server.Files {
			inputs = append(inputs, input{"--config", path})
		}
		inputs = append(inputs, targetInputs(server.Spec)...)
		if c.lock.notePackage(server.Name, server.Spec.Command); len(names) == 0 {
			c.lock.configured = append(c.lock.configured, server.Name)
		}
	}
	untested := reports.Target{Name: c.path, Role: harness.ServerRole.String()}
	return c.guarded(c.command, target.Spec{}, untested, func() error {
		if loadErr != nil {
			return loadErr
		}
		servers, err := c.choose(listed, names)
		if err != nil {
			return err
		}
		return c.testAll(servers)
	}, inputs...)
}

func (c configRun) testAll(servers []hostconfig.Server) error {
	chosen, err := c.serverCases(c.command)
	if err != nil {
		return err
	}
	shared, err := c.options(c.command)
	if err != nil {
		return err
	}
	if shared.Target.TLS, err = c.reach.trust(); err != nil {
		return err
	}
	if err := c.prepareServers(&shared, true); err != nil {
		return err
	}
	if servers = withAnyCase(servers, shared, chosen); len(servers) == 0 {
		return errors.New("no selected case applies to the transports of these servers")
	}
	shared.ReferenceLog = &harness.ReferenceLog{}
	// --parallel bounds the copies of all servers together.
	atOnce := min(cmp.Or(shared.Parallel, harness.DefaultParallel), len(servers))
	if shared.Inspect {
		atOnce = inspectedAtOnce
	} else if atOnce > 1 {
		shared.Parallel = max(shared.Parallel/atOnce, 1)
	}
	for _, server := range servers {
		c.servers = append(c.servers, server.Name)
		for _, warning := range server.Warnings {
			_, _ = fmt.Fprintf(os.Stderr, "%.200s: %s\n", reports.Inert(server.Name), reports.Inert(warning))
		}
	}
	if c.dryRun {
		return c.printPlans(servers, shared, chosen)
	}
	report := newReport(shared.Seed)
	report.Config, report.Targets = c.path, make([]reports.Target, len(servers))
	var running errgroup.Group
	running.SetLimit(atOnce)
	announce := announcer(len(servers))
	for _, queue := range c.queues(servers) {
		running.Go(func() error {
			for _, i := range queue {
				report.Targets[i] = c.test(servers[i], c.optionsFor(servers[i], shared), chosen)
				if c.command.Context().Err() == nil && !shared.Inspect {
					announce(report.Targets[i])
				}
			}
			return nil
		})
	}
	return errors.Join(running.Wait(), c.finish(c.command, report))
}

// queues groups the indexes of the servers that must take turns. Entries with the same command in the same directory
// are copies of one server, and would race on its files.
func (c configRun) queues(servers []hostconfig.Server) (queues [][]int) {
	queueOf := map[string]int{}
	for i, server := range servers {
		launch := fmt.Sprintf("%q %q", server.Spec.Dir, server.Spec.Command)
		if queue, found := queueOf[launch]; found && server.Spec.Launched() && !c.command.Flags().Changed("parallel") {
			queues[queue] = append(queues[queue], i)
		} else {
			queueOf[launch], queues = len(queues), append(queues, []int{i})
		}
	}
	return queues
}

// choose returns the named entries, or else all that are enabled.
func (c configRun) choose(servers []hostconfig.Server, names []string) ([]hostconfig.Server, error) {
	if i := slices.IndexFunc(notForConfig, c.command.Flags().Changed); i >= 0 {
		return nil,
			fmt.Errorf("--%s is for one server, given by its URL or command; --config takes all that from the file",
				notForConfig[i])
	}
	var listed, secrets []string
	for _, server := range servers {
		listed, secrets = append(listed, server.Name), append(secrets, server.Spec.Secrets...)
	}
	// A server may inherit a variable that another entry names, and so repeat it.
	secrets = slices.Compact(slices.Sorted(slices.Values(secrets)))
	for i := range servers {
		servers[i].Spec.Secrets = secrets
	}
	for _, name := range slices.Concat(names, c.reach.allowLoad) {
		if !slices.Contains(listed, name) {
			return nil, fmt.Errorf("config %s has no server %q; it lists %.1000s", c.path, name, strings.Join(listed, ", "))
		}
	}
	servers = slices.DeleteFunc(servers, func(server hostconfig.Server) bool {
		if len(names) == 0 && server.Disabled {
			_, _ = fmt.Fprintf(os.Stderr, "%.200s is disabled; name it to test it\n", reports.Inert(server.Name))
			return true
		}
		return len(names) > 0 && !slices.Contains(names, server.Name)
	})
	switch {
	case len(servers) == 0:
		return nil, fmt.Errorf("config %s: every server is disabled", c.path)
	case len(servers) > 1 && len(c.calls.named) > 0:
		return nil, errors.New(
			"--call needs the name of the one server whose tool it is, as in `--config mcp.json NAME --call TOOL`")
	case len(servers) > 1 && c.steps.path != "":
		return nil, errors.New(
			"--calls needs the name of the one server that it is for, as in `--config mcp.json NAME --calls FILE`")
	}
	return servers, nil
}

// withAnyCase leaves out a server for whose transport no case is selected, as with --run 'http/*' and stdio.
func withAnyCase(servers []hostconfig.Server, options harness.Options, chosen []harness.Case) []hostconfig.Server {
	return slices.DeleteFunc(servers, func(server hostconfig.Server) bool {
		if options.Target = server.Spec; server.Problem != nil || len(harness.Plan(options, chosen)) > 0 {
			return false
		}
		_, _ = fmt.Fprintf(os.Stderr, "%.200s is left out; no selected case applies to its transport\n",
			reports.Inert(server.Name))
		return true
	})
}

func (c configRun) optionsFor(server hostconfig.Server, options harness.Options) harness.Options {
	server.Spec.TLS, server.Spec.BasicEnv = options.Target.TLS, !c.inheritEnv
	options.Target = server.Spec
	if server.StartupTimeout > 0 && !c.command.Flags().Changed("startup-timeout") {
		options.StartupTimeout = server.StartupTimeout
	}
	c.steps.apply(&options)
	if slices.Contains(c.reach.allowLoad, server.Name) {
		options.Target.AllowLoad = server.Spec.RemoteHosts()
	} else {
		options.NoLoad = "sends load, which a server of a config gets only if --allow-load names it"
	}
	return options
}

// argumentsFor ends the command line that tests only this server.
func (c configRun) argumentsFor(server hostconfig.Server) []string {
	arguments := append(c.steps.rerunArguments(), "--config", c.path)
	if slices.Contains(c.reach.allowLoad, server.Name) {
		arguments = append(arguments, "--allow-load", server.Name)
	}
	if strings.HasPrefix(server.Name, "-") {
		arguments = append(arguments, "--")
	}
	return append(arguments, server.Name)
}

func (c configRun) test(server hostconfig.Server, options harness.Options, chosen []harness.Case) reports.Target {
	options.Rerun = rerunLine(c.command, target.Spec{}, c.argumentsFor(server)...)
	if !options.Inspect {
		showNews(&options, server.Name)
	}
	ctx, tested, err := c.command.Context(), reports.Target{}, server.Problem
	if err == nil && ctx.Err() == nil {
		tested, err = harness.Run(ctx, options, chosen)
	}
	described := reports.Target{Name: server.Name, Named: true, Role: options.Role.String()}
	described.Identity, described.Directory = identify(server.Spec)
	tested = filled(described, tested)
	if server.Problem == nil {
		tested.Setup = entrySetup(options.Target, len(server.Files) > 0)
	}
	switch {
	case ctx.Err() != nil && len(tested.Results) == 0 && server.Problem == nil:
		tested.Unreachable = "the run was interrupted"
	case err != nil:
		tested.Unreachable = err.Error()
	}
	return tested
}

func (c configRun) printPlans(servers []hostconfig.Server, shared harness.Options, chosen []harness.Case) error {
	out := c.command.OutOrStdout()
	for _, server := range servers {
		if _, err := fmt.Fprintf(out, "\nServer %.200s\n", reports.Inert(server.Name)); err != nil {
			return err
		}
		err := server.Problem
		if err == nil {
			err = printPlan(out, c.optionsFor(server, shared), chosen)
		}
		if err != nil {
			_, _ = fmt.Fprintln(out, "cannot be tested:", reports.Inert(err.Error()))
		}
	}
	return nil
}

func announcer(total int) func(reports.Target) {
	var mu sync.Mutex
	done := 0
	return func(tested reports.Target) {
		mu.Lock()
		defer mu.Unlock()
		done++
		_, _ = fmt.Fprintf(os.Stderr, "servers %d/%d  %.200s\n", done, total, reports.Inert(tested.Name))
	}
}
