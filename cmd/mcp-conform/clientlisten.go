package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	onlyForListen = []string{"port", "wait"}
	notForListen  = []string{"contract", "tls", "env", "cwd", "limits", "parallel", "startup-timeout"}
)

// hostEntry is a server in the config of a host.
type hostEntry struct {
	Type    wire.Transport `json:"type"`
	Command string         `json:"command,omitempty"`
	Args    []string       `json:"args,omitempty"`
	URL     string         `json:"url,omitempty"`
}

func (f *clientFlags) registerListen(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.listen, "listen", false,
		"test a host that cannot be scripted: print a config entry for it, and serve a tool for each case")
	flags.DurationVar(&f.host.Wait, "wait", contract.DefaultHostWait,
		"with --listen, the longest wait for the host's next call")
	flags.Uint16Var(&f.host.Port, "port", 0,
		"with --listen, use `PORT` on loopback, so that the entry is the same in each run")
	for _, name := range notForListen {
		command.MarkFlagsMutuallyExclusive("listen", name)
	}
}

func (f *clientFlags) listenOptions(command *cobra.Command, arguments []string) (harness.Options, error) {
	options, err := f.options(command)
	transport := wire.Stdio
	if len(f.transports) > 0 {
		transport = wire.Transport(f.transports[0])
	}
	switch {
	case err != nil:
		return options, err
	case len(arguments) > 0:
		return options, errors.New("--listen takes no command: you start the host")
	case len(f.transports) > 1 || !slices.Contains(contract.HostTransports(), transport):
		return options, fmt.Errorf("--listen takes one --transport, of %v", contract.HostTransports())
	case f.host.Wait <= 0:
		return options, errors.New("--wait must be above 0")
	}
	err = besideReferenceClient(&options)
	screen := command.ErrOrStderr()
	options.Rerun = rerunLine(command, target.Spec{})
	options.Client.Contract, options.Client.Transport, options.Client.Host = contract.Listen, transport, f.host
	options.Client.Host.Listening = func(relay []string, url string) {
		entry := hostEntry{Type: transport, URL: url}
		if url == "" {
			entry.Command, entry.Args = relay[0], relay[1:]
		}
		printInvitation(screen, entry)
	}
	options.Progress = func(done, total int, result reports.Result) {
		if result.Verdict != reports.Skip {
			_, _ = fmt.Fprintf(screen, "ran %s; %d left\n", result.Case, total-done)
		}
	}
	return options, err
}

func printInvitation(screen io.Writer, entry hostEntry) {
	_, _ = fmt.Fprint(screen, "Add this server to the host's config, and restart the host:\n\n")
	_ = json.MarshalWrite(screen, map[string]map[string]hostEntry{"mcpServers": {"mcp-conform": entry}},
		jsontext.WithIndent("  "))
	_, _ = fmt.Fprint(screen, "\n\nThen tell it: Call each tool of the mcp-conform server once.\nThe report comes "+
		"after the last call, or on Ctrl-C.\n")
}

func (f *clientFlags) runListening(command *cobra.Command, arguments []string) error {
	options, err := f.listenOptions(command, arguments)
	if err != nil {
		return err
	}
	chosen, err := f.apply(cases.Client())
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(chosen, func(c harness.Case) bool { return c.Needs.Client.InHost }) {
		return errors.New(
			"no selected case can be judged with --listen; `mcp-conform client --listen --dry-run` shows which can")
	}
	return f.runParts(command, []runPart{{options, chosen}})
}
