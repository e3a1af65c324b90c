package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases/fuzz"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

func newFuzzCommand() *cobra.Command {
	var run runFlags
	var reach targetFlags
	var search fuzz.Run
	var folder, replay string
	command := &cobra.Command{
		Use:   "fuzz [flags] [URL] [-- COMMAND...]",
		Short: "Send a server generated messages until one ends or hangs it",
		Long: `Send a server seeded, well-formed messages with odd values, and messages with damaged bytes.
An input that ends or hangs a launched server is shrunk and saved, and --replay sends it again.
No tool is called, and a host that is not loopback needs --allow-load.`,
		Example: `  mcp-conform fuzz --duration 2m -- node server.js
  mcp-conform fuzz --replay fuzz-1a2b3c4d.input -- node server.js`,
		RunE: func(command *cobra.Command, arguments []string) error {
			return run.onTarget(command, harness.ServerRole, &reach, arguments, func(spec target.Spec) error {
				if len(spec.OffLimits()) > 0 {
					return errors.New("fuzzing is load, " + harness.WhyNoLoad(spec))
				}
				prepared, err := prepareFuzz(search, folder, replay)
				if err != nil {
					return err
				}
				options, err := run.options(command)
				if err != nil {
					return err
				}
				rerun := rerunLine(command, spec)
				options.Target = spec
				options.Rerun = func(_ []string, revision message.Revision) string { return rerun(nil, revision) }
				return run.runOne(command, options, []harness.Case{prepared.Case()})
			})
		},
	}
	// Of the flags of a run, those about choosing cases and about baselines have no meaning here.
	all := new(cobra.Command)
	run.register(all)
	run.registerTarget(all)
	for _, name := range []string{"json", "junit", "verbose", "revision", "seed", "timeout", "startup-timeout",
		"stop-timeout",
		"memory-budget", "process-budget", "name", "dry-run"} {
		command.Flags().AddFlag(all.Flags().Lookup(name))
	}
	reach.register(command)
	flags := command.Flags()
	flags.DurationVar(&search.Duration, "duration", 30*time.Second, "how long to search at each revision")
	flags.StringVar(&folder, "save", ".", "save an input that does damage in `DIR`")
	flags.StringVar(&replay, "replay", "", "send only the input saved in `FILE`")
	return command
}

func prepareFuzz(search fuzz.Run, folder, replay string) (fuzz.Run, error) {
	if replay != "" {
		input, err := readReplay(replay)
		return fuzz.Run{Replay: input}, err
	}
	if search.Duration <= 0 {
		return search, errors.New("--duration must be above 0")
	}
	search.Save = func(input string) (string, error) {
		path := filepath.Join(folder, fmt.Sprintf("fuzz-%.4x.input", sha256.Sum256([]byte(input))))
		return path, reports.WriteFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, input)
			return err
		})
	}
	if err := reports.CheckWritable(filepath.Join(folder, "fuzz.input")); err != nil {
		return search, fmt.Errorf("--save: %w", err)
	}
	return search, nil
}

// readReplay takes the bytes as they are, since any of them may be the fault.
func readReplay(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("--replay: %w", err)
	}
	defer func() { _ = file.Close() }()
	input, err := io.ReadAll(io.LimitReader(file, harness.MaxInputBytes+1))
	if err == nil && (len(input) == 0 || len(input) > harness.MaxInputBytes) {
		err = fmt.Errorf("--replay: %s is empty or larger than 64 MiB", path)
	}
	return string(input), err
}
