// Package common holds what the cases of more than one role use. It sends nothing and has no state.
package common

import (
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
	// OnNetwork can run over TLS, and carry a token.
	OnNetwork = []wire.Transport{wire.HTTP, wire.SSE, wire.WebSocket, wire.GRPC, wire.GRPCTyped}
)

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

// TextsOf returns the strings of a JSON array.
func TextsOf(list message.JSON) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}
