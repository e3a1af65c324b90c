package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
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
	calls     callFlags
	steps     callsFile
	revisions []string
	limits    string
	hosts     string
	budget    string
	shard     shard
	dryRun    bool
	name      string
	memory    string
	// described is the target as reports name it. Selected and declared are for selectionDigest.
	described reports.Target
	selected  []string
	declared  string
	// inlineLimits is what the file of --limits declares, if that fits in a rerun line.
	inlineLimits string
	// servers are those of a config that the run tests.
	servers []string
	// wantsEveryRow makes a run incomplete if no case passed for some row.
	wantsEveryRow bool
}

// registerBasics adds the flags that bear on a run with no load too.
func (f *runFlags) registerBasics(command *cobra.Command) {
	f.selection.register(command)
	f.output.register(command)
	f.base.Patience, f.base.ProcessBudget, f.base.Seed = harness.DefaultPatience, target.DefaultProcessBudget, 1
	f.budget, f.memory = "64MiB", "2GiB"
	flags := command.Flags()
	flags.StringSliceVar(&f.revisions, "revision", nil,
		"test at this `REVISION` (repeatable; default: the newest that the target speaks in each era)")
	flags.DurationVar(&f.base.Timeout, "timeout", harness.DefaultTimeout, "the longest wait for a response")
	flags.DurationVar(&f.base.StartupTimeout, "startup-timeout", harness.DefaultStartupTimeout,
		"the longest wait for the target's first answer")
	flags.DurationVar(&f.base.StopTimeout, "stop-timeout", target.DefaultStopTimeout,
		"the time that a launched target gets to end after SIGTERM")
	flags.DurationVar(&f.base.Patience, "patience", f.base.Patience, "the longest wait for a time limit of the target")
	var revisions []string
	for _, revision := range message.Revisions() {
		revisions = append(revisions, string(revision))
	}
	complete(command, "revision", revisions...)
}

func (f *runFlags) register(command *cobra.Command) {
	f.registerBasics(command)
	flags := command.Flags()
	flags.StringVar(&f.budget, "byte-budget", f.budget, "search for size limits up to this `SIZE`, at most 1GiB")
	flags.StringVar(&f.memory, "memory-budget", f.memory,
		"stop a case in which a launched target's memory grows by this `SIZE`")
	flags.IntVar(&f.base.ProcessBudget, "process-budget", f.base.ProcessBudget,
		"stop a case in which a launched target starts `N` more processes")
	flags.IntVar(&f.base.Parallel, "parallel", 0,
		"run cases on `N` copies of a launched target (default: 1; 4 for a test server or a driver, 3 for an agent host)")
	flags.Uint32Var(&f.base.Seed, "seed", f.base.Seed, "the seed `N` of generated input")
	flags.Var(&f.shard, "shard", "run part `I/N` of the cases; the report command merges the parts")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan and its budget; launch nothing and connect to nothing")
}

func (f *runFlags) registerName(command *cobra.Command) {
	command.Flags().StringVar(&f.name, "name", "",
		"call the target `NAME` in reports, baselines and locks (default: its URL and command)")
}

// registerTarget adds the flags of a command that tests something other than the reference.
func (f *runFlags) registerTarget(command *cobra.Command) {
	f.registerName(command)
	command.Flags().StringVar(&f.limits, "limits", "",
		"hold the target to the limits in `FILE`, or to those of the 'reference' (default: measure them)")
}

// options checks the flags before anything is launched.
func (f *runFlags) options(command *cobra.Command) (options harness.Options, err error) {
	options = f.base
	if min(options.Patience, options.Timeout, options.StartupTimeout, options.StopTimeout) < time.Millisecond {
		return options, errors.New("--patience, --timeout, --startup-timeout and --stop-timeout must be at least 1ms")
	}
	if options.Parallel < 1 && command.Flags().Changed("parallel") || options.Parallel > maxParallel {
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
	if options.MemoryBudget, err = limits.ParseSize(f.memory); err != nil {
		return options, fmt.Errorf("--memory-budget: %w", err)
	}
	if options.MemoryBudget < 1<<20 || options.ProcessBudget < 1 {
		return options, errors.New("--memory-budget must be at least 1MiB, and --process-budget at least 1")
	}
	for _, name := range f.revisions {
		if !message.Revision(name).Known() {
			return options, fmt.Errorf("--revision %q: want one of %v", name, message.Revisions())
		}
		options.Revisions = append(options.Revisions, message.Revision(name))
	}
	if options.Limits, err = loadLimits(f.limits); err != nil {
		return options, err
	}
	if f.limits != "reference" {
		f.inlineLimits = limitsLine(options.Limits)
	}
	declared, err := options.Limits.MarshalJSON()
	if f.declared = string(declared); err != nil {
		return options, err
	}
	if err := f.calls.apply(&options); err != nil {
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
	chosen = f.steps.complete(chosen, f.skip)
	for _, c := range chosen {
		f.selected = append(f.selected, c.ID)
	}
	return f.shard.take(chosen)
}

// selectionDigest is the same for shards that deal out the same cases and judge them alike.
func (f *runFlags) selectionDigest(command *cobra.Command) string {
	parts := append(slices.Clip(f.selected), f.declared)
	if f.steps.digest != "" {
		parts = append(parts, f.steps.digest)
	}
	for _, name := range []string{"revision", "transport", "call", "call-read-only", "allow-load", "contract",
		"tls", "patience", "byte-budget", "upstream-transport", "upstream-revision"} {
		if flag := command.Flags().Lookup(name); flag == nil {
			continue
		} else if list, ok := flag.Value.(pflag.SliceValue); ok {
			parts = slices.Concat(parts, []string{name}, slices.Sorted(slices.Values(list.GetSlice())))
		} else {
			parts = append(parts, name, flag.Value.String())
		}
	}
	return digest(append(parts, f.servers...)...)
}
