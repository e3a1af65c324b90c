// Command bench measures mcp-conform against its peers in one run, and prints a Markdown table. scripts/bench.sh runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
)

// programs are the paths of what is measured.
type programs struct {
	conform, subject, goSDK, goClient, mcpGo, peer, official string
	scratch                                                  string
	rounds                                                   int
}

func main() {
	var p programs
	flag.StringVar(&p.scratch, "in", "", "the scratch folder in which the programs have been built")
	flag.StringVar(&p.official, "official", "", "index.js of the official suite")
	flag.IntVar(&p.rounds, "rounds", 5, "take the median of this many rounds")
	flag.Parse()
	built := func(name string) string { return filepath.Join(p.scratch, name) }
	p.conform, p.subject, p.peer = built("mcp-conform"), built("subject"), built("bench-peer")
	p.goSDK, p.goClient, p.mcpGo = built("everything-server"), built("everything-client"), built("mcp-go")

	parts := map[string]func() error{"suite": p.againstOfficialSuite, "client": p.againstOfficialClientSuite,
		"run": p.wholeRun, "commands": p.wholeRuns, "growth": p.growth, "memory": p.memoryByBudget,
		"throughput": p.throughput, "large": p.largeAnswers}
	chosen, all := flag.Args(), slices.Sorted(maps.Keys(parts))
	if len(chosen) == 0 {
		chosen = all
	}
	if p.rounds < 1 || slices.ContainsFunc(chosen, func(name string) bool { return parts[name] == nil }) {
		log.Fatalf("want at least one round, and parts among %v", all)
	}
	fmt.Printf("%s/%s, %d cores, %s; medians of %d rounds\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		runtime.Version(), p.rounds)
	fmt.Println("| What | mcp-conform | Against | Ratio |\n| --- | --- | --- | --- |")
	for _, name := range chosen {
		if err := parts[name](); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

// comparison collects one figure of each side in each round, so that both see the same state of the machine.
type comparison struct {
	what, format, against string
	ours, theirs          []float64
}

func (c *comparison) add(ours, theirs float64) {
	c.ours, c.theirs = append(c.ours, ours), append(c.theirs, theirs)
}

func (c *comparison) print() {
	ours, theirs := median(c.ours), median(c.theirs)
	fmt.Printf("| %s | "+c.format+" | "+c.format+" (%s) | %.2f |\n", c.what, ours, theirs, c.against, ours/theirs)
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }
