package main

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

// softMemoryLimit makes the collector work harder while a large response is held, instead of doubling the heap.
// The load cases of a default run hold up to 110 MiB, and under a lower limit the collector would never rest.
const softMemoryLimit = 160 << 20

func newReport(seed uint32) *reports.Report {
	return &reports.Report{Format: reports.Format, Version: productVersion(),
		Started: time.Now().UTC().Truncate(time.Millisecond), Seed: seed}
}

// guarded runs a command that tests the target, and leaves neither a stale report nor a process behind.
func (f *runFlags) guarded(
	command *cobra.Command, spec target.Spec, untested reports.Target, run func() error, further ...input,
) error {
	f.described = untested
	hidden := func() error {
		err := run()
		if _, printed := errors.AsType[exitStatus](err); err == nil || printed {
			return err
		}
		return errors.New(secret.Of(spec).HideInSentence(err.Error()))
	}
	inputs := slices.Concat(flagInputs(command), targetInputs(spec), further)
	if f.dryRun {
		if err := cmp.Or(f.checkPaths(inputs), f.checkWritable()); err != nil {
			return err
		}
		return hidden()
	}
	// Large lists are held until the end, so there the collector would work in vain.
	if !f.base.Inspect && !f.lock.wanted() {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	defer target.AdoptOrphans()()
	return f.guard(inputs, untested, hidden)
}

// onTarget is guarded for a command whose arguments give the target.
func (f *runFlags) onTarget(
	command *cobra.Command, role harness.Role, reach *targetFlags, arguments []string, run func(target.Spec) error,
) error {
	spec, err := reach.place(command, arguments)
	if err != nil {
		return err
	}
	spec, err = reach.configure(spec)
	return f.guarded(command, spec, f.describe(role, spec), func() error {
		if err != nil {
			return err
		}
		return run(spec)
	})
}

// runOne runs the cases against the only target of a report.
func (f *runFlags) runOne(command *cobra.Command, options harness.Options, chosen []harness.Case) error {
	if f.dryRun {
		return printPlan(command.OutOrStdout(), options, chosen)
	}
	report := newReport(options.Seed)
	tested, err := harness.Run(command.Context(), options, chosen)
	if err != nil && command.Context().Err() == nil {
		return err
	}
	report.Targets = append(report.Targets, filled(f.described, tested))
	return f.finish(command, report)
}

// runPart is one target of a report that has several. Without a name of its own, it is the command's target.
type runPart struct {
	options harness.Options
	cases   []harness.Case
}

// referencesAtOnce lets the waits for time limits on several transports overlap.
const referencesAtOnce = 3

// run takes a part with no Reference for the reference.
func (p runPart) run(ctx context.Context) (*reports.Target, error) {
	tested, err := harness.Run(ctx, p.options, p.cases)
	if p.options.Reference == nil {
		for i, result := range tested.Results {
			tested.Results[i].Reference = result.Observed
		}
	}
	return &tested, err
}

// runParts runs the parts to which any case applies: one after another, unless they are the reference's.
func (f *runFlags) runParts(command *cobra.Command, parts []runPart) error {
	parts = slices.DeleteFunc(parts, func(part runPart) bool { return len(harness.Plan(part.options, part.cases)) == 0 })
	if len(parts) == 0 {
		return errors.New("no selected case applies to the selected transports and revisions")
	}
	if f.dryRun {
		for _, part := range parts {
			if err := printPlan(command.OutOrStdout(), part.options, part.cases); err != nil {
				return err
			}
		}
		return nil
	}
	report, tested := newReport(f.base.Seed), make([]*reports.Target, len(parts))
	running, ctx := errgroup.WithContext(command.Context())
	if running.SetLimit(1); parts[0].options.Reference == nil {
		running.SetLimit(referencesAtOnce)
	}
	for i, part := range parts {
		running.Go(func() (err error) {
			if ctx.Err() == nil {
				tested[i], err = part.run(ctx)
			}
			return err
		})
	}
	if err := running.Wait(); err != nil && command.Context().Err() == nil {
		return err
	}
	for i, part := range tested {
		switch {
		case part == nil:
		// A host takes some cases on only one transport, so neither part is a whole result.
		case part.Name == "" && parts[i].options.Client.Contract == contract.Agent && len(report.Targets) > 0:
			whole := &report.Targets[0]
			whole.Results = append(whole.Results, part.Results...)
			whole.Limits = append(whole.Limits, part.Limits...)
			whole.PeakMemoryBytes = max(whole.PeakMemoryBytes, part.PeakMemoryBytes)
		case part.Name == "":
			report.Targets = append(report.Targets, filled(f.described, *part))
		default:
			report.Targets = append(report.Targets, *part)
		}
	}
	return f.finish(command, report)
}

// finish closes the report of a run and publishes it.
func (f *runFlags) finish(command *cobra.Command, report *reports.Report) error {
	report.DurationMs, report.Partial = time.Since(report.Started).Milliseconds(), command.Context().Err() != nil
	report.Narrowed = len(f.run)+len(f.skip)+len(f.kinds) > 0
	if f.wantsEveryRow && !report.Partial {
		report.Targets = append(report.Targets, untestedRows(report.Targets)...)
	}
	if report.Shard = f.shard.String(); report.Shard != "" {
		report.Selection = f.selectionDigest(command)
	}
	for i := range report.Targets {
		report.Targets[i].Setup.Limits = f.inlineLimits
	}
	report.Inspection = f.base.Inspect
	f.lock.apply(report)
	clearProgress()
	return f.publish(report)
}
