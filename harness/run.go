package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/internal/run"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Run runs the cases against a target. The error says why the run could not take place.
// If ctx ends during the cases, the results so far are returned with no error.
// Neither the results nor the error hold a secret of the target's spec.
func Run(ctx context.Context, options Options, cases []Case) (reports.Target, error) {
	secrets := secret.Of(options.Target)
	report := reports.Target{Name: options.Name, Role: options.Role.String()}
	err := runInto(ctx, &report, options, cases, secrets)
	hideSecrets(&report, secrets)
	return report, withoutSecrets(err, secrets)
}

// ClientTransports returns the transports that a client can be tested on. It may launch the driver to ask it.
func ClientTransports(ctx context.Context, options Options) ([]wire.Transport, error) {
	s, err := newSubject(options, secret.Of(options.Target))
	if err != nil {
		return nil, err
	}
	defer s.close()
	transports, err := contract.Transports(s.clientConfig(ctx), s.first)
	return transports, withoutSecrets(err, s.secrets)
}

func withoutSecrets(err error, secrets *secret.Set) error {
	if err == nil {
		return nil
	}
	return errors.New(secrets.HideInSentence(err.Error()))
}

func runInto(ctx context.Context, report *reports.Target, options Options, cases []Case, secrets *secret.Set) error {
	s, err := discover(ctx, options, secrets, cases)
	if err != nil {
		return err
	}
	defer s.close()
	// What the user's arguments hold must not be masked in a definition, or that would depend on the flags of the run.
	report.Implementation, report.Inventory = s.implementation(), s.inventory()
	if s.client != nil {
		report.Caveat = s.client.Caveat
	}
	for _, given := range options.allowance().Given() {
		secrets.AddArguments(secret.Judge{Dir: options.Target.Dir, Env: options.Target.Env}, given.Raw)
	}
	if gap := s.inspectionGap(); gap != "" {
		report.Unreachable = secrets.HideInSentence(gap)
		return nil
	}
	steps := s.screen(plan(cases, options, s.transport(), s.revisions()))
	applicable := slices.DeleteFunc(slices.Clone(steps), func(step Step) bool { return step.Skip != "" })
	switch {
	case len(steps) == 0:
		return fmt.Errorf("no selected case applies to %s at %v", s.transport(), s.revisions())
	case len(applicable) == 0 && s.server != nil && s.server.LockedOut != nil:
		return s.server.LockedOut
	}

	if s.server != nil && s.server.Untestable {
		report.Unreachable = secrets.HideInSentence(s.server.LockedOut.Error())
	}

	var beside sync.WaitGroup
	var reference map[referenceKey]reports.Result
	var referenceErr error
	// The steps of a calls file are written for the target.
	common := slices.DeleteFunc(applicable, func(step Step) bool { return step.Case.Step != nil })
	if options.Reference != nil && (len(common) > 0 || len(applicable) == 0) {
		beside.Go(func() { reference, referenceErr = options.ReferenceLog.recall(ctx, s, common) })
	}
	progress := progressByRevision(steps)
	outcomes := s.run(ctx, steps, progress)
	beside.Wait()
	if host := s.host(); host != nil && host.Unattended() != nil {
		return host.Unattended()
	}
	if referenceErr != nil && ctx.Err() == nil {
		return fmt.Errorf("the reference did not start: %w", referenceErr)
	}
	for _, order := range slices.Sorted(maps.Keys(outcomes)) {
		found, step := outcomes[order], steps[order-1]
		result := besideReference(s.result(step, found), reference[s.keyOf(step)])
		if step.Case.Step != nil {
			result.Outcome = progress[step.Revision].Outcome(step.Case.Step).String()
		}
		report.Results = append(report.Results, result)
		report.PeakMemoryBytes = max(report.PeakMemoryBytes, found.PeakMemory)
		if found.Facts.Shortage == "" {
			report.Limits = mergeLimits(report.Limits, found.Limits)
		}
	}
	return nil
}

// screen returns the steps, each with the reason that it does not apply to this target.
func (s *subject) screen(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		steps[i].Skip = s.unmet(step)
	}
	return steps
}

// run returns the outcomes by the place of their steps, from 1.
func (s *subject) run(ctx context.Context, steps []Step, progress progressOfSteps) map[int]run.Outcome {
	config := run.Config{Noun: s.options.Role.String(), Transport: s.transport(), Terms: s.terms(), First: s.first,
		Copies: s.copies(), WaitingCopies: s.waitingCopies(), Monitor: s.monitor, Started: s.started}
	config.Role = func(on *instance.Instance) func(*trial.Trial, run.Job) run.Attempt {
		begin := s.begin(on)
		return func(of *trial.Trial, j run.Job) run.Attempt {
			var c Case
			if j.Order > 0 {
				c = steps[j.Order-1].Case
			}
			t := begin(of, c.Needs)
			t.steps = progress[j.Revision]
			return attempt{t.end(), t, c}
		}
	}
	if tell := s.options.Progress; tell != nil {
		config.Progress = func(done, total int, found run.Outcome) {
			tell(done, total, s.result(steps[found.Order-1], found))
		}
	}
	if tell := s.options.Found; tell != nil {
		config.Found = func(found run.Outcome) {
			if result := s.result(steps[found.Order-1], found); result.HasCause() {
				tell(result)
			}
		}
	}
	jobs := make([]run.Job, len(steps))
	for i, step := range steps {
		jobs[i] = s.job(i+1, step)
		if s.host() != nil && step.Skip == "" {
			s.host().Offer(step.Case.ID, step.Case.Title)
		}
	}
	if s.host() != nil {
		config.Caller = s.host()
	}
	return run.Run(ctx, config, jobs)
}

type progressOfSteps map[message.Revision]*callfile.Progress

func progressByRevision(steps []Step) progressOfSteps {
	progress := progressOfSteps{}
	for _, step := range steps {
		if step.Case.Step == nil {
			continue
		}
		if progress[step.Revision] == nil {
			progress[step.Revision] = callfile.NewProgress()
		}
		progress[step.Revision].Plan(step.Case.Step)
	}
	return progress
}

func (s *subject) job(order int, step Step) run.Job {
	c := step.Case
	j := run.Job{Order: order, Case: c.ID, Revision: step.Revision, Skip: step.Skip, Watches: c.Watches,
		Provokes: c.Provokes,
		Should:   c.Clause != nil && (c.Clause.Level == Should || !c.Clause.Binds(step.Revision)),
		Floods:   c.Needs.Load&(Flood|ManyConnections) != 0}
	// A case that needs the process may end it, and one that applies small limits restarts it.
	alone := c.Needs.Launched || s.transport() == wire.Stdio || s.client != nil || s.upstream != nil
	if s.server != nil {
		j.Latency, alone = s.server.Profile(step.Revision).Latency,
			alone || s.server.Profile(s.revisions()[0]).AppliesLimits || s.server.ServesOneAtATime()
	}
	switch {
	case c.Step != nil && c.Step.Cleanup:
		j.Weight = run.Cleanup
	case c.Step != nil || c.Needs.First:
		j.Weight = run.Step
	// What replaces an agent host comes after the cases that can share one.
	case c.Needs.Connects && s.options.Client.Contract == contract.Agent:
		j.Weight = run.Heavy
	case c.Needs.Load == 0 && s.server != nil && s.server.ServesOneAtATime():
	case c.Needs.Load&SlowInput != 0 && alone:
		j.Weight = run.WaitingAlone
	case c.Needs.Load&SlowInput != 0:
		j.Weight = run.Waiting
	case c.Needs.Load != 0:
		j.Weight = run.Heavy
	case c.Needs.CanShare && s.transport() == wire.HTTP && s.options.Parallel != 1:
		j.Weight = run.Sharing
	case c.Needs.Ignorable && !s.transport().PerRequest():
		j.Weight = run.Ignorable
	case c.Needs.Connects && s.transport() == wire.Stdio && s.client == nil:
		j.Weight = run.Relaunching
	}
	return j
}
