// Package common holds what the cases for servers and those for clients both use.
package common

import (
	"fmt"
	"maps"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Sets of transports, for Needs.Transports.
var (
	OnStdio = []wire.Transport{wire.Stdio}
	OnHTTP  = []wire.Transport{wire.HTTP}
	// OnLines carry one message per line.
	OnLines = []wire.Transport{wire.Stdio, wire.Unix}
	// OnSharedChannel carry all messages on one channel in each direction.
	OnSharedChannel = []wire.Transport{wire.Stdio, wire.Unix, wire.WebSocket, wire.SSE}
	// OnJSON carry JSON-RPC text as it is; the typed gRPC service does not.
	OnJSON = []wire.Transport{wire.Stdio, wire.HTTP, wire.SSE, wire.Unix, wire.WebSocket, wire.GRPC}
)

// With returns a copy of an object in which one member is changed.
func With(original harness.Object, name string, value any) harness.Object {
	changed := harness.Object{}
	maps.Copy(changed, original)
	changed[name] = value
	return changed
}

// Comma writes a number in groups of three digits.
func Comma(n int) string { return humanize.Comma(int64(n)) }

// LimitID returns the id of a row's case, such as limits/json_max_depth/over-objects. The variant may be empty.
func LimitID(row limits.ID, name, variant string) string {
	if variant != "" {
		name += "-" + variant
	}
	return fmt.Sprintf("limits/%s/%s", row, name)
}

// Sendable returns a declared limit, or skips a case that cannot send that much and one more.
// A ceiling of 0 is the byte budget.
func Sendable(t *harness.T, row limits.ID, limit, floor, ceiling int) int {
	format := func(n int) string { return row.Format(int64(n)) }
	if ceiling == 0 {
		if ceiling = t.ByteBudget(); limit >= ceiling {
			t.Skip("the declared %s is not below the byte budget; raise --byte-budget", format(limit))
		}
	}
	if limit < floor || limit >= ceiling {
		t.Skip("the declared %s lies outside what this case can send, %s to %s", format(limit), format(floor), format(ceiling))
	}
	return limit
}

// UpperFirst makes a phrase that begins with an ASCII letter fit to open a sentence.
func UpperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// FirstOf is for the note of an assertion that a list is empty, which is evaluated even if it is.
func FirstOf[Item any](items []Item) (first Item) {
	if len(items) > 0 {
		first = items[0]
	}
	return first
}
