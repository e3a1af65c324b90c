package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	maxParallel   = 64
	maxByteBudget = 1 << 30
)

// runFlags holds the flags of every command that runs cases.
type runFlags struct {
	selection
	output
	base      harness.Options
	revisions []string
	limits    string
	hosts     string
	budget    string
	shard     shard
	dryRun    bool
	// wantsEveryRow makes a run incomplete if no case passed for some row.
	wantsEveryRow bool
}

func (f *runFlags) register(command *cobra.Command) {
	f.selection.register(command)
	f.output.register(command)
	flags := command.Flags()
	flags.StringSliceVar(&f.revisions, "revision", nil, "test at this `REVISION` (repeatable; default: the newest that the target speaks in each era)")
	flags.DurationVar(&f.base.Patience, "patience", harness.DefaultPatience, "the longest wait for a time limit of the target")
	flags.StringVar(&f.budget, "byte-budget", "64MiB", "search for size limits up to this `SIZE`, at most 1GiB")
	flags.DurationVar(&f.base.Timeout, "timeout", harness.DefaultTimeout, "the longest wait for a response")
	flags.DurationVar(&f.base.StartupTimeout, "startup-timeout", harness.DefaultStartupTimeout, "the longest wait for the target's first answer")
	flags.IntVar(&f.base.Parallel, "parallel", harness.DefaultParallel, "run cases on `N` copies of a launched target; 1 never runs two at once")
	flags.Uint32Var(&f.base.Seed, "seed", 1, "the seed `N` of generated input")
	flags.Var(&f.shard, "shard", "run part `I/N` of the cases; the report command merges the parts")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan and its budget; launch nothing and connect to nothing")
	var revisions []string
	for _, revision := range harness.Revisions() {
		revisions = append(revisions, string(revision))
	}
	complete(command, "revision", revisions...)
}

func (f *runFlags) registerLimits(command *cobra.Command) {
	command.Flags().StringVar(&f.limits, "limits", "", "hold the target to the limits in `FILE`, or to those of the 'reference' (default: measure them)")
}

// options checks the flags before anything is launched.
func (f *runFlags) options() (options harness.Options, err error) {
	options = f.base
	if min(options.Patience, options.Timeout, options.StartupTimeout) < time.Millisecond {
		return options, errors.New("--patience, --timeout and --startup-timeout must be at least 1ms")
	}
	if options.Parallel < 1 || options.Parallel > maxParallel {
		return options, fmt.Errorf("--parallel must lie between 1 and %d", maxParallel)
	}
	budget, err := limits.ParseSize(f.budget)
	if err != nil {
		return options, fmt.Errorf("--byte-budget: %w", err)
	}
	if budget < harness.MaxInputBytes || budget > maxByteBudget {
		return options, errors.New("--byte-budget must lie between 64MiB and 1GiB")
	}
	options.ByteBudget = int(budget)
	for _, name := range f.revisions {
		if !harness.Revision(name).Known() {
			return options, fmt.Errorf("--revision %q: want one of %v", name, harness.Revisions())
		}
		options.Revisions = append(options.Revisions, harness.Revision(name))
	}
	if options.Limits, err = loadLimits(f.limits); err != nil {
		return options, err
	}
	if f.hosts != "" {
		if options.Hosts, err = hosts.Load(f.hosts); err != nil {
			return options, err
		}
	}
	return options, f.prepare()
}

// apply returns the selected cases that fall to this shard.
func (f *runFlags) apply(all []harness.Case) ([]harness.Case, error) {
	chosen, err := f.selection.apply(all)
	if err != nil {
		return nil, err
	}
	return f.shard.take(chosen)
}
