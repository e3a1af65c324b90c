package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// callFlags holds the flags that allow calls of real tools.
type callFlags struct {
	named    []string
	readOnly bool
}

func (f *callFlags) register(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.named, "call", nil,
		"allow calls of the tool `NAME`; NAME=JSON also gives arguments that are known to be good (repeatable)")
	command.Flags().BoolVar(&f.readOnly, "call-read-only", false,
		"allow calls of each tool that is marked as read-only, unless its name says otherwise")
}

func (f *callFlags) apply(options *harness.Options) error {
	options.CallReadOnly, options.Arguments = f.readOnly, map[string][]message.JSON{}
	for _, entry := range f.named {
		name, arguments, given := strings.Cut(entry, "=")
		if !slices.Contains(options.Call, name) {
			options.Call = append(options.Call, name)
		}
		if value := jsontext.Value(arguments); given && (!value.IsValid() || value.Kind() != '{') {
			return fmt.Errorf("--call %s: want a JSON object after the =", name)
		} else if given {
			options.Arguments[name] = append(options.Arguments[name], message.JSON{Raw: value})
		}
	}
	return nil
}
