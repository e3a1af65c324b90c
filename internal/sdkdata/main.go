// Command sdkdata holds the records of the stock SDK servers against the reports that testdata/interop/servers.sh keeps,
// and checks the labels in those reports. With -write it writes the records instead. Run it from the repository's root:
//
//	sdkdata [-write] FOLDER [PEER...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	typescript1, typescript2 = "TypeScript SDK 1.x", "TypeScript SDK 2.x"
	python, goSDK, mcpGo     = "Python SDK", "Go SDK", "mcp-go SDK"
)

type role int

const (
	// stock is a small, correct server, whose every fault is the SDK's.
	stock role = iota
	// older is a stock server on an earlier release. Only its answers are recorded.
	older
	// other has code of its own that may be at fault, so it is only recognised.
	other
	// planted is a stock server with three bugs of an author's.
	planted
)

type peer struct {
	// name is that of the report, without its extension.
	name, sdk string
	role      role
}

var peers = []peer{
	{"go-sdk-small-stdio", goSDK, stock},
	{"go-sdk-small-http", goSDK, stock},
	{"go-sdk-small-http-sessions", goSDK, stock},
	{"mcp-go-stdio", mcpGo, stock},
	{"mcp-go-http", mcpGo, stock},
	{"python-stdio", python, stock},
	{"python-http", python, stock},
	{"typescript-stdio", typescript2, stock},
	{"typescript-http", typescript2, stock},
	{"typescript-v1-stdio", typescript1, stock},
	{"typescript-v1-http", typescript1, stock},
	{"typescript-v1-http-sessions", typescript1, stock},

	{"go-sdk-older-stdio", goSDK, older},
	{"go-sdk-older-http", goSDK, older},
	{"typescript-older-stdio", typescript2, older},
	{"typescript-older-http", typescript2, older},

	{"go-sdk-stdio", goSDK, other},
	{"go-sdk-http", goSDK, other},
	{"go-sdk-http-sessions", goSDK, other},
	{"server-everything-stdio", typescript1, other},

	{"go-sdk-planted", goSDK, planted},
	{"mcp-go-planted", mcpGo, planted},
	{"python-planted", python, planted},
	{"typescript-planted", typescript2, planted},
	{"typescript-v1-planted", typescript1, planted},
}

func main() {
	log.SetFlags(0)
	write := flag.Bool("write", false, "write the records of the stock servers")
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: sdkdata [-write] FOLDER [PEER...]")
	}
	var failures error
	for _, p := range peers {
		if wanted := flag.Args()[1:]; len(wanted) > 0 && !slices.Contains(wanted, p.name) || *write && !p.recorded() {
			continue
		}
		if err := p.process(flag.Arg(0), *write); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", p.name, err))
		}
	}
	if failures != nil {
		log.Fatal(failures)
	}
}

func (p peer) recorded() bool { return p.role == stock || p.role == older }

func (p peer) process(folder string, write bool) error {
	if p.role == older || p.role == planted {
		folder = filepath.Join(folder, "probes")
	}
	report, err := reports.ReadJSON(filepath.Join(folder, p.name+".json"))
	if err != nil {
		return err
	}
	if len(report.Targets) != 1 || len(report.Targets[0].Results) == 0 || report.Partial {
		return errors.New("the report is not that of a finished run on one server")
	}
	switch {
	case !p.recorded():
		return p.checkLabels(&report.Targets[0])
	case report.Narrowed && p.role == stock && !p.coversRecord(report.Targets[0].Results) || report.Shard != "":
		return errors.New("the report has only some of the cases")
	case write:
		return p.writeRecord(report)
	}
	return errors.Join(p.checkRecord(report), p.checkLabels(&report.Targets[0]))
}
