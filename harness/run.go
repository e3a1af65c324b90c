package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// referenceCopies keep pace with the target's, as the reference answers at once where others make a case wait.
const referenceCopies = 2

// Run runs the cases against a target. The error says why the run could not take place.
// If ctx ends during the cases, the results so far are returned with no error.
// Neither the results nor the error hold a secret of the target's spec.
func Run(ctx context.Context, options Options, cases []Case) (reports.Target, error) {
	secrets := secret.Of(options.Target)
	report, err := run(ctx, options.withDefaults(), cases, secrets)
	if err != nil {
		err = errors.New(secrets.HideInSentence(err.Error()))
	}
	hideSecrets(&report, secrets)
	return report, err
}

func withoutSecrets(err error, options Options) error {
	if err == nil {
		return nil
	}
	return errors.New(secret.Of(options.Target).HideInSentence(err.Error()))
}

func run(ctx context.Context, options Options, cases []Case, secrets *secret.Set) (reports.Target, error) {
	report := reports.Target{Name: options.Name, Role: options.Role.String()}
	b, err := openBench(ctx, options, secrets)
	if err != nil {
		return report, err
	}
	defer b.close()
	report.Implementation = b.profiles[b.Revisions[0]].implementation()
	jobs := plan(cases, b.Role, b.transport, b.Revisions)
	if len(jobs) == 0 {
		return report, fmt.Errorf("no selected case applies to %s at %v", b.transport, b.Revisions)
	}
	if b.lockedOut != nil && !slices.ContainsFunc(b.screen(jobs), func(j job) bool { return j.skip == "" }) {
		return report, b.lockedOut
	}

	var beside sync.WaitGroup
	var reference map[int]outcome
	var referenceErr error
	if options.Reference != nil {
		applicable := slices.DeleteFunc(b.screen(jobs), func(j job) bool { return j.skip != "" })
		beside.Go(func() { reference, referenceErr = options.ReferenceLog.recall(ctx, b, applicable) })
	}
	outcomes := b.runAll(ctx, b.screen(jobs))
	beside.Wait()
	if err := b.lobby.unattended(); err != nil {
		return report, err
	}
	if referenceErr != nil && ctx.Err() == nil {
		return report, fmt.Errorf("the reference did not start: %w", referenceErr)
	}

	for _, order := range slices.Sorted(maps.Keys(outcomes)) {
		found := outcomes[order]
		report.Results = append(report.Results, found.beside(reference[order]))
		report.PeakMemoryBytes = max(report.PeakMemoryBytes, found.PeakMemoryBytes)
		report.Limits = mergeLimits(report.Limits, found.measured)
	}
	return report, nil
}

func runReference(ctx context.Context, beside *bench, jobs []job) (map[int]outcome, error) {
	spec := beside.Reference(beside.transport)
	spec.BasicEnv = beside.Target.BasicEnv
	if beside.Target.Secure() {
		spec = spec.OverTLS()
	}
	revisions := beside.Revisions
	if beside.transport == wire.GRPC {
		// Another vendor's tunnel may carry the legacy era, which that of the reference does not.
		jobs = slices.DeleteFunc(jobs, func(j job) bool { return !j.revision.Modern() })
		revisions = []Revision{V20260728}
	}
	client := beside.Client
	if client.Contract == ListenContract {
		client.Contract, client.Host = DriverContract, HostOptions{}
	}
	b, err := openBench(ctx, Options{Target: spec, Role: beside.Role, Access: beside.referenceAccess(), Client: client, Revisions: revisions,
		Limits: limits.Reference(), Hosts: beside.Hosts, Seed: beside.Seed, Patience: beside.Patience, ByteBudget: beside.ByteBudget,
		Parallel: referenceCopies}.withDefaults(), beside.secrets)
	if err != nil {
		return nil, err
	}
	defer b.close()
	return b.runAll(ctx, b.screen(jobs)), nil
}

// outcome is a result with what the report keeps apart from it.
type outcome struct {
	reports.Result
	measured []reports.Limit
	// cutShort marks a case that one of its budgets ended.
	cutShort bool
}

func (o outcome) beside(reference outcome) reports.Result {
	result := o.Result
	switch reference.Verdict {
	case "":
	case reports.Pass:
		result.Reference = reference.Observed
	default:
		result.Reference = fmt.Sprintf("(%s) %s", reference.Verdict, reference.Observed)
	}
	result.ReferenceTranscript = reference.Transcript
	if result.Verdict == reports.Pass || result.Verdict == reports.Skip {
		result.Transcript, result.ReferenceTranscript, result.Fix = nil, nil, ""
	}
	return result
}

// mergeLimits keeps one entry for each row: the first that found a bound.
func mergeLimits(known, found []reports.Limit) []reports.Limit {
	for _, limit := range found {
		i := slices.IndexFunc(known, func(l reports.Limit) bool { return l.Row == limit.Row })
		if i < 0 {
			known = append(known, limit)
		} else if known[i].Refused == nil && limit.Refused != nil {
			known[i] = limit
		}
	}
	slices.SortFunc(known, func(a, b reports.Limit) int { return cmp.Compare(a.Row, b.Row) })
	return known
}

// hideSecrets masks each text that may quote the target. The name and the rerun line are the caller's own.
func hideSecrets(report *reports.Target, secrets *secret.Set) {
	hidden := map[string]string{}
	inSentence := func(text *string) {
		if _, known := hidden[*text]; !known {
			hidden[*text] = secrets.HideInSentence(*text)
		}
		*text = hidden[*text]
	}
	report.Implementation = secrets.Hide(report.Implementation)
	for i := range report.Results {
		r := &report.Results[i]
		// What was not run has only the harness's words.
		if r.Verdict == reports.Skip && r.Aftermath == "" {
			continue
		}
		for _, text := range []*string{&r.Sent, &r.Observed, &r.Reference} {
			inSentence(text)
		}
		if r.Expected != r.Title {
			inSentence(&r.Expected)
		}
		for j := range r.Faults {
			inSentence(&r.Faults[j])
		}
		r.Stderr = secrets.Hide(r.Stderr)
		for _, lines := range [][]reports.Line{r.Transcript, r.ReferenceTranscript} {
			for j := range lines {
				lines[j].Text = secrets.Hide(lines[j].Text)
			}
		}
	}
	for i := range report.Limits {
		inSentence(&report.Limits[i].Beyond)
	}
}
