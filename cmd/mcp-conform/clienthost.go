package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/agent"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/refimpl/host"
	"github.com/mcp-conform/mcp-conform/reports"
)

const maxRecipeBytes = 256 << 10

var notForHost = []string{"contract", "tls", "cwd", "listen"}

func (f *clientFlags) registerHost(command *cobra.Command) {
	command.Flags().StringVar(&f.agentHost, "host", "", "test the agent host `NAME` through a scripted model: "+
		strings.Join(agent.Names(), ", ")+", or the file of a recipe")
	for _, name := range notForHost {
		command.MarkFlagsMutuallyExclusive("host", name)
	}
	_ = command.RegisterFlagCompletionFunc("host", cobra.FixedCompletions(agent.Names(), cobra.ShellCompDirectiveDefault))
}

// readRecipe takes the name of a built-in recipe, or a path.
func readRecipe(name string) (agent.Recipe, error) {
	if builtIn := strings.ToLower(name); slices.Contains(agent.Names(), builtIn) {
		return agent.BuiltIn(builtIn)
	}
	text, err := textfile.Read(name, maxRecipeBytes)
	if errors.Is(err, os.ErrNotExist) {
		return agent.Recipe{}, fmt.Errorf("--host %q: want one of %v, or the file of a recipe", name, agent.Names())
	}
	var recipe agent.Recipe
	if err == nil {
		recipe, err = agent.Parse(text)
	}
	if err != nil {
		return recipe, fmt.Errorf("--host: %s: %w", name, err)
	}
	recipe.Dir, err = filepath.Abs(filepath.Dir(name))
	// The host starts in a scratch folder, so a relative path can only mean one from the recipe.
	if program := recipe.Command[0]; filepath.Base(program) != program && !filepath.IsAbs(program) {
		recipe.Command[0] = filepath.Join(recipe.Dir, program)
	}
	return recipe, err
}

func (f *clientFlags) runHost(command *cobra.Command, arguments []string) error {
	if len(arguments) > 0 {
		return errors.New("--host takes no command: its recipe has one, whose program is looked for on PATH")
	}
	recipe, err := readRecipe(f.agentHost)
	if err != nil {
		return err
	}
	spec, err := f.launch.configure(target.Spec{Command: recipe.Command[:1], Env: f.launch.env})
	name := cmp.Or(f.name, recipe.Name)
	described := reports.Target{Name: name, Named: f.name != "", Role: harness.ClientRole.String(), Identity: digest(name)}
	return f.guarded(command, spec, described, func() error {
		if err != nil {
			return err
		}
		options, err := f.hostOptions(command, spec, recipe)
		if err != nil {
			return err
		}
		return f.runOnTransports(command, options, target.Spec{})
	}, input{"--host", f.agentHost})
}

func (f *clientFlags) hostOptions(command *cobra.Command, spec target.Spec, recipe agent.Recipe) (harness.Options, error) {
	options, err := f.options(command)
	if err != nil {
		return options, err
	}
	if _, err := exec.LookPath(spec.Command[0]); err != nil && !f.dryRun {
		return options, fmt.Errorf("%s cannot be started: %w; install it, or put its folder on PATH", recipe.Name, err)
	}
	reference, client, err := referenceHost()
	options.Role, options.Target, options.Client = harness.ClientRole, spec, client
	options.Reference, options.Client.Recipe = always(reference), recipe
	return options, err
}

// leftAfter returns the cases that a host still has to take on its other transport.
func leftAfter(first harness.Options, chosen []harness.Case) []harness.Case {
	return slices.DeleteFunc(slices.Clone(chosen), func(c harness.Case) bool {
		return c.Needs.Client.AnyTransport && len(harness.Plan(first, []harness.Case{c})) > 0
	})
}

// referenceHost returns how to launch this binary as the reference's agent host.
func referenceHost() (target.Spec, contract.Options, error) {
	driver, options, err := referenceClient()
	recipe, parseErr := agent.Parse(host.Recipe)
	options.Contract, options.Recipe, options.ReferenceRecipe = contract.Agent, recipe, recipe
	return target.Spec{Command: driver.Command[:1]}, options, errors.Join(err, parseErr)
}

func newRefHostCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "host CONFIG",
		Short: "Run the reference's agent host, which calls whatever tools its model asks for",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			config, err := host.ReadConfig(arguments[0])
			if err != nil {
				return err
			}
			return host.Run(command.Context(), config)
		},
	}
}
