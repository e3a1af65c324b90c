package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxInlineBytes is the most of a file that a rerun line takes in.
const maxInlineBytes = 1000

// entrySetup writes the entry of a config as arguments, which hide what a rerun line would.
func entrySetup(spec target.Spec, envFile bool) reports.Setup {
	// A host sets this variable by itself, to the folder of the config.
	env := slices.DeleteFunc(slices.Clone(spec.Env), func(entry string) bool {
		return envFile || strings.HasPrefix(entry, "CLAUDE_PROJECT_DIR=")
	})
	if len(strings.Join(slices.Concat(env, spec.Command), " "))+len(spec.Header) > 8*maxInlineBytes {
		return reports.Setup{}
	}
	var words []secret.Word
	for _, entry := range env {
		words = append(words, secret.Shown("--env"), judgeOf(spec).Setting(entry))
	}
	for _, field := range spec.Header {
		words = append(words, secret.Shown("--header"), judgeOf(spec).Header(field.Name+": "+field.Value))
	}
	for _, host := range spec.AllowLoad {
		words = append(words, shown("--allow-load", host)...)
	}
	words = append(words, targetWords(spec)...)
	// What the config took from a variable is a secret, however plain it looks.
	secrets := secret.Of(spec)
	for _, word := range words {
		for i, part := range word {
			word[i].Hidden = part.Hidden || secrets.HideKnown(part.Text) != part.Text
		}
	}
	if line := shellLine(words); len(line) <= maxInlineBytes {
		return reports.Setup{Arguments: line, EnvFile: envFile}
	}
	return reports.Setup{}
}

// limitsLine writes limits as a file of one line. It is empty for none, and for too many.
func limitsLine(values limits.Values) string {
	var pairs []string
	for _, id := range values.IDs() {
		text := strconv.FormatInt(values.Amount(id), 10)
		switch row, _ := limits.Lookup(id); {
		case row.Unit == limits.Time:
			text = time.Duration(values.Amount(id)).String()
		case row.Unit == limits.PerPeriod && values.Rate(id).Off():
			text = "off"
		case row.Unit == limits.PerPeriod:
			rate := values.Rate(id)
			text = fmt.Sprintf("%d/%s burst %d", rate.Count, rate.Period, rate.Burst)
		}
		pairs = append(pairs, string(id)+": "+text)
	}
	if line := "{" + strings.Join(pairs, ", ") + "}"; pairs != nil && len(line) <= maxInlineBytes {
		return line
	}
	return ""
}
