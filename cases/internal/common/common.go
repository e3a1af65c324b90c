// Package common holds what the cases for servers and those for clients both use.
package common

import (
	"maps"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness/message"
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
func With(original message.Object, name string, value any) message.Object {
	changed := message.Object{}
	maps.Copy(changed, original)
	changed[name] = value
	return changed
}

// Comma writes a number in groups of three digits.
func Comma(n int) string { return humanize.Comma(int64(n)) }

// UpperFirst makes a phrase that begins with an ASCII letter fit to open a sentence.
func UpperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// FirstOf is for the note of an assertion that a list is empty, which is evaluated even if it is.
func FirstOf[Item any](items []Item) (first Item) {
	if len(items) > 0 {
		first = items[0]
	}
	return first
}
