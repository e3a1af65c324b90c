package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxChoicesListed  = 100
	extractDiffNotice = "An extract is only a part of its run, so this does not compare the whole of the two."
)

// Part says what was chosen for an extract.
type Part string

// The parts.
const (
	// SomeTargets have all their results.
	SomeTargets Part = "targets"
	// SomeCauses have only the results that show them.
	SomeCauses Part = "causes"
)

// Setup is what a run took from files, so that the rerun lines of an extract can do without them.
type Setup struct {
	// Arguments is the entry of a config, written for the server command.
	Arguments string `json:"arguments,omitempty"`
	// EnvFile is set where Arguments lacks the environment, since a file that others may share gave some of it.
	EnvFile bool `json:"envFile,omitzero"`
	// Limits are the declared ones, as one line of YAML.
	Limits string `json:"limits,omitempty"`
}

// Choice names the targets and the ids of the causes for an extract. An empty list takes all.
type Choice struct{ Targets, Causes []string }

// Take returns an extract, which has nothing of the other targets and causes, the config or the baseline.
// The rerun lines are still those of the run.
func (r *Report) Take(choice Choice) (*Report, error) {
	targets, err := r.targetsCalled(choice.Targets)
	if err != nil {
		return nil, err
	}
	part := cmp.Or(r.Extract, SomeTargets)
	if len(choice.Causes) > 0 {
		if targets, err = withCauses(targets, choice.Causes); err != nil {
			return nil, err
		}
		part = SomeCauses
	}
	// Members are copied by name, so that a later one stays out until it is known to be fit to mail.
	extract := &Report{Format: Format, Version: r.Version, Started: r.Started, DurationMs: r.DurationMs, Seed: r.Seed,
		Partial: r.Partial, Strict: r.Strict, FailOn: r.FailOn, Narrowed: r.Narrowed, Extract: part, Targets: targets}
	for i := range targets {
		target := &targets[i]
		if target.Directory = ""; r.Config != "" {
			target.Unreachable = strings.ReplaceAll(target.Unreachable, r.Config, ellipsis)
		}
		for n := range target.Results {
			target.Results[n].Known, target.Results[n].NotKnown = "", ""
		}
	}
	return extract, nil
}

// targetsCalled returns copies. A target answers to each name that a format gives it.
func (r *Report) targetsCalled(wanted []string) (chosen []Target, err error) {
	names, short, found := distinctNames(r.Targets), shortNames(r), map[string]bool{}
	for i, target := range r.Targets {
		matches := len(wanted) == 0
		for _, name := range []string{target.Name, names[i], short[i]} {
			found[name], matches = true, matches || slices.Contains(wanted, name)
		}
		if matches {
			target.Results = slices.Clone(target.Results)
			target.SettleCauses()
			chosen = append(chosen, target)
		}
	}
	for _, name := range wanted {
		if !found[name] {
			return nil, notAmong("target", name, names)
		}
	}
	return chosen, nil
}

func withCauses(targets []Target, wanted []string) (chosen []Target, err error) {
	var ids []string
	for _, target := range targets {
		for _, cause := range target.Causes {
			ids = append(ids, cause.ID)
		}
		target.Results = slices.DeleteFunc(target.Results, func(r Result) bool {
			return r.Cause == "" || !slices.Contains(wanted, r.Cause)
		})
		if len(target.Results) == 0 {
			continue
		}
		rows := map[string]bool{}
		for _, result := range target.Results {
			for _, row := range result.Rows {
				rows[row] = true
			}
		}
		target.Limits = slices.DeleteFunc(slices.Clone(target.Limits), func(l Limit) bool { return !rows[l.Row] })
		target.PeakMemoryBytes, target.Inventory = 0, nil
		target.SettleCauses()
		chosen = append(chosen, target)
	}
	for _, id := range wanted {
		if !slices.Contains(ids, id) {
			return nil, notAmong("cause", id, slices.Compact(slices.Sorted(slices.Values(ids))))
		}
	}
	return chosen, nil
}

func notAmong(noun, name string, existing []string) error {
	var list strings.Builder
	for _, each := range existing[:min(len(existing), maxChoicesListed)] {
		list.WriteString("\n  - " + sentence(each))
	}
	if rest := len(existing) - maxChoicesListed; rest > 0 {
		fmt.Fprintf(&list, "\n  and %d more", rest)
	}
	return fmt.Errorf("no %s is called “%s”; the choice is from %s%s", noun, label(name), counted(len(existing), noun),
		list.String())
}

func (r *Report) extractNotice() string {
	if r.Extract == SomeTargets {
		return "This is an extract of a run. It has all results of the targets that it names, and nothing of any other."
	}
	return "This is an extract of a run. It has only the causes that were chosen, and says nothing of the other results."
}

// extractHead is for the formats that have no heading. It is nil unless the report is an extract.
func (r *Report) extractHead(target Target) []string {
	if r.Extract == "" {
		return nil
	}
	return []string{r.extractNotice(), r.made(), "Target " + joinPresent(" · ", sentence(target.Name), target.release())}
}

// outcome is one word. An extract has not passed, whatever it leaves out.
func (r *Report) outcome() string {
	if r.Extract != "" {
		return "Extract"
	}
	return outcomeWords[r.ExitCode(false)]
}

func (r *Report) made() string {
	return fmt.Sprintf("mcp-conform %s · %s", label(r.Version), r.Started.UTC().Format("2 January 2006, 15:04 UTC"))
}

// release says which software the target is, as far as that is known.
func (t Target) release() string {
	if t.Package != "" && t.Implementation != "" {
		return label(t.Package) + ", which calls itself " + label(t.Implementation)
	}
	return joinPresent("; ", label(t.Package+t.Implementation), label(t.Caveat))
}
