package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	fileFlags = []string{"config", "limits", "hosts", "baseline", "ca", "replay", "calls", "lock", "config-template"}
	// pathBoundary also finds a path in --state=FILE, in a list and in a shell's script.
	pathBoundary = lazy.Regexp(`[\s=,;:<>|&"'@]+`)
)

// input is a file that a run or its target reads.
type input struct{ what, path string }

func flagInputs(command *cobra.Command) (inputs []input) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.Name == "header" {
				_, value, _ = strings.Cut(value, ":")
			}
			path, fromFile := strings.CutPrefix(strings.TrimSpace(value), "@")
			if slices.Contains(fileFlags, flag.Name) {
				inputs = append(inputs, input{"--" + flag.Name, value})
			} else if fromFile && (flag.Name == "header" || slices.Contains(secretFlags, flag.Name)) {
				inputs = append(inputs, input{"--" + flag.Name, path})
			}
		}
	})
	return inputs
}

// targetInputs returns the files that a target's command and settings name: its program, its script, its data.
func targetInputs(spec target.Spec) (inputs []input) {
	texts := slices.Concat(spec.Command, spec.Env)
	if spec.Launched() {
		if program, err := exec.LookPath(spec.Command[0]); err == nil {
			texts = append(texts, program)
		}
	}
	for _, text := range texts {
		_, value, _ := strings.Cut(text, "=")
		for _, path := range append(pathBoundary().Split(text, -1), text, value) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(spec.Dir, path)
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				inputs = append(inputs, input{"the target's command", path})
			}
		}
	}
	return inputs
}

// checkPaths keeps an output from replacing an input or another output, by whatever path it is reached.
func (o *output) checkPaths(inputs []input) error {
	for _, d := range o.destinations() {
		for _, other := range inputs {
			// A baseline and a lock may be read and then replaced.
			updates := strings.Replace(d.flag, "write-", "", 1) == other.what && d.flag != other.what
			if !updates && reports.SameFile(d.path, other.path) {
				return fmt.Errorf("%s and %s both name %s", other.what, d.flag, d.path)
			}
		}
		inputs = append(slices.Clip(inputs), input{d.flag, d.path})
	}
	return nil
}

func (o *output) checkWritable() error {
	for _, d := range o.destinations() {
		if err := reports.CheckWritable(d.path); err != nil {
			return fmt.Errorf("%s: %w", d.flag, err)
		}
	}
	return nil
}
