package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	callExample = `as in --call 'search={"query":"cats"}'`
	// maxArgumentSets keeps the user's own calls well within the bound on all calls of a tool.
	maxArgumentSets = 20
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
		"allow calls of each tool that is marked as read-only, unless its name leaves doubt")
}

func (f *callFlags) apply(options *harness.Options) error {
	options.CallReadOnly, options.Arguments = f.readOnly, map[string][]message.JSON{}
	options.Announce = func(line string) {
		clearProgress()
		_, _ = fmt.Fprintln(os.Stderr, reports.Inert(line))
	}
	for _, entry := range f.named {
		name, text, given := strings.Cut(entry, "=")
		// What is not a name may be the arguments, so it is not repeated.
		if name == "" || strings.ContainsAny(name, `{"`) {
			return errors.New("--call wants the name of a tool, and an = before any arguments, " + callExample)
		}
		if !slices.Contains(options.Call, name) {
			options.Call = append(options.Call, name)
		}
		if !given {
			continue
		}
		arguments, err := parseArguments(text)
		if err != nil {
			return fmt.Errorf("--call %.80q: %w", name, err)
		}
		if options.Arguments[name] = append(options.Arguments[name], arguments); len(options.Arguments[name]) > maxArgumentSets {
			return fmt.Errorf("--call %.80q: give at most %d sets of arguments for one tool", name, maxArgumentSets)
		}
	}
	return nil
}

// parseArguments names the place of a mistake, and none of the text.
func parseArguments(text string) (message.JSON, error) {
	var value jsontext.Value
	err := json.Unmarshal([]byte(text), &value)
	syntax, broken := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !strings.HasPrefix(strings.TrimSpace(text), "{") || err != nil && !broken:
		return message.JSON{}, errors.New("want a JSON object after the =, " + callExample)
	case err == nil:
		err = value.Compact()
		return message.JSON{Raw: value}, err
	}
	before := text[:min(int(syntax.ByteOffset), len(text))]
	place := fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"),
		1+utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:]))
	if syntax.JSONPointer != "" {
		place += fmt.Sprintf(" (at %.80q)", syntax.JSONPointer)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the JSON ends too early, at %s; put the whole of NAME=JSON in single quotes", place)
	case errors.Is(err, jsontext.ErrDuplicateName):
		err = fmt.Errorf("the JSON gives a member twice, at %s", place)
	case !strings.Contains(text, `"`):
		err = fmt.Errorf("the JSON is not valid at %s; names need double quotes, which a shell removes unless the "+
			"whole of NAME=JSON is in single quotes", place)
	default:
		err = fmt.Errorf("the JSON is not valid at %s", place)
	}
	return message.JSON{}, err
}

// callWord is the value of --call in a rerun line.
func callWord(judge secret.Judge, entry string) secret.Word {
	name, arguments, given := strings.Cut(entry, "=")
	if !given {
		return secret.Shown(entry)
	}
	return append(secret.Shown(name+"="), judge.Arguments("call "+name, jsontext.Value(arguments))...)
}

// describeCalls is the part of a plan that is about real tools.
func describeCalls(options harness.Options) string {
	var tools []string
	if len(options.Call) > 0 {
		tools = append(tools, asclient.ListNames(options.Call))
	}
	if options.CallReadOnly {
		tools = append(tools, "the tools that are marked as read-only, unless their names say otherwise")
	}
	if len(tools) == 0 {
		return ""
	}
	text := reports.Inert(asclient.CallPlan(strings.Join(tools, " and "))) + "\n"
	for _, name := range options.Call {
		first := "arguments built from its schema"
		if sets := len(options.Arguments[name]); sets > 0 {
			first = fmt.Sprintf("the %d set(s) of arguments that you gave", sets)
		}
		text += fmt.Sprintf("  %.80q\tbegins with %s\n", name, first)
	}
	return text
}
