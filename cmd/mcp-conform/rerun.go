package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

// notForRerun are the flags that choose cases, targets or outputs. Every other flag can change a result, so it is repeated.
var notForRerun = []string{"run", "skip", "kind", "revision", "shard", "config",
	"json", "junit", "html", "markdown", "sarif", "scenarios", "baseline", "write-baseline", "verbose", "fail-on", "lock", "write-lock"}

// rerunLine returns a harness.Options.Rerun for the command as it was given. The line ends with the further
// arguments, whose flags replace those that were given, and then with the target.
func rerunLine(command *cobra.Command, spec target.Spec, further ...string) func([]string, message.Revision) string {
	judge := judgeOf(spec)
	var words []secret.Word
	command.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(notForRerun, flag.Name) || slices.Contains(further, "--"+flag.Name) {
			return
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			for _, value := range list.GetSlice() {
				words = append(words, secret.Shown("--"+flag.Name), flagValue(judge, flag.Name, value))
			}
		} else {
			words = append(words, append(secret.Shown("--"+flag.Name+"="),
				flagValue(judge, flag.Name, flag.Value.String())...))
		}
	})
	rest := shellLine(slices.Concat(words, shown(further...), targetWords(spec)))
	return func(caseIDs []string, revision message.Revision) string {
		chosen := []string{"--revision", string(revision)}
		if len(caseIDs) > 0 {
			chosen = append([]string{"--run", strings.Join(caseIDs, ",")}, chosen...)
		}
		return strings.TrimSpace(command.CommandPath() + " " + shellLine(shown(chosen...)) + " " + rest)
	}
}

func judgeOf(spec target.Spec) secret.Judge { return secret.Judge{Dir: spec.Dir, Env: spec.Env} }

func flagValue(judge secret.Judge, flag, value string) secret.Word {
	_, source, _ := strings.Cut(value, ":")
	switch {
	case flag == "call":
		return callWord(judge, value)
	case flag == "env":
		return judge.Setting(value)
	case flag == "header" && !strings.HasPrefix(strings.TrimSpace(source), "@"):
		return judge.Header(value)
	case slices.Contains(secretFlags, flag) && !strings.HasPrefix(value, "@"):
		return secret.Credential(flag, value)
	case strings.Contains(value, "://") && flag != "name":
		return judge.URL(value)
	}
	return secret.Shown(value)
}

func shown(texts ...string) (words []secret.Word) {
	for _, text := range texts {
		words = append(words, secret.Shown(text))
	}
	return words
}

func targetWords(spec target.Spec) (words []secret.Word) {
	if spec.URL != "" {
		words = append(words, judgeOf(spec).URL(spec.URL))
	}
	if spec.Launched() {
		words = slices.Concat(words, shown("--"), judgeOf(spec).Command(spec.Command))
	}
	return words
}
