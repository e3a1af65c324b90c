package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// listedCase is one entry of `list --json`.
type listedCase struct {
	Case       string             `json:"case"`
	Title      string             `json:"title"`
	Kind       reports.Kind       `json:"kind"`
	Role       string             `json:"role"`
	Rows       []limits.ID        `json:"rows"`
	Clause     *reports.Clause    `json:"clause,omitempty"`
	Transports []wire.Transport   `json:"transports"`
	Revisions  []message.Revision `json:"revisions"`
	Needs      []string           `json:"needs"`
	Fix        string             `json:"fix"`
}

func describe(c harness.Case) listedCase {
	listed := listedCase{Case: c.ID, Title: c.Title, Kind: c.Kind(), Role: c.Role.String(), Rows: c.Rows,
		Needs: describeNeeds(c), Fix: c.Fix}
	transports := target.Transports()
	if c.Role == harness.ClientRole {
		transports = listen.Transports()
	}
	for _, revision := range message.Revisions() {
		for _, transport := range transports {
			if c.Needs.Admits(transport, revision) {
				listed.Transports, listed.Revisions = appendNew(listed.Transports, transport),
					appendNew(listed.Revisions, revision)
			}
		}
	}
	if newest := slices.IndexFunc(listed.Revisions, c.Clause.Binds); newest >= 0 {
		listed.Clause = &reports.Clause{Level: string(c.Clause.Level), Text: c.Clause.Text,
			URL: c.Clause.URL(listed.Revisions[newest])}
	}
	return listed
}

func describeNeeds(c harness.Case) (needs []string) {
	n := c.Needs
	add := func(needed bool, format string, arguments ...any) {
		if needed {
			needs = append(needs, fmt.Sprintf(format, arguments...))
		}
	}
	fixtures := slices.Concat(n.Tools, n.Prompts, n.Resources)
	add(n.Capability != nil, "the capability %s", strings.Join(n.Capability, "."))
	add(len(fixtures) > 0, "the fixture %s", strings.Join(fixtures, ", "))
	add(n.Called, "a tool allowed with --call or --call-read-only")
	add(c.Step != nil, "--calls, and the steps before it")
	add(n.Session, "a server that gives out session ids")
	add(n.Auth != 0, "%s", n.Auth)
	add(n.Launched, "a launched target")
	add(n.Declared != "", "%s declared with --limits", n.Declared)
	add(len(n.SmallLimits.IDs()) > 0, "a launched target that applies %s", limits.EnvVar)
	add(len(n.Client.Features) > 0, "a driver with the feature %s", strings.Join(n.Client.Features, ", "))
	add(n.Client.BothEras, "a client for both eras")
	add(len(otherClients(n.Client)) > 0, "a driver, or %s", strings.Join(otherClients(n.Client), ", or "))
	add(n.Client.Demands == contract.ModelView, "an agent host under --host")
	add(n.Load != 0 && c.Role != harness.ClientRole, "loopback or --allow-load (%s)", strings.Join(loadNames(n.Load), ", "))
	return needs
}

// otherClients returns those that can take a case in place of a driver.
func otherClients(n contract.Needs) (clients []string) {
	if n.Scenario != "" {
		clients = append(clients, "a client that knows the official scenario "+n.Scenario)
	}
	if n.Demands.SuitsCommand() {
		clients = append(clients, "a command under --contract command")
	}
	if n.Demands.SuitsAgent() && n.Demands != contract.ModelView {
		clients = append(clients, "an agent host under --host")
	}
	if n.InHost {
		clients = append(clients, "a host under --listen")
	}
	return clients
}

func appendNew[Item comparable](items []Item, item Item) []Item {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
