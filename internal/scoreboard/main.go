// Command scoreboard writes a Markdown page from the JSON reports of third-party peers: scoreboard REPORT...
// Each report's file name, without its extension, names the peer. scripts/scoreboard.sh runs it.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/internal/pinned"
	"github.com/mcp-conform/mcp-conform/reports"
)

const introduction = `# Scoreboard

What mcp-conform finds in the pinned third-party peers of ` + "`testdata/interop`" + `, each on its defaults. ` + "`scripts/scoreboard.sh`" + ` writes this page.

A robustness finding is no violation of MCP, and the peers offer different features, so the totals are not a ranking. Each result is one case at one revision. The reason for each failure comes from the peer's baseline; it is model-labelled, from the clause and the wire log. Rerun lines work from ` + "`testdata/interop`" + `, with the Go peers built and on PATH.
`

type peer struct {
	name, pinned string
	reports.Target
}

var (
	markup    = regexp.MustCompile("[\\\\`*_<>\\[\\]|&#~]")
	shownRows = []string{"json_max_depth", "stdio.max_line_bytes", "http.max_body_bytes", "http.max_head_bytes",
		"http.head_timeout", "http.max_response_bytes", "max_auto_pages"}
)

func main() {
	var peers []peer
	for _, path := range os.Args[1:] {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		if strings.HasPrefix(name, "reference") {
			continue
		}
		report, readErr := reports.ReadJSON(path)
		builtOn, version, pinErr := pinned.Package(name)
		if err := errors.Join(readErr, pinErr); err != nil {
			log.Fatal(err)
		}
		peers = append(peers, peer{name, "`" + builtOn + "` " + version, report.Targets[0]})
	}
	fmt.Print(introduction)
	printTotals(peers)
	printLimits(peers)
	for _, p := range peers {
		p.printFailures()
	}
}

func text(untrusted string) string { return markup.ReplaceAllString(reports.Inert(untrusted), `\$0`) }

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHeader(title string, cells ...string) {
	fmt.Printf("\n## %s\n\n", title)
	printRow(cells...)
	printRow(slices.Repeat([]string{"---"}, len(cells))...)
}

func (p peer) count(verdict reports.Verdict, kinds ...reports.Kind) string {
	matching := 0
	for _, result := range p.Results {
		if result.Verdict == verdict && (len(kinds) == 0 || slices.Contains(kinds, result.Kind)) {
			matching++
		}
	}
	return fmt.Sprint(matching)
}

func printTotals(peers []peer) {
	printHeader("Totals", "Peer", "Built on", "Role", "Pass", "Conformance fails", "Other fails", "Warn", "Skip")
	for _, p := range peers {
		printRow(text(p.name), p.pinned, p.Role, p.count(reports.Pass), p.count(reports.Fail, reports.Conformance),
			p.count(reports.Fail, reports.Robustness, reports.Budget), p.count(reports.Warn), p.count(reports.Skip))
	}
}

func printLimits(peers []peer) {
	header := []string{"Peer"}
	for _, row := range shownRows {
		header = append(header, "`"+row+"`")
	}
	printHeader("Largest amount accepted", header...)
	for _, p := range peers {
		cells := make([]string, len(shownRows))
		for _, limit := range p.Limits {
			if i := slices.Index(shownRows, limit.Row); i >= 0 {
				cells[i] = amount(limit)
			}
		}
		if strings.Join(cells, "") != "" {
			printRow(append([]string{text(p.name)}, cells...)...)
		}
	}
}

func amount(limit reports.Limit) string {
	accepted := humanize.Comma(limit.Accepted)
	if limit.Unit == "ms" {
		accepted = fmt.Sprintf("%d s", limit.Accepted/1000)
	}
	if limit.Refused == nil {
		return "no bound up to " + accepted
	}
	return accepted
}

// printFailures gives the cases that share a reason as one finding.
func (p peer) printFailures() {
	var reasons []string
	byReason := map[string][]reports.Result{}
	for _, result := range p.Results {
		if result.Verdict != reports.Fail {
			continue
		}
		if result.Known == "" {
			log.Fatalf("%s: %s fails and is in no baseline; review it first", p.name, result.Case)
		}
		if byReason[result.Known] == nil {
			reasons = append(reasons, result.Known)
		}
		byReason[result.Known] = append(byReason[result.Known], result)
	}
	if len(reasons) > 0 {
		fmt.Printf("\n## %s\n", text(p.name))
	}
	for _, reason := range reasons {
		var ids []string
		for _, result := range byReason[reason] {
			ids = append(ids, "`"+result.Case+"`")
		}
		fmt.Printf("\n- %s (%s)\n\n      %s\n", text(reason), strings.Join(slices.Compact(ids), ", "),
			reports.Inert(byReason[reason][0].Reproduce))
	}
}
