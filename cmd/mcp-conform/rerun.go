package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

var (
	// notForRerun are the flags that choose cases, targets or outputs. Every other flag can change a result, so it is repeated.
	notForRerun = []string{"run", "skip", "kind", "revision", "shard", "config",
		"json", "junit", "html", "markdown", "sarif", "baseline", "write-baseline", "verbose"}
	shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	// secretFree matches a header value that only says where its secret is.
	secretFree = regexp.MustCompile(`^\s*(@.*|([A-Za-z]+ )?\$\{\w+\})\s*$`)
)

// rerunLine returns a harness.Options.Rerun for the command as it was given, with the target's arguments last.
func rerunLine(command *cobra.Command, targetArguments ...string) func([]string, harness.Revision) string {
	// What follows -- belongs to the target's command, which may have flags of the same names as ours.
	ours := targetArguments
	if dash := slices.Index(ours, "--"); dash >= 0 {
		ours = ours[:dash]
	}
	var repeated []string
	command.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(notForRerun, flag.Name) || slices.Contains(ours, "--"+flag.Name) {
			return
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			for _, value := range list.GetSlice() {
				repeated = append(repeated, "--"+flag.Name, withoutSecret(flag.Name, value))
			}
		} else {
			repeated = append(repeated, "--"+flag.Name+"="+withoutSecret(flag.Name, flag.Value.String()))
		}
	})
	return func(caseIDs []string, revision harness.Revision) string {
		chosen := []string{"--revision", string(revision)}
		if len(caseIDs) > 0 {
			chosen = append([]string{"--run", strings.Join(caseIDs, ",")}, chosen...)
		}
		return command.CommandPath() + " " + shellLine(slices.Concat(chosen, repeated, targetArguments))
	}
}

// withoutSecret masks a literal header value, however short. The harness masks long values wherever they appear.
func withoutSecret(flag, value string) string {
	if name, source, _ := strings.Cut(value, ":"); flag == "header" && !secretFree.MatchString(source) {
		return name + ": ***"
	}
	if slices.Contains(secretFlags, flag) && !secretFree.MatchString(value) {
		return "***"
	}
	return value
}

func targetArguments(spec target.Spec) (arguments []string) {
	if spec.URL != "" {
		arguments = append(arguments, spec.URL)
	}
	if spec.Launched() {
		arguments = slices.Concat(arguments, []string{"--"}, spec.Command)
	}
	return arguments
}

func targetName(spec target.Spec) string {
	return strings.TrimPrefix(shellLine(targetArguments(spec)), "-- ")
}

// shellLine quotes for a POSIX shell.
func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
