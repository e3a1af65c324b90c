package client

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Short names for what nearly every case spells out.
type (
	object  = message.Object
	needs   = harness.Needs
	clause  = harness.Clause
	inbound = asserver.Inbound
	rows    = []limits.ID
)

const (
	must   = harness.Must
	should = harness.Should

	// modern and legacy are for Needs.Since and Needs.Until.
	modern = message.V20260728
	legacy = message.V20251125

	kib = 1 << 10
	mib = 1 << 20

	mediaJSON   = "application/json"
	mediaEvents = "text/event-stream"
)

// Sets of transports, for Needs.Transports.
var (
	// onEventStreams carry responses as server-sent events.
	onEventStreams = []wire.Transport{wire.HTTP, wire.SSE}
	// onStandard is for what no transport has a part in: these two reach nearly any client.
	onStandard = []wire.Transport{wire.Stdio, wire.HTTP}
)

// oneCall and oneCallOnWire are for cases that ask for no more than one plain call, which any client of the official
// suite, command and agent host makes too. The second is for a verdict that rests on the wire alone.
var (
	oneCall       = contract.Needs{Demands: contract.Calls, Scenario: "tools_call"}
	oneCallOnWire = contract.Needs{Demands: contract.Calls, Scenario: "tools_call", WireOnly: true}
	// oneCallInHost also takes the connection as it finds it, so the call may come from a host that a person operates.
	oneCallInHost = contract.Needs{Demands: contract.Calls, Scenario: "tools_call", WireOnly: true, InHost: true}
	// oneLargeCall has a result that is too large to look for in what a client prints.
	oneLargeCall = contract.Needs{Demands: contract.LargeResults, Scenario: "tools_call"}

	// These are for cases that no scenario of the official suite carries.
	someCalls    = contract.Needs{Demands: contract.Calls}
	conversation = contract.Needs{Demands: contract.Conversation}
)

// byListing marks needs that an agent host meets, by starting anew for each list of tools.
func byListing(n needs) needs {
	n.Client.Demands = contract.Listings
	return connecting(anyTransport(n))
}

func anyTransport(n needs) needs {
	n.Client.AnyTransport = true
	return n
}

// connecting marks a case that opens or ends a connection, and so costs a start of an agent host.
func connecting(n needs) needs {
	n.Connects = true
	return n
}

func fromRevision(first message.Revision, n needs) needs {
	n.Since = first
	return n
}

// inHost marks further needs under which one call from a host is enough, whatever its user answers to a form.
func inHost(n needs) needs {
	n.Client.InHost, n.Client.Demands = true, contract.Calls
	return n
}

func under(load harness.Load, n needs) needs {
	n.Load = load
	return n
}

func declaring(row limits.ID, n needs) needs {
	n.Declared = row
	return n
}

func features(names ...string) contract.Needs { return contract.Needs{Features: names} }

// cite returns a clause that stands on a page.
func cite(page clause, level harness.Level, text string) *clause {
	page.Level, page.Text = level, text
	return &page
}

// since returns a clause that the revisions before one do not have.
func since(revision message.Revision, c *clause) *clause {
	c.Since = revision
	return c
}

// inOrder ranges over a map by key, so that the first finding is always the same.
func inOrder[Value any](values map[string]Value) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if !yield(key, values[key]) {
				return
			}
		}
	}
}

// where returns the items that pass a test.
func where[Item any](items []Item, test func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !test(item) })
}

func encode(value any) string {
	return string(orPanic(json.Marshal(value, json.Deterministic(true))))
}

func textResult(text string) object {
	return object{"content": []object{{"type": "text", "text": text}}}
}

// quote makes a client's text short enough for a finding.
func quote(text string) string { return fmt.Sprintf("%.120q", text) }

// orPanic unwraps a value whose making only a fault of the harness can fail.
func orPanic[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}
