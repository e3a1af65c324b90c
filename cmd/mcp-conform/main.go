// Command mcp-conform tests implementations of the Model Context Protocol.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	exitCannotRun = 2
	// echoTime is how long a further interrupt counts as a copy of the first.
	echoTime = 500 * time.Millisecond
)

// version is set by a release build.
var version string

// exitStatus ends a command whose results have been printed already.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// With a handler in place, a closed stdout gives a write error instead of ending the process before its clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	context.AfterFunc(ctx, hurryOnNextInterrupt)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	var status exitStatus
	if err != nil && !errors.As(err, &status) {
		// A reader such as head has closed the pipe because it has seen enough.
		if status = exitCannotRun; !errors.Is(err, syscall.EPIPE) {
			printError(err)
		}
	}
	os.Exit(int(status))
}

// hurryOnNextInterrupt lets a user who will not wait for a target to save have it killed.
func hurryOnNextInterrupt() {
	// A launcher such as npx passes on the Ctrl-C that the terminal has sent to this process too.
	time.Sleep(echoTime)
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt)
	<-again
	target.Hurry()
}

func printError(err error) {
	prefix := "mcp-conform: "
	for line := range strings.Lines(err.Error()) {
		_, _ = fmt.Fprintln(os.Stderr, prefix+reports.Inert(strings.TrimSuffix(line, "\n")))
		prefix = "  "
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcp-conform",
		Short: "Conformance and adversarial tests for MCP implementations",
		Long: `mcp-conform tests an implementation of the Model Context Protocol against the specification
and against hostile input, and shows what a reference implementation does in each case.

Exit status: 0 with no failure, 1 with a failure outside the baseline or a change since the lock,
2 if it could not run or judged nothing.`,
		Example: `  mcp-conform server -- node server.js
  mcp-conform server http://127.0.0.1:8080/mcp
  mcp-conform inspect --config mcp.json --lock mcp.lock.json
  mcp-conform client -- node driver.mjs
  mcp-conform gateway -- npx -y mcp-remote '{upstream-url}'
  mcp-conform explain limits/stdio.max_line_bytes/over`,
		Version:       productVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(
		newServerCommand(),
		newInspectCommand(),
		newClientCommand(),
		newGatewayCommand(),
		newFuzzCommand(),
		newAuthServerCommand(),
		newSelfCommand(),
		newReportCommand(),
		newListCommand(),
		newExplainCommand(),
		newRefCommand(),
		newRelayCommand(),
	)
	return root
}

func productVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
