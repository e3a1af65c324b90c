package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/reports"
)

var kinds = []string{string(reports.Conformance), string(reports.Robustness), string(reports.Budget)}

// selection holds the flags that choose cases.
type selection struct{ run, skip, kinds []string }

func (s *selection) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&s.run, "run", nil, "take only the cases that match `GLOB`, such as 'http/*' (repeatable)")
	flags.StringSliceVar(&s.skip, "skip", nil, "leave out the cases that match `GLOB` (repeatable)")
	flags.StringSliceVar(&s.kinds, "kind", nil, "take only this `KIND`: "+strings.Join(kinds, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("run", completeCaseID))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("skip", completeCaseID))
	complete(command, "kind", kinds...)
}

func complete(command *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// completeCaseID builds the catalogue only when asked, as every start of the reference would otherwise pay for it.
func completeCaseID(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return caseIDs(), cobra.ShellCompDirectiveNoFileComp
}

func caseIDs() (ids []string) {
	for _, c := range cases.All() {
		ids = append(ids, c.ID)
	}
	return ids
}

// apply refuses a pattern that matches nothing, since a typing error must not pass for a clean run.
func (s *selection) apply(all []harness.Case) ([]harness.Case, error) {
	for _, kind := range s.kinds {
		if !slices.Contains(kinds, strings.ToLower(kind)) {
			return nil, fmt.Errorf("--kind %q: want one of %s", kind, strings.Join(kinds, ", "))
		}
	}
	for _, glob := range slices.Concat(s.run, s.skip) {
		matches := globs(glob).MatchString
		if !slices.ContainsFunc(all, func(c harness.Case) bool { return matches(c.ID) }) &&
			!slices.ContainsFunc(caseIDs(), matches) {
			if strings.HasPrefix(glob, callfile.IDPrefix) {
				return nil, fmt.Errorf("no step matches %q; steps come from --calls FILE, which `mcp-conform list` takes too", glob)
			}
			return nil, fmt.Errorf("no case matches %q; `mcp-conform list` names them", glob)
		}
	}
	run, skip := globs(s.run...), globs(s.skip...)
	chosen := slices.DeleteFunc(all, func(c harness.Case) bool {
		ofKind := slices.ContainsFunc(s.kinds, func(kind string) bool { return strings.EqualFold(kind, string(c.Kind())) })
		return len(s.run) > 0 && !run.MatchString(c.ID) || skip.MatchString(c.ID) || len(s.kinds) > 0 && !ofKind
	})
	if len(chosen) == 0 {
		return nil, errors.New("--run, --skip and --kind together leave no case")
	}
	return chosen, nil
}

// globs matches an id, or a group of ids, against any of the patterns. A * also matches slashes.
func globs(patterns ...string) *regexp.Regexp {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	var alternatives []string
	for _, pattern := range patterns {
		alternatives = append(alternatives,
			wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(strings.Trim(pattern, " /"), "?"))))
	}
	return regexp.MustCompile("(?i)^(" + strings.Join(alternatives, "|") + ")(/|$)")
}
