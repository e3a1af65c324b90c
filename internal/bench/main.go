// Command bench measures mcp-conform against its peers in one run, and prints a Markdown table. scripts/bench.sh runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"runtime"
	"slices"
)

// programs are the paths of what is measured.
type programs struct {
	conform, goSDK, mcpGo, official string
	rounds                          int
}

func main() {
	var p programs
	flag.StringVar(&p.conform, "conform", "", "mcp-conform")
	flag.StringVar(&p.goSDK, "go-sdk", "", "the everything-server of the Go SDK")
	flag.StringVar(&p.mcpGo, "mcp-go", "", "the server on mcp-go")
	flag.StringVar(&p.official, "official", "", "index.js of the official suite")
	flag.IntVar(&p.rounds, "rounds", 5, "take the median of this many rounds")
	flag.Parse()

	parts := map[string]func() error{"suite": p.againstOfficialSuite, "run": p.wholeRun, "memory": p.memoryByBudget,
		"throughput": p.throughput}
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = []string{"suite", "run", "memory", "throughput"}
	}
	if p.rounds < 1 || slices.ContainsFunc(chosen, func(name string) bool { return parts[name] == nil }) {
		log.Fatalf("want at least one round, and parts among %v", slices.Sorted(maps.Keys(parts)))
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
