// Command hostrules runs each agent host that has a built-in recipe, and prints what it did with tool definitions and
// results as harness/hosts/measured.yaml: hostrules BINARY. scripts/hostrules.sh runs it on the pinned hosts.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/agent"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const heading = `# What agent hosts did when they were run. scripts/hostrules.sh writes this file; docs/hosts.md has the method.
# An entry here wins over that of hosts.yaml or read.yaml for the same host, and a rule keeps the settings that it does
# not give. "none" says that the host passed the tool on, which its model's API may still refuse.
`

var packages = map[string]string{"claude": "@anthropic-ai/claude-code", "codex": "@openai/codex",
	"gemini": "@google/gemini-cli", "opencode": "opencode-ai"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: hostrules BINARY")
	}
	fmt.Print(heading)
	for _, name := range agent.Names() {
		recipe, err := agent.BuiltIn(name)
		if err != nil {
			log.Fatal(err)
		}
		found, err := measure(recipe, target.Spec{Command: recipe.Command[:1]}, os.Args[1])
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		// Codex cuts a result by the name of its model, and that of the recipe is no real one.
		if name == "codex" {
			delete(found.ceilings, hosts.ResultCharacters)
		}
		fmt.Printf("%s:\n  source: https://www.npmjs.com/package/%s\n%s", recipe.Name, packages[name], found)
	}
}

// measure runs a host at each revision that it speaks on stdio.
func measure(recipe agent.Recipe, program target.Spec, binary string) (*findings, error) {
	found := &findings{ceilings: map[hosts.Measure]int{}, rules: map[hosts.Check]rule{}}
	tested, err := harness.Run(context.Background(), harness.Options{Role: harness.ClientRole, Target: program, Parallel: 1,
		Client: contract.Options{Contract: contract.Agent, Recipe: recipe, Transport: wire.Stdio,
			Relay: []string{binary, "relay"}}},
		[]harness.Case{{ID: "measure", Role: harness.ClientRole, Run: found.take,
			Needs: harness.Needs{Client: contract.Needs{Demands: contract.ModelView}}}})
	for _, result := range tested.Results {
		if result.Verdict != reports.Pass {
			return nil, fmt.Errorf("at %s: %s", result.Revision, result.Observed)
		}
	}
	found.version = tested.Implementation[strings.LastIndexByte(tested.Implementation, ' ')+1:]
	return found, err
}

// findings keeps the worst that a host did at any revision.
type findings struct {
	version  string
	ceilings map[hosts.Measure]int
	rules    map[hosts.Check]rule
}

type rule struct {
	consequence hosts.Consequence
	// settings are further fields, as YAML.
	settings []string
}

func (f *findings) addRule(check hosts.Check, consequence hosts.Consequence, settings ...string) {
	if earlier, known := f.rules[check]; !known || consequence > earlier.consequence {
		f.rules[check] = rule{consequence, settings}
	}
}

func (f *findings) addCeiling(measure hosts.Measure, amount int) {
	if earlier, known := f.ceilings[measure]; !known || amount < earlier {
		f.ceilings[measure] = amount
	}
}

func (f *findings) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "  version: %s\n  date: %s\n  known: measured\n", f.version, time.Now().Format(time.DateOnly))
	for _, measure := range slices.Sorted(maps.Keys(f.ceilings)) {
		fmt.Fprintf(&text, "  %s: %d\n", measure, f.ceilings[measure])
	}
	text.WriteString("  rules:\n")
	for _, check := range slices.Sorted(maps.Keys(f.rules)) {
		r := f.rules[check]
		value := r.consequence.Name()
		if r.consequence != hosts.Harmless && len(r.settings) > 0 {
			value = fmt.Sprintf("{consequence: %s, %s}", value, strings.Join(r.settings, ", "))
		}
		fmt.Fprintf(&text, "    %s: %s\n", check, value)
	}
	return text.String()
}
